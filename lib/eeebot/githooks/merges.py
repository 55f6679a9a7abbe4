"""What stands against a person's merge, commit or other move of main."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from eeebot.base.files import read_json, write_json
from eeebot.gate.judge import judge
from eeebot.gate.verdicts import Request, request_for
from eeebot.git import messages
from eeebot.git.ancestry import apart
from eeebot.githooks import blocked_work
from eeebot.state import flight
from eeebot.state.cycles import REVIEWED
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Verdict

_REVIEW_FOLDER = f"{REVIEWED}/"


class Objection(NamedTuple):
    cycles: list[str]  # Empty if the work is a person's own.
    verdict: Verdict


class Move:
    """From main's tip to `tree`, bringing along the history of `heads`."""

    def __init__(self, instance: Instance, tree: str, heads: Sequence[str]) -> None:
        self._instance = instance
        self._repository = instance.repository
        self._history = History(instance)
        self._admitted = instance.private / "admitted.json"
        self._heads = heads
        self.base, self.tree = instance.tip(), tree

    def admit(self) -> None:
        """Let it past the hooks that Git runs later."""
        write_json(self._admitted, [self.base, self.tree])

    def is_admitted(self) -> bool:
        return bool(read_json(self._admitted) == [self.base, self.tree])

    def cycles(self, is_merge: bool) -> list[str]:
        """The cycles by whose rules it is judged: those merged, or else the newest red one."""
        merged = [c["id"] for c in self._cycles_at_heads() if is_merge and "merge" not in c]
        return merged or [work.cycle for work in self._red_work[:1]]

    def objection(self, cycles: list[str]) -> Objection | None:
        for request in [self._request(name) for name in cycles] or [self._plain_request(False)]:
            verdict = judge(self._instance, request)
            if verdict["result"] == "red":  # Where it needs a person, this is that person.
                return Objection(cycles, verdict)
        return None

    def red_paths(self) -> list[str]:
        changes = (self._repository.changes(work.base, work.commit) for work in self._red_work)
        return sorted({path for each in changes for path in each})

    @cached_property
    def _red_work(self) -> list[blocked_work.Work]:
        repository, known = self._repository, [self.base, *self._published()]
        held = blocked_work.held_by(repository, self.base, self.tree)
        for tip in self._accepted() if held else ():
            moved = repository.changes(self.base, tip)
            held = [work for work in held if not blocked_work.holds(repository, work, moved, tip)]
        arriving = {each.id for head in self._heads for each in apart(repository, head, known).ours}
        return [w for w in blocked_work.listed(repository) if w in held or w.commit in arriving]

    def _accepted(self) -> Iterator[str]:
        """Where a red cycle's changes may rightly come from: a remote's main, or a review."""
        yield from self._published()
        for path in self._repository.changes(self.base, self.tree):
            name = path.removeprefix(_REVIEW_FOLDER).removesuffix(".yaml")
            cycle = self._cycle(name) if path.startswith(_REVIEW_FOLDER) else None
            if cycle and _is_not_red(cycle) and self._repository.has(cycle["gate"]["tree"]):
                yield cycle["gate"]["tree"]

    def _published(self) -> set[str]:
        main = self._instance.main
        remotes = self._repository.refs("refs/remotes/")
        return {tip for name, tip in remotes.items() if name.partition("/")[2] == main}

    def _request(self, name: str) -> Request:
        if not (cycle := self._cycle(name)):
            return self._plain_request(by_loop=True)
        tree, record = self.tree, f"{_REVIEW_FOLDER}{name}.yaml"
        # The gate passed the work without this file, so no model wrote it.
        if _is_not_red(cycle) and not self._repository.entry(self.base, record):
            tree = self._repository.edit_tree(tree, {record: None})
        return request_for(cycle["demand"], self.base, tree)

    def _plain_request(self, by_loop: bool) -> Request:
        return Request(
            base=self.base, tree=self.tree, by_loop=by_loop, check={}, may_change_tests=[]
        )

    def _cycles_at_heads(self) -> Iterator[Cycle]:
        for head in sorted(set(self._heads) - self._published()):
            name = messages.trailer(self._repository.commit_info(head).message, "cycle")
            if name and (cycle := self._cycle(name)):
                yield cycle

    def _cycle(self, name: str) -> Cycle | None:
        private = self._instance.private
        flights = filter(None, [flight.current(private), *flight.parked(private)])
        unrecorded = (each.cycle() for each in flights)
        return self._history.get(name) or next((c for c in unrecorded if c["id"] == name), None)


def _is_not_red(cycle: Cycle) -> bool:
    return "gate" in cycle and cycle["gate"]["result"] != "red"
