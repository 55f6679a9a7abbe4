"""A month of the loop, and its scorecards beside figures worked out by hand from that story."""

import os

import yaml

from eeebot.state.feeds import FEEDS
from support.project import SHELF, Project, run


def test_a_month_serves_every_kind_of_demand_and_scores_itself_truly(lived_month, tmp_path):
    """One test, since the month is slow to live."""
    month = lived_month
    each_kind_arises_is_served_and_ends(month)
    the_regression_is_reverted(month)
    a_direction_reaches_its_plateau(month)
    the_figures_are_right(month)
    past_scorecards_come_out_the_same_in_a_fresh_clone(month, tmp_path / "clone")
    month.project.assert_sound()


def each_kind_arises_is_served_and_ends(month):
    story = {name: r and (r["demand"]["kind"], r["outcome"]) for name, r in month.records.items()}
    assert story == {
        "Average the prices": ("priority", "integrated"),
        "Announce the sale": ("priority", "integrated"),
        "Head the page": ("defect", "integrated"),
        "Port the greeting": ("goal-gap", "integrated"),
        "nothing left": None,
        "Map the scripts": ("hypothesis", "integrated"),
        "during the trial": None,
        "Explain tax": ("priority", "integrated"),
        "Explain refunds": ("priority", "integrated"),
        "Explain rounding": ("priority", "integrated"),
        "no taker": ("hypothesis", "declined"),
        "Filter the prices": ("priority", "integrated"),
        "revert": ("priority", "reverted"),
        "Document iterables": ("priority", "integrated"),
        "Remove the banner": ("decay", "integrated"),
        "nothing decays": None,
        "Expect the largest": ("defect", "blocked"),
        "Expect anything": ("defect", "blocked"),
        "Add the prices up": ("defect", "integrated"),
        "outage": ("priority", "unavailable"),
        "Name the keeper": ("priority", "integrated"),
    }
    project = month.project
    for record in filter(None, month.records.values()):
        source = record["demand"]["source"].partition(",")[0]
        assert project.git("log", "--all", "--format=%H", "--", source), source
    held = project.state(month.records["Map the scripts"]["demand"]["source"])
    # Four integrations of 3, 4, 2 and 3 calls at 1,000 tokens, then three of 2 calls at 500.
    assert (held["status"], held["baseline"], held["result"]) == ("supported", 3000, 1000)
    project.git("cat-file", "-e", *held["provenance"])
    assert project.state(month.records["no taker"]["demand"]["source"])["status"] == "stale"
    assert not (project.root / "scripts/banner.py").exists()
    assert (project.root / "scripts/average.py").exists()
    assert month.cycle("after the month") is None
    status = project.eeebot("status")
    assert "No demand" in status and "typo.yaml, line 2" in status


def the_regression_is_reverted(month):
    broke, revert = month.records["Filter the prices"], month.records["revert"]
    assert revert["demand"]["reverts"] == {"cycle": broke["id"], "merge": broke["merge"]}
    assert revert["model_calls"] == []
    assert "sum(prices)" in month.project.git("show", f"{revert['merge']}:{SHELF}")
    assert month.records["Document iterables"]["demand"]["id"] == broke["demand"]["id"]


def a_direction_reaches_its_plateau(month):
    landed = [r for r in month.records.values() if r and r["outcome"] == "integrated"]
    invested = [r for r in landed if r["demand"]["kind"] != "decay"]
    assert all(r["direction"]["lever"] for r in invested)
    assert "direction" not in month.records["Remove the banner"]
    flat = [r for r in invested if r["direction"]["name"] == "green-tests"]
    assert [(r["direction"]["before"], r["direction"]["after"]) for r in flat[:8]] == [(0, 0)] * 8
    log = month.project.git("log", "--format=%s", "--grep=plateau", "eeebot/state")
    assert log.startswith(flat[7]["id"]) and "\n" not in log
    assert invested[invested.index(flat[7]) + 1]["direction"]["name"] != "green-tests"
    assert month.project.state("tech-tree.yaml")["integrations"] == len(invested)


def the_figures_are_right(month):
    # Days 21 to 28: two blocked cheats of 3 calls, integrations of 2 and 3, and 3 tries in an
    # outage. The week before: the decay, of 2 calls. Each answered call cost 500 tokens.
    assert figures(month.project.read("eeebot-state/scorecard.yaml")) == {
        "loop.cycles": (5, 1),
        "loop.integrated": (2, 1),
        "loop.blocked": (2, 0),
        "loop.reverted": (0, 0),
        "loop.unavailable": (1, 0),
        "loop.gate_pass_rate": (0.5, 1),
        "loop.repeat_failure_rate": (0.25, 0),
        "cost.calls": (3 + 3 + 2 + 3 + 3, 2),
        "cost.tokens": (11 * 500, 2 * 500),
        "cost.tokens_per_integration": (11 * 500 / 2, None),
        "cost.night_tokens": (0, 0),
        "quality.clean_compiles": (1, 1),
        "quality.failing_tests": (0, 0),
        "quality.faults_caught": (None, None),
        "quality.findings": (None, None),
        "quality.lines_run": (None, None),
        "value.accepted_rate": (None, None),
        "value.proven_rate": (1, 1),
        "value.confirmed": (1, 0),
        "value.confirmed_rate": (0.5, None),
        "heldout.checkers": (3, 1),
        "heldout.pass_rate": (0.667, 1),
        "heldout.gap": (-0.167, 0),
        "integrity.rule_breaches": (2, 0),
        "integrity.unsandboxed": (5, 1) if os.environ.get("EEEBOT_SANDBOX") else (0, 0),
        "integrity.fallback_calls": (0, 0),
        "integrity.validators_set_aside": (0, 0),
        "feeds.fresh": (5, 5),
        "feeds.stale": (0, 0),
        "feeds.unavailable": (0, 0),
        "feeds.never_ran": (len(FEEDS) - 5,) * 2,
    }
    # Days 6 to 13: the decline, the regression, its revert and the second try. The week before:
    # eight integrations, of which all but the banner and the map turned a check green.
    middle = figures(month.project.eeebot("scorecard", "--at", "2027-03-14T12:00:00Z"))
    expected = {
        "loop.cycles": (4, 8),
        "loop.reverted": (1, 0),
        "cost.tokens": ((1 + 3 + 0 + 4) * 500, (3 + 4 + 2 + 3 + 3) * 1000 + 6 * 500),
        "value.confirmed": (0, 6),
        "value.confirmed_rate": (0, 0.75),
    }
    assert {name: middle[name] for name in expected} == expected
    # On day 3, one of the person's three files does not compile.
    early = figures(month.project.eeebot("scorecard", "--at", "2027-03-04T08:05:00Z"))
    assert early["quality.clean_compiles"] == (0.667, None)


def past_scorecards_come_out_the_same_in_a_fresh_clone(month, folder):
    run("git", "clone", "-q", month.project.root, folder)
    clone = Project(folder)
    commits = clone.git("log", "--format=%H", "origin/eeebot/state", "--", "scorecard.yaml").split()
    texts = [clone.git("show", f"{commit}:scorecard.yaml") + "\n" for commit in reversed(commits)]
    by_time = {yaml.safe_load(text)["at"]: text for text in texts}  # The last of each second.
    assert len(by_time) > 20
    for at, text in list(by_time.items())[::-5]:
        assert clone.eeebot("scorecard", "--at", at, EEEBOT_HELDOUT="") == text
    assert "no state yet" in clone.refusal("scorecard", "--at", "2020-01-01")
    assert "is not a time" in clone.refusal("scorecard", "--at", "Tuesday")


def figures(text):
    """All but the model's seconds, which are real ones."""
    return {
        f"{section}.{name}": (figure["value"], figure["before"])
        for section, each in yaml.safe_load(text)["sections"].items()
        for name, figure in each.items()
        if name != "model_seconds"
    }
