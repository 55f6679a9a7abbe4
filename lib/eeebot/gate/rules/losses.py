"""The rule that a person sees code which vanishes or is hollowed out, since tests may miss it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from eeebot.gate.candidate import Candidate
from eeebot.runners.inspection import Loss
from eeebot.state.records import Finding


def check(candidate: Candidate) -> Iterator[Finding]:
    if "reverts" in candidate.request or "removes" in candidate.request:
        return
    for suite in candidate.suites:
        for loss in suite.inspection.vanished():
            if not _is_asked_for(loss, candidate):
                remedy = "The demand does not name it. Put it back, unless it is meant to go."
                yield _finding("vanished", loss, remedy)
        for loss in suite.inspection.dangling():
            yield _finding("vanished", loss, "Put it back, or change the code that uses it.")
        for loss in suite.inspection.hollowed():
            yield _finding("hollowed", loss, "Make it work its result out from what it is given.")


def _is_asked_for(loss: Loss, candidate: Candidate) -> bool:
    if candidate.request.get("kind") == "defect":  # Its traceback names code that must stay.
        return False
    asked = candidate.request.get("asked", "")
    words = set(re.findall(r"\w+", asked))
    is_file_named = loss.path in candidate.deleted and PurePosixPath(loss.path).stem in words
    return is_file_named or loss.name.rpartition(".")[2] in words


def _finding(rule: str, loss: Loss, remedy: str) -> Finding:
    problem, where = f"`{loss.name}` {loss.what}", f"{loss.path}:{loss.line}"
    return Finding(
        rule=rule, problem=f"{where}: {problem}", remedy=remedy, where=where, needs_person=True
    )
