"""A linter's old findings as a check: a batch of them must be gone, and not silenced."""

from collections import Counter

from eeebot.base.text import count
from eeebot.checks import project
from eeebot.checks.repair import Judgement, Repair, refused, silenced
from eeebot.checks.running import Checks
from eeebot.runners.formats import suppressions
from eeebot.settings.instance import Settings
from eeebot.state.records import Proof, Target

TASK = (
    "Mend these findings, and any new one that your change brings. Leave other old ones alone, and "
    "keep the code's behaviour. Do not silence a finding with a comment or a setting."
)


def _in_its_file(
    checks: Checks, settings: Settings, tree: str, target: Target
) -> list[project.Found]:
    own = (each for each in project.linters(settings["gate"]) if each["name"] == target["subject"])
    found = (each for linter in own for each in project.findings(checks, linter, tree))
    return [each for each in found if each.path == target["path"] and each.text in target["items"]]


def holds(checks: Checks, settings: Settings, tree: str, target: Target) -> bool:
    found = Counter(each.text for each in _in_its_file(checks, settings, tree, target))
    return Counter(target["items"]) <= found


def judge(repair: Repair, target: Target) -> Judgement:
    if hidden := list(silenced(repair, suppressions.find)):
        return Judgement(hidden)
    name, path = target["subject"], target["path"]
    if path in repair.changes and not repair.changes[path].new:
        return refused(f"{path} was removed", "Mend the findings where they are.")
    before, after = (
        _in_its_file(repair.checks, repair.settings, tree, target)
        for tree in (repair.base, repair.tree)
    )
    if not before:
        return refused(f"{name} no longer finds these on main", "Call `give_up`.")
    had = Counter(each.text for each in before)
    wanted = Counter(target["items"]) & had
    if left := wanted - (had - Counter(each.text for each in after)):
        shown = "\n".join(each.shown for each in after if each.text in left)
        return refused(f"{name} still finds {left.total()} of them in {path}", "Mend all.", shown)
    summary = f"{name} no longer finds {count(wanted.total(), 'problem')} in {path}"
    return Judgement([], Proof(kind="check", summary=f"{summary}, and nothing was silenced"))
