"""Breaks one stage of a cycle at each point in turn, and checks what the next cycle makes of it."""

import os
import shutil
from contextlib import contextmanager
from unittest.mock import patch

from eeebot.llm.calls import spent_today, tokens
from eeebot.state import flight
from eeebot.state.instance import open_instance
from support import faults
from support.project import FIX, FIX_CALLS, SHELF, SHELF_FILES, wait
from support.scripted_model import ScriptedModel, completion

# A reply is noted in the call log, charged to the day and saved. Until then it can be lost.
WRITES_THAT_SAVE_A_REPLY = 3


class SteadyModel(ScriptedModel):
    """Answers by where the conversation stands, so a repeated request gets the same reply."""

    def script(self, request):
        is_proposer = any(tool["function"]["name"] == "propose" for tool in request["tools"])
        return FIX[:1] if is_proposer else FIX[1:]

    def answer(self, request):
        self.requests.append(request)
        script = self.script(request)
        step = sum(message["role"] == "assistant" for message in request["messages"])
        reply = script[min(step, len(script) - 1)]
        reply = reply(request) if callable(reply) else reply
        return reply if not isinstance(reply, dict) else completion(reply, request)


@contextmanager
def gateway(model):
    with model, patch.dict(os.environ, EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted"):
        yield model


def broken_runs(project, model, stage, kinds, strike, points, spare):
    """Strike `stage` at each of these events in turn, until it has no more. Yields each run."""
    wait(minutes=1)
    with open_instance(project.root) as instance:
        instance.store.repair()
    base, state = project.tip(), project.tip("eeebot/state")
    project.stages(*faults.STAGES[: faults.STAGES.index(stage)])
    start = shutil.copytree(project.root, spare, symlinks=True)
    earlier = list(model.requests)
    for point in points:
        struck = faults.run(project, [stage], faults.at(point, kinds, strike))
        if sum(event.split()[0] in kinds for event in struck.events) <= point:
            assert struck.status == 0, struck.said
            return
        yield struck
        try:
            _recover(project, model, struck, base, state)
        except AssertionError as error:
            error.add_note(
                f"point {point} of {stage}, ending at {struck.events[-1]}\n{struck.said}"
            )
            raise
        shutil.rmtree(project.root)
        shutil.copytree(start, project.root, symlinks=True)
        model.requests[:] = earlier


def _recover(project, model, struck, base, state):
    project.git("fsck", "--strict", "--no-dangling")
    again = faults.run(project)
    assert again.status == 0, again.said
    assert not flight.current(project.private), again.said
    project.assert_sound()

    (record,) = project.records()
    assert record["outcome"] == "integrated", record["reason"]
    landed = project.git("log", "--first-parent", "--format=%H %T %P", f"{base}..main").split()
    assert landed == [record["merge"], record["gate"]["tree"], base, record["executor"]["commit"]]
    assert project.read(SHELF) == SHELF_FILES[SHELF]
    assert project.git("log", "--format=%s", f"{state}..eeebot/state").splitlines() == [
        f"{record['id']} integrated: Add the prices up"
    ]
    assert project.state("demand.yaml")["standings"][record["demand"]["id"]]["status"] == "done"

    repeated = len(model.requests) - FIX_CALLS
    assert repeated <= _was_saving_a_reply(struck), "finished model work was repeated"
    assert FIX_CALLS <= len(record["model_calls"]) <= len(model.requests)
    if not repeated:
        assert spent_today(project.private) == tokens(record["model_calls"])
    debris = ("*.lock", ".eeebot-draft")
    assert [file for pattern in debris for file in project.root.rglob(pattern)] == []


def _was_saving_a_reply(struck):
    work = (event for event in struck.events if "/last-runs/" not in event)  # Notes the failure.
    kinds = [event.split()[0] for event in work][::-1]
    return (
        "ask" in kinds and kinds[: kinds.index("ask")].count("change") <= WRITES_THAT_SAVE_A_REPLY
    )
