"""The rules for objectives: their files are locked, a gain is real, and a loss needs a person."""

from collections.abc import Iterator

from eeebot.base.paths import is_within
from eeebot.checks import objectives
from eeebot.gate.candidate import Candidate
from eeebot.runners import table
from eeebot.settings.initiative import Objective
from eeebot.state.records import Finding, Measured, Proof

RULE = "objective"


def check_locked(candidate: Candidate) -> Iterator[Finding]:
    request = candidate.request
    for objective in candidate.settings["objectives"]:
        locked = objectives.own_files(candidate.checks, objective, request["base"])
        for path in sorted(locked & candidate.written.keys()):
            if not is_within(path, request["may_change_tests"]):
                yield Finding(
                    rule=RULE,
                    problem=f"{path} measures the objective {objective['name']}, and is locked",
                    remedy="Put it back, and change the code that it measures. If it is that "
                    "code, an operator can list it under the objective's `paths`.",
                )


def check(candidate: Candidate) -> Iterator[Finding]:
    target = candidate.request["check"].get("finding")
    wanted = target["subject"] if target and target["source"] == "objectives" else None
    if wanted and not objectives.named(candidate.settings, wanted):
        yield Finding(rule=RULE, problem=f"{wanted} is no longer an objective", remedy="Give up.")
    for objective in candidate.settings["objectives"]:
        is_wanted = objective["name"] == wanted
        if is_wanted or any(objectives.inputs_among(objective, candidate.written)):
            yield from _measure(candidate, objective, is_wanted)


def _measure(candidate: Candidate, objective: Objective, is_wanted: bool) -> Iterator[Finding]:
    base, tree = candidate.request["base"], candidate.request["tree"]
    try:
        result = objectives.compare(candidate.checks, objective, base, tree)
    except objectives.UnmeasuredError as error:
        candidate.checks.was_hindered |= error.tree == base
        if is_wanted or error.tree != base:  # One that is broken on main holds no other work up.
            yield Finding(
                rule=RULE,
                problem=f"the objective {objective['name']} {error}",
                remedy=f"`{objective['run']}` must succeed, and print its number last.",
                output=error.output,
                needs_person=not is_wanted,
            )
        return
    candidate.verdict.setdefault("objectives", []).append(result)
    words, is_clear = objectives.in_words(result), objectives.is_clear(objective, result)
    if is_clear and result["gain"] > 0:
        yield from _gained(candidate, objective, result, is_wanted)
    elif is_wanted:
        remedy = f"It must gain more than its noise, and more than {objective['min_gain']:.1%}."
        yield Finding(rule=RULE, problem=words, remedy=remedy)
    elif is_clear:
        remedy = "Find a way that costs it less, or leave the trade to a person."
        yield Finding(rule=RULE, problem=words, remedy=remedy, needs_person=True)


def _gained(
    candidate: Candidate, objective: Objective, result: Measured, is_wanted: bool
) -> Iterator[Finding]:
    doubts = list(_shortcuts(candidate, objective))
    if is_wanted:
        yield from doubts
    if not doubts and (is_wanted or "proof" not in candidate.verdict):
        candidate.verdict["proof"] = Proof(kind="objective", summary=objectives.in_words(result))


def _shortcuts(candidate: Candidate, objective: Objective) -> Iterator[Finding]:
    base, tree = candidate.request["base"], candidate.request["tree"]
    read = candidate.repository.read_path
    own = objectives.own_files(candidate.checks, objective, base)
    benchmarks = [read(base, path) or b"" for path in own]
    needed = candidate.graph_before.needed_by(own)
    for path in candidate.written:
        if path in needed and not (table.of_file(path) or is_within(path, objective["paths"])):
            problem = f"{path} may be the input of {objective['name']}"
            yield Finding(rule=RULE, problem=problem, remedy="Put it back.", needs_person=True)
        old, new = read(base, path) or b"", read(tree, path) or b""
        signs = table.surveyor(path).shortcuts(old, new, benchmarks)
        for line, why in () if candidate.belongs_to_tests(path) else signs:
            yield Finding(
                rule=RULE,
                problem=f"{path}:{line} {why}",
                remedy="Gain it in a way that holds for an input that was never seen before.",
                where=f"{path}:{line}",
                needs_person=True,
            )
