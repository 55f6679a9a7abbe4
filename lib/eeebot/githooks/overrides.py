"""Puts on record that a person let a change onto main against the gate."""

from eeebot.base import clock
from eeebot.base.text import one_line
from eeebot.gate.verdicts import headline
from eeebot.git import messages
from eeebot.githooks.merges import Move, Objection
from eeebot.state.instance import Instance
from eeebot.state.records import Override
from eeebot.state.store import Edit

VARIABLE = "EEEBOT_OVERRIDE"


def record(instance: Instance, move: Move, objection: Objection, reason: str) -> None:
    """Recorded first, so that no override can land without its record."""
    person, now = instance.repository.person(), clock.stamp()
    reason, problem = one_line(reason, 500), headline(objection.verdict)
    override: Override = {
        "at": now,
        "by": one_line(person),
        "reason": reason,
        "cycles": objection.cycles,
        "problem": problem,
        "base": move.base,
        "tree": move.tree,
    }

    def change(edit: Edit) -> str:
        edit.put(f"overrides/{now[:10]}-{move.tree[:12]}.yaml", override)
        what = ", ".join(objection.cycles) or "a merge"
        return messages.compose(
            f"override: {what} let onto {instance.main}: {reason}",
            {"Gate:": problem},
            override=next(iter(objection.cycles), None),
        )

    instance.store.update(change, person)
