"""What a cycle did that can be checked without believing it: for the `effect` of its record."""

from collections.abc import Collection, Iterable
from itertools import islice

from eeebot.checks import validators
from eeebot.checks.authorship import loop_wrote_file, loop_wrote_test
from eeebot.checks.command import Command
from eeebot.checks.running import Checks
from eeebot.gate import verdicts
from eeebot.runners.table import names_in, names_of
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand, Effect

MAX_TESTS = 5


def of(
    instance: Instance, cycle: Cycle, commands: Iterable[str], artifacts: Collection[str]
) -> Effect:
    """`commands` are what its executor ran, and `artifacts` what the loop had made before."""
    effect, named = Effect(), {name for command in commands for name in names_in(command)}
    own = [*cycle["demand"].get("removes", [])]
    own += cycle["executor"].get("files", []) if "executor" in cycle else []
    if ran := sorted(p for p in artifacts if p not in own and named & names_of(p)):
        effect["ran"] = ran
    if cycle["outcome"] not in ("integrated", "in_review", "revised"):
        return effect
    gate, repository = cycle["gate"], instance.repository
    changes = repository.changes(gate["base"], gate["tree"])
    if made := [path for path, change in changes.items() if not change.old]:
        effect["made"] = made
    tests = (t for t in gate.get("fixed", []) if not loop_wrote_test(instance, gate["base"], t))
    if mended := list(islice(tests, MAX_TESTS)):
        effect["mended_tests"] = mended
    if "finding" in cycle["demand"].get("check", {}) and verdicts.is_proven(gate):
        effect["mended_finding"] = True
    command = cycle["demand"].get("check", {}).get("command")
    is_independent = command and _is_independent(instance, cycle["demand"], gate["base"])
    if command and is_independent and not succeeds(instance, command, gate["base"]):
        effect["mended_check"] = True
    return effect


def succeeds(instance: Instance, command: str, commit: str) -> bool:
    return bool(Checks(instance).recall(Command(command), commit).passes())


def _is_independent(instance: Instance, demand: Demand, base: str) -> bool:
    """A demand's command is the operator's or the harness's, unless it runs a validator."""
    scripts = {validators.demand_id(path): path for path in validators.scripts(instance)}
    if path := scripts.get(demand["id"]):
        return not loop_wrote_file(instance, base, path)
    return demand["kind"] != "decay"
