"""What the loop does with the hooks. It runs `pre-merge-commit` itself, since dulwich does not."""

import json
import os
import subprocess
import sys
from pathlib import Path

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME
from eeebot.base.text import clip
from eeebot.gate.verdicts import Request
from eeebot.git.repository import Repository
from eeebot.githooks import blocked_work
from eeebot.githooks.hook_files import HookFiles, is_ours
from eeebot.state import cycles
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Finding, Verdict

NAME = "pre-merge-commit"
PERSON_MUST_ACT = 2  # The hook's exit status when it could not judge.
_EXIT_STATUS = {"green": 0, "needs_person": 1, "red": 1}


def install(instance: Instance) -> HookFiles:
    """Put the hooks in place, and tell them of the cycles that are red already."""
    repository = instance.repository
    known = {work.cycle for work in blocked_work.listed(repository)}
    for cycle in cycles.since(instance.store.snapshot(), clock.now() - cycles.KEPT):
        commit = cycle["executor"].get("commit") if "executor" in cycle else None
        if commit and cycle["id"] not in known and repository.has(commit):
            note(repository, cycle)
    files = HookFiles(repository.root)
    files.install(instance.main)
    return files


def note(repository: Repository, cycle: Cycle) -> None:
    """Have the hooks keep a cycle's work off main, unless the gate has found nothing broken."""
    if "gate" in cycle and cycle["gate"]["result"] != "red":
        blocked_work.drop(repository, cycle["id"])
    elif commit := cycle["executor"].get("commit"):
        blocked_work.add(
            repository, blocked_work.Work(cycle["id"], cycle["executor"]["base"], commit)
        )


def run(instance: Instance, request: Request) -> Verdict:
    """The hook's verdict. Only a green one for this very tree, with exit status 0, is green."""
    hook = _mended_hook(instance)
    done = subprocess.run(
        ["/bin/sh", hook],
        cwd=instance.root,
        env=os.environ | {"EEEBOT_GATE_PYTHON": sys.executable},
        input=json.dumps(request).encode(),
        capture_output=True,
    )
    complaint = done.stderr.decode(errors="replace")
    try:
        answer = json.loads(done.stdout)
        if done.returncode == PERSON_MUST_ACT:
            raise EeebotError(answer["cause"], answer["remedy"])
        verdict: Verdict = answer
        is_this_tree = (verdict["base"], verdict["tree"]) == (request["base"], request["tree"])
        if is_this_tree and done.returncode == _EXIT_STATUS[verdict["result"]]:
            return verdict
    except (ValueError, KeyError, TypeError):
        pass
    finding = Finding(
        rule="hook",
        problem=f"the {NAME} hook gave no verdict (exit status {done.returncode})",
        remedy="Run `eeebot init` to install it afresh.",
        output=clip(complaint, 1500),
    )
    return Verdict(result="red", base=request["base"], tree=request["tree"], findings=[finding])


def _mended_hook(instance: Instance) -> Path:
    """Other tools write over hooks, folders move and eeebot is upgraded, with nobody watching."""
    files = HookFiles(instance.root)
    if not files.is_wanted():
        return HOME / "hooks" / NAME
    hook = files.place_of(NAME)
    if hook.exists() and not is_ours(hook):
        raise EeebotError(
            f"{hook} is no longer eeebot's gate",
            "Run `eeebot init` again, which keeps both hooks. The cycle then carries on.",
        )
    if not files.is_current(instance.main):
        files.install(instance.main)
    return hook
