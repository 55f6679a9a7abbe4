import random

import pytest
import yaml

from eeebot.base.errors import EeebotError
from eeebot.settings.instance import parse

SETTINGS = """\
# Ours.
charter: The café's scripts.
surface: [scripts/, tests/]
gate:
  timeout_seconds: 1200
budget:
  minutes_per_cycle: 2.5
  tokens_per_day: 5000000
integrate:
  mode: review
"""
PRIORITIES = "priorities:\n  - text: Mend it\n    check: sh check.sh\n  - Write a guide\n"
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big end first": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "document markers": lambda text: f"---\n{text}...\n".encode(),
    "a code fence": lambda text: f"```yaml\n{text}```\n".encode(),
    "no-break spaces": lambda text: (
        text.replace("  ", "\xa0\xa0").replace(": ", ":\xa0").replace("- ", "-\xa0").encode()
    ),
}


@pytest.fixture(autouse=True, params=["libyaml", "pure Python"])
def parser(request, monkeypatch):
    """The 32-bit host has only the pure one."""
    if request.param == "pure Python":
        monkeypatch.delattr(yaml, "CSafeLoader", raising=False)


def settings(text):
    return parse("eeebot.yaml", text.encode())


def priorities(text):
    return parse("priorities.yaml", text.encode())["priorities"]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_however_it_was_saved_it_reads_the_same(saved):
    assert parse("eeebot.yaml", saved(SETTINGS)) == settings(SETTINGS)
    assert parse("priorities.yaml", saved(PRIORITIES))["priorities"] == [
        {"text": "Mend it", "check": "sh check.sh"},
        {"text": "Write a guide"},
    ]


@pytest.mark.parametrize(
    ("plain", "typed"),
    [
        *(("5000000", each) for each in ("5_000_000", "5,000,000", "'5000000'", "5e6", "05000000")),
        *(("review", each) for each in ("Review", "REVIEW", "\u201creview\u201d", "\uff52eview")),
        *(("timeout_seconds", each) for each in ("timeout-seconds", "timeoutSeconds")),
        ("[scripts/, tests/]", "\n- scripts/\n-\n- \u2018tests/\u2019  # Ours too."),
    ],
)
def test_other_spellings_mean_the_same(plain, typed):
    assert settings(SETTINGS.replace(plain, typed)) == settings(SETTINGS)


@pytest.mark.parametrize("word", ["no", "4:30", "012", "1.10", "2026-12-25", "C# and issue#12"])
def test_text_stays_text(word):
    assert priorities(f"- {word}\n") == [{"text": word}]


def test_anchors_and_single_items_work():
    read = priorities("- &a {text: One, may_change_tests: tests/}\n- <<: *a\n  text: Two\n")
    assert read[1] == {"text": "Two", "may_change_tests": ["tests/"]}


@pytest.mark.parametrize(
    ("read", "text", "line", "hint"),
    [
        (settings, "gate:\n  timout_seconds: 5\n", 2, "Did you mean `timeout_seconds`"),
        (settings, "charter: a\ngate: {}\ncharter: b\n", 3, "already set on line 1"),
        (settings, "charter: a\nCharter: b\n", 2, "set twice"),
        (settings, "gate:\n  timeout_seconds: 4:30\n", 2, "whole number"),
        (settings, "gate:\n  timeout_seconds: 1.200\n", 2, "whole number"),
        (settings, "gate:\n  timeout_seconds: 0\n", 2, "minimum"),
        (settings, "budget:\n  minutes_per_cycle: 2,5\n", 2, "such as 1.5"),
        (settings, "budget:\n  minutes_per_cycle: nan\n", 2, "such as 1.5"),
        (
            settings,
            "gate:\n  without:\n  - Go\n  - ruby\n",
            4,
            "Use one of: python, node, rust, go",
        ),
        (settings, "integrate: {mode: merg}\n", 1, "Did you mean `merge`"),
        (settings, "\nsurface: scripts/, tests/\n", 2, "one item or several"),
        (settings, "surface: scripts/ tests/\n", 1, "one item or several"),
        (settings, "surface:\n  scripts\n  tests\n", 1, "one item or several"),
        (settings, "gate:\n\ttimeout_seconds: 5\n", 2, "tab"),
        (settings, 'charter: "open\ngate: {}\n\n', 1, "not valid YAML"),
        (settings, "charter: é\ngate: \x00\n", 2, "control character"),
        (settings, "charter: a\n---\ncharter: b\n", 3, "second document"),
        (settings, "charter: !!python/name:os.system\n", 1, "tag"),
        (settings, "\n<<<<<<< HEAD\ncharter: a\n=======\ncharter: b\n>>>>>>> x\n", 2, "conflict"),
        (priorities, "- One\n- Mend issue #12 today\n", 2, "from #12 on"),
        (priorities, "- Docs: add a guide\n", 1, "needs quotes"),
        (priorities, "priorities:\n  1. One\n  2. Two\n", 1, "one item or several"),
        (priorities, "Do one thing\nDo another\n", 1, "one item or several"),
        (priorities, "- One\n- check: 'true'\n", 2, "'text' is a required"),
        (priorities, "- ' '\n", 1, "blank"),
        pytest.param(priorities, f"- {'a' * 20001}", 1, "more than 20,000 characters", id="long"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_line(read, text, line, hint):
    with pytest.raises(EeebotError, match=rf"\.yaml, line {line}: ") as refusal:
        read(text)
    assert hint in str(refusal.value)


def test_an_encoding_that_would_have_to_be_guessed_is_refused():
    with pytest.raises(EeebotError, match=r"line 2: .*UTF-8"):
        parse("eeebot.yaml", SETTINGS.encode("cp1252"))


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
PAST_THE_LIMITS = {
    "larger than": "#" * 1_000_001,
    "nest(ed|ing)": "[" * 100_000,
    "counting aliases": LAUGHS,
    "as large as": f"vectors: [&long {'x' * 50_000}{', *long' * 10_000}]",
    "names no anchor": "vectors: &self [*self]",
}


@pytest.mark.parametrize("problem", PAST_THE_LIMITS)
def test_a_file_past_a_limit_is_refused(problem):
    with pytest.raises(EeebotError, match=problem):
        settings(PAST_THE_LIMITS[problem])


def test_a_damaged_file_is_read_or_refused_and_never_crashes():
    chance, outcomes = random.Random(4), set()
    pieces = [*"\n\t :-#[]{}&*!|>'\"%@`?,\\\xa0\u2028\x85", "<<: ", "---\n", '"\\U99999999"']
    pieces += ['"\\ud800"', "%YAML 9.9\n", "%TAG ! %ff\n", "!%ff "]
    for _ in range(400):
        name, text = chance.choice([("eeebot.yaml", SETTINGS), ("priorities.yaml", PRIORITIES)])
        for _ in range(chance.randint(1, 3)):
            at = chance.choice([chance.randrange(len(text)), text.find(": ") + 2, 0])
            text = text[:at] + chance.choice(pieces) + text[at + chance.randrange(4) :]
        try:
            outcomes.add(type(parse(name, text.encode())))
        except EeebotError as error:
            outcomes.add("refused")
            assert str(error).startswith(f"{name}, line ") and "\n" not in str(error), text
    assert outcomes == {dict, "refused"}
