"""The pure decisions: targets, the tech tree, verdicts and mentions."""

import os
import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME
from eeebot.fitness import hypotheses, targets, tech_tree
from eeebot.fitness.metrics import METRICS, gain
from eeebot.runners import table
from eeebot.state import feeds

NOW = datetime(2027, 3, 1, tzinfo=UTC)


def missed(figures):
    sections = {}
    for name, (value, before) in figures.items():
        sections.setdefault(METRICS[name].section, {})[METRICS[name].name] = {
            "value": value,
            "before": before,
        }
    return [miss.metric for miss in targets.missed({"at": "", "sections": sections})]


@pytest.mark.parametrize(
    ("metric", "met", "miss"),
    [
        ("loop.repeat_failure_rate", 0.35, 0.351),
        ("quality.clean_compiles", 0.95, 0.949),
        ("cost.tokens_per_integration", 150, 151),
        ("value.confirmed_rate", 0.5, 0.499),
        ("heldout.gap", 0.2, 0.201),
        ("feeds.stale", 0, 1),
    ],
)
def test_a_target_is_missed_only_past_its_bound(metric, met, miss):
    enough = {"loop.integrated": (3, 0)}
    assert missed(enough | {metric: (met, 100)}) == []
    assert missed(enough | {metric: (miss, 100)}) == [metric]
    assert missed(enough | {metric: (None, 100)}) == []


def test_too_little_to_go_on_is_no_miss():
    assert missed({"loop.integrated": (2, 0), "value.confirmed_rate": (0, 0)}) == []
    assert missed({"cost.tokens_per_integration": (10**6, None)}) == []


def test_the_host_moves_adds_and_drops_targets():
    os.environ["EEEBOT_TARGETS"] = "heldout.gap = 0.5, feeds.stale=OFF heldout.pass_rate=1"
    figures = {"heldout.gap": (0.4, 0), "feeds.stale": (2, 0), "heldout.pass_rate": (0.9, 0)}
    assert missed(figures) == ["heldout.pass_rate"]


@pytest.mark.parametrize(
    "setting",
    [
        "heldout.gap",
        "heldout.gap=nan",
        "heldout.gap=0,5",
        "heldout.gpa=1",
        "loop.cycles=1",
        "heldout.pass_rate=95",
        "cost.tokens_per_integration=20000",
    ],
)
def test_a_target_that_makes_no_sense_is_refused(setting):
    os.environ["EEEBOT_TARGETS"] = setting
    with pytest.raises(EeebotError, match="EEEBOT_TARGETS"):
        targets.require_valid()


def test_the_manual_gives_every_metric_and_feed_as_it_is_defined():
    rows = re.findall(r"^\| `.*", (HOME / "docs/fitness.md").read_text(), re.MULTILINE)
    expected = [
        f"| `{m.id}`{' ◆' * m.is_lever} | {m.meaning} | {m.better or ''} "
        f"| {targets.describe(m, m.target) if m.target else ''} |"
        for m in METRICS.values()
    ]
    assert [
        row for row in rows if re.match(r"\| `[a-z]+\.\w+`", row) and row.count("|") == 5
    ] == expected
    for feed in feeds.FEEDS:
        start = f"| `{feed.name}` | {feed.fresh_for // timedelta(hours=1)} h | `{feed.renewed_by}`"
        assert any(row.startswith(start) for row in rows), start


def test_a_gain_is_bounded_and_has_the_sign_of_the_improvement():
    dice = random.Random(5)
    for _ in range(500):
        before, after = (dice.choice([0, dice.randint(-50, 50)]) for _ in range(2))
        gained = gain(before, after, "higher")
        assert -1 <= gained <= 1 and (gained > 0) == (after > before)
        assert gain(before, after, "lower") == -gained


def a_tree(**gains):
    directions = [
        {"name": name, "lever": name, "better": "higher", "gains": each}
        for name, each in gains.items()
    ]
    return {"directions": directions}


def test_the_direction_that_gained_most_gets_all_but_15_percent():
    tree = a_tree(a=[0.1], b=[0.3, -0.1], c=[], unmeasured=[1])
    trees = (tree | {"integrations": n} for n in range(2000))
    chosen = Counter(tech_tree.with_next(each, "abc", NOW)["current"] for each in trees)
    assert set(chosen) == {"a", "b", "c"} and 0.83 < chosen["b"] / 2000 < 0.87


def test_among_equals_the_first_vector_wins():
    tree = a_tree(a=[], b=[])
    tree["directions"][0]["vector"] = 2
    assert tech_tree.current(tree, NOW)["name"] == "b"


def test_eight_integrations_with_no_gain_earn_a_rest_of_72_hours():
    tree = a_tree(a=[0.5])
    for _ in range(8):
        tree = tech_tree.credited(tree, tech_tree.current(tree, NOW), 1, 1, NOW)
    assert tech_tree.current(tree, NOW + timedelta(hours=71)) is None
    assert tech_tree.current(tree, NOW + timedelta(hours=72))["name"] == "a"


@pytest.mark.parametrize(
    ("lever", "baseline", "result", "cycles", "status"),
    [
        ("cost.tokens_per_integration", 100, 90, 3, "supported"),
        ("cost.tokens_per_integration", 100, 99, 3, "inconclusive"),
        ("cost.tokens_per_integration", 100, 10, 2, "inconclusive"),
        ("cost.tokens_per_integration", 100, 100, 3, "refuted"),
        ("cost.tokens_per_integration", None, 1, 3, "inconclusive"),
        ("heldout.pass_rate", 0.98, 0.99, 0, "supported"),
        ("heldout.pass_rate", 0.5, 0.4, 0, "refuted"),
        ("no.such", None, None, 9, "inconclusive"),
    ],
)
def test_a_verdict_follows_the_measurement(lever, baseline, result, cycles, status):
    assert hypotheses.verdict(lever, baseline, result, cycles)[0] == status


@pytest.mark.parametrize(
    ("source", "imports", "names"),
    [
        ("from scripts.tool import f\nf()", True, True),
        ("from . import tool as t\nt.f()", True, True),
        ("import tool\ntool.f()", True, True),
        ("import scripts.tool", False, True),
        ("run(['python', 'scripts/tool.py'])", False, True),
        ("print 'tool'", False, True),
        ("import toolbox\ntoolbox.f()  # tool.py", False, False),
    ],
)
def test_an_import_counts_only_if_the_code_uses_it(source, imports, names):
    found = table.mentions("scripts/user.py", source.encode())
    called = table.names_of("scripts/tool.py")
    assert bool(called & set(found["imports"])) == imports
    assert bool(called & set(found["names"])) == names
