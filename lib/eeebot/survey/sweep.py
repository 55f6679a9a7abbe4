"""One run of the survey: what every source is given, and what it gives back."""

import time
from collections.abc import Mapping, Sequence
from functools import cached_property

from eeebot.base.errors import EeebotError
from eeebot.base.progress import Progress
from eeebot.base.text import digest
from eeebot.checks.results import whole
from eeebot.checks.running import Checks
from eeebot.gate.rules import surface
from eeebot.runners.report import Report
from eeebot.state import findings
from eeebot.state.findings import Findings, Found, SetAside
from eeebot.state.instance import Instance
from eeebot.state.records import Target

MAX_LISTED = 20  # Findings from one source.
MAX_BATCH = 10  # As much as a person can review in a minute.


class Sweep:
    def __init__(self, instance: Instance, progress: Progress) -> None:
        self.instance, self.progress = instance, progress
        self.repository, self.tip = instance.repository, instance.tip()
        self.settings = instance.settings(self.tip)
        self.checks = Checks(instance, self.settings["gate"])
        self._deadline = time.monotonic() + self.settings["initiative"]["minutes"] * 60
        state = instance.store.snapshot()
        self.earlier = findings.read(state) or Findings(sources={}, findings=[])
        self.set_aside: dict[str, SetAside] = dict(self.earlier.get("set_aside", {}))
        # Sources fill these in.
        self.record = Findings(sources={}, findings=[])
        self.series = findings.objectives(state)
        self.errors: list[EeebotError] = []  # Of a part of a source, whose other parts go on.

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @cached_property
    def _report(self) -> Report:
        self.progress.doing = f"running the tests on {self.instance.main}"
        return whole(self.checks, self.tip)

    @property
    def report(self) -> Report:
        """Of all of main's tests."""
        if self._report.could_not_run:
            cause = f"the tests cannot run: {self._report.problem}"
            raise EeebotError(cause, "`eeebot local-ci` says more.")
        return self._report

    def may_change(self, path: str) -> bool:
        return not surface.objection(path, self.settings["surface"])

    def known(self, source: str) -> dict[str, Found]:
        return {f["id"]: f for f in self.earlier["findings"] if f["target"]["source"] == source}

    def identify(self, source: str, targets: Sequence[Target]) -> dict[str, Target]:
        """Each by its id, without those that a person has dropped."""
        aside = {key: each["target"] for key, each in self.set_aside.items()}
        known = {key: each["target"] for key, each in self.known(source).items()}
        known |= {key: target for key, target in aside.items() if target["source"] == source}
        files = self.repository.files(self.tip)
        # Only every function is listed, so only there does a missing one mean that it has moved.
        movable = {k for k, t in known.items() if source == "mutants" or t.get("path") not in files}
        found = with_ids(targets, known, movable)
        for key in found.keys() & aside.keys():
            followed = found[key] | {"items": aside[key]["items"]}
            self.set_aside[key] = self.set_aside[key] | {"target": followed}
        dropped = {key for key, each in self.set_aside.items() if each["why"] == "dropped"}
        return {key: target for key, target in found.items() if key not in dropped}


def with_ids(
    targets: Sequence[Target], known: Mapping[str, Target], movable: set[str]
) -> dict[str, Target]:
    """A finding keeps its id while it stays, and when its code is moved or renamed."""
    ids = {_place(target): key for key, target in known.items()}
    present = set(map(_place, targets))
    for key in sorted(movable):
        old = known[key]
        if _place(old) not in present:
            free = [each for each in targets if _place(each) not in ids]
            if heir := _heir(old, free):
                ids[_place(heir)] = key
    taken, found = set(known), {}
    for target in targets:
        key = ids.get(_place(target)) or f"goal-gap-{digest(target['source'], _place(target))}"
        while _place(target) not in ids and key in taken:  # Its first owner has moved away.
            key = f"goal-gap-{digest(key)}"
        found[key] = target
    return found


def _heir(old: Target, free: Sequence[Target]) -> Target | None:
    items = set(old["items"])
    moved = [t for t in free if t["subject"] == old["subject"] and items & set(t["items"])]
    renamed = [t for t in free if items and items <= set(t["items"])]
    heirs = moved or renamed
    return heirs[0] if len(heirs) == 1 else None


def _place(target: Target) -> tuple[str, str]:
    return target.get("path", ""), target["subject"]
