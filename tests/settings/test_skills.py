import random

import pytest

from eeebot.base.errors import EeebotError
from eeebot.settings.skills import parse, parse_cases, parse_skill
from support.night import CASES, CASES_TEXT, SKILL, SKILL_TEXT

EXTRAS = "license: MIT\nallowed-tools: [Read]\nmetadata:\n  version: 1.0\nname:"


@pytest.mark.parametrize(
    "content",
    [
        SKILL_TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        SKILL_TEXT.encode("utf-16"),
        ("\n" + SKILL_TEXT.replace("\n", "  \n")).encode(),
        SKILL_TEXT.replace("name:", EXTRAS).encode(),
        SKILL_TEXT.replace("description: How the", "Description: >\n  How the\n ").encode(),
    ],
)
def test_a_skill_reads_the_same_however_it_was_saved(content):
    assert parse_skill(SKILL, content) == parse_skill(SKILL, SKILL_TEXT.encode())


def test_a_colon_in_the_description_and_a_rule_in_the_body_are_text():
    skill = parse_skill(SKILL, (SKILL_TEXT.replace("How", "Use for: how") + "---\nMore").encode())
    assert skill["description"] == "Use for: how the shelf adds prices up to a total."
    assert skill["body"].endswith("cents.\n---\nMore")


@pytest.mark.parametrize(
    ("path", "text", "told"),
    [
        (SKILL, SKILL_TEXT.replace("name: shelf-prices", "name: other"), "`name: shelf-prices`"),
        (SKILL, SKILL_TEXT.replace("description", "summary"), "`description` must"),
        (SKILL, SKILL_TEXT.replace("How", "x" * 1024), "1,024 characters"),
        (SKILL, SKILL_TEXT.replace("description", "name"), "line 3"),
        (SKILL, "\n" * 900_000, "front matter"),
        (SKILL, "x" * 2_000_000, "larger than"),
        ("skills/My Skill/SKILL.md", SKILL_TEXT, "no name for a skill"),
        (CASES, "", "cases"),
        (CASES, CASES_TEXT + "    files: {../x: y}", "not in the instance"),
        (CASES, CASES_TEXT + "trials: 1000", "line 4"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(path, text, told):
    with pytest.raises(EeebotError, match=told):
        parse(path, text.encode())


def test_cases_get_their_defaults_and_plain_paths():
    cases = parse_cases(CASES, (CASES_TEXT + "    files: {.\\docs\\a.md: }").encode())
    assert (cases["trials"], cases["cases"][0]["files"]) == (3, {"docs/a.md": ""})


@pytest.mark.parametrize(("path", "text"), [(SKILL, SKILL_TEXT), (CASES, CASES_TEXT)])
def test_any_damage_is_read_or_refused_and_never_a_crash(path, text):
    dice, refused = random.Random(1), 0
    for _ in range(300):
        content = bytearray(text.encode())
        for _ in range(3):
            content[dice.randrange(len(content))] = dice.choice(b"\0\xff\n\t -:#*&![{'\"|")
        try:
            parse(path, bytes(content))
        except EeebotError as error:
            refused += path in error.cause
    assert 0 < refused < 300


@pytest.mark.parametrize(
    ("folder", "name"),
    [("cafe\u0301-2", "caf\u00e9-2"), ("straße", "straße"), ("数据", "数据"), ("हिंदी", "हिंदी")],
)
def test_a_name_may_be_in_any_script(folder, name):
    text = SKILL_TEXT.replace("name: shelf-prices", f"name: {name}")
    assert parse_skill(f"skills/{folder}/SKILL.md", text.encode())["name"] == folder
