"""The hooks' Python half, for a person's merges and commits."""

import os
import shlex
import sys
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.text import printable
from eeebot.cli.reporting import reported
from eeebot.gate.verdicts import explain, headline
from eeebot.git.checkout import checkouts, staged_tree
from eeebot.githooks import overrides
from eeebot.githooks.merges import Move, Objection
from eeebot.settings import host
from eeebot.state.instance import Instance, open_instance
from eeebot.state.records import Finding, Verdict

# By the file that shows each to be under way.
_ABORTABLE = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
}


def for_person(route: str, target: str, *merged: str) -> int:
    """A `merge` or `commit` of the tree `target`, or a `move` of main to that commit."""
    with reported(), open_instance(Path.cwd()) as instance:
        if route == "move":
            move = Move(instance, instance.repository.commit_info(target).tree, [target])
        else:
            merged = merged or _heads_in_environment()
            move = Move(instance, target, merged)
        if move.is_admitted() or not ((cycles := move.cycles(bool(merged))) or merged):
            return 0
        what = f"the work of {', '.join(cycles)}" if cycles else "this merge"
        _say(f"running the gate on {what}")
        if objection := _judged(move, cycles):
            if not (reason := host.variable(overrides.VARIABLE)):
                _say(_refusal(instance.main, objection, _tidy_up(instance, move, route)))
                return 1
            overrides.record(instance, move, objection, reason)
            _say(f"overridden, and recorded on eeebot/state: {headline(objection.verdict)}")
        move.admit()
        return 0
    return 1


def _heads_in_environment() -> tuple[str, ...]:
    """During `pre-merge-commit` there is no MERGE_HEAD yet."""
    return tuple(n.removeprefix("GITHEAD_") for n in os.environ if n.startswith("GITHEAD_"))


def _judged(move: Move, cycles: list[str]) -> Objection | None:
    """A gate that cannot run is red, and so can be overridden."""
    try:
        return move.objection(cycles)
    except EeebotError as error:
        finding = Finding(rule="host", problem=error.cause, remedy=error.remedy)
        verdict = Verdict(result="red", base=move.base, tree=move.tree, findings=[finding])
        return Objection(cycles, verdict)


def _refusal(main: str, objection: Objection, tidy_up: str | None) -> str:
    lines = [f"refused to move {main}. {explain(objection.verdict)}"]
    if tidy_up:
        lines.append(f"To tidy up:   {tidy_up}")
    again = "tidy up, then repeat" if tidy_up else "repeat"
    lines.append(f"To override:  {again} the command with {overrides.VARIABLE}='why' in front.")
    return "\n".join([*lines, "              That is recorded on eeebot/state."])


def _tidy_up(instance: Instance, move: Move, route: str) -> str | None:
    """The command that undoes what Git had already done to the checkout."""
    if route == "merge":
        return "git merge --abort"
    repository = instance.repository
    here = next((each for each in checkouts(repository) if each.folder == Path.cwd()), None)
    if here is None:
        return None
    for file, command in _ABORTABLE.items():
        if (here.control / file).exists():
            return f"git {command} --abort"
    if "GIT_AUTHOR_DATE" in os.environ:  # A commit, which may hold a person's own edits too.
        paths = shlex.join(move.red_paths())
        return f"git restore --source=HEAD --staged --worktree -- {paths}"
    staged = staged_tree(repository, here.control / "index")
    is_staged = repository.changes(move.base, staged).keys() & repository.changes(
        move.base, move.tree
    )
    return f"git read-tree -m -u {move.tree[:12]} HEAD" if is_staged else None


def _say(text: str) -> None:
    print(f"eeebot: {printable(text)}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(for_person(*sys.argv[1:]))
