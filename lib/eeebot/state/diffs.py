"""A cycle's change as a patch. That of rejected work is in the state, since its branch goes."""

from eeebot.base.redaction import redact
from eeebot.git import diff
from eeebot.git.repository import Repository
from eeebot.state import cycles, promotions
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle
from eeebot.state.store import Edit


def of(instance: Instance, cycle: Cycle) -> str | None:
    """Empty if it changed nothing, and None if this clone cannot tell."""
    if patch := promotions.patch_of(instance.store.snapshot(), cycle["id"]):
        return patch.decode(errors="replace")
    from_commits = _from_commits(instance.repository, cycle)
    if from_commits is not None or "finished" not in cycle:
        return from_commits
    kept = History(instance).file_beside(cycle["id"], path_of(cycle))
    return kept.decode(errors="replace") if kept else None


def path_of(cycle: Cycle) -> str:
    return cycles.path_of(cycle).removesuffix(".yaml") + ".diff"


def keep(edit: Edit, cycle: Cycle, patch: str | None) -> None:
    if patch:
        edit.files[path_of(cycle)] = edit.repository.add_file(
            redact(patch).encode(errors="replace")
        )


def _from_commits(repository: Repository, cycle: Cycle) -> str | None:
    """What was gated, or failing that what was written, or what landed."""
    pairs = []
    if gate := cycle.get("gate"):
        pairs.append((gate["base"], gate["tree"]))
    if (work := cycle.get("executor")) and "commit" in work:
        pairs.append((work["base"], work["commit"]))
    if (merge := cycle.get("merge")) and repository.has(merge):
        pairs += ((parent, merge) for parent in repository.commit_info(merge).parents[:1])
    for old, new in pairs:
        if repository.has(old) and repository.has(new):
            return diff.patch(repository, old, new)
    return None if pairs else ""
