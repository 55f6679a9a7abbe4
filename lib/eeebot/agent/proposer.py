"""The proposer: picks one of the presented demands and refines it, or declines."""

import posixpath
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from eeebot.agent.dialogue import NO_CALL, Dialogue
from eeebot.agent.toolbox import Parameter, Tool, ToolError
from eeebot.base.text import clip, one_line
from eeebot.llm.gateway import Model
from eeebot.state.records import Demand, Proposal

MAX_CALLS = 3
TOOLS = (
    Tool(
        "propose",
        "Take on one item.",
        [
            Parameter("demand_id", "The item's id, exactly as shown."),
            Parameter("title", "A commit subject: imperative, under 60 characters."),
            Parameter("plan", "One to three sentences."),
            Parameter("paths", "The files to change or create.", "array"),
        ],
    ),
    Tool(
        "decline",
        "Say why an item cannot be done.",
        [Parameter("reason"), Parameter("demand_id", "By default the first item.", required=False)],
    ),
)


class Choice(NamedTuple):
    demand: Demand
    proposal: Proposal | None
    reason: str = ""  # Why not, if there is no proposal.


class NoChoiceError(Exception):
    """The model neither proposed nor declined."""


def choose(model: Model, briefing: str, presented: Sequence[Demand], seconds: float) -> Choice:
    dialogue = Dialogue(model, "proposer", briefing, TOOLS)
    for choice in dialogue.answers(partial(_choice, presented), MAX_CALLS, seconds):
        return choice
    how = "it called no tool" if dialogue.refusals[-1] == NO_CALL else "the last was refused"
    raise NoChoiceError(f"the proposer gave no usable answer in {MAX_CALLS} calls; {how}")


def _choice(presented: Sequence[Demand], tool: str, arguments: dict[str, Any]) -> Choice:
    by_id = {demand["id"]: demand for demand in presented}
    demand = by_id.get(arguments.get("demand_id", presented[0]["id"]).strip())
    if demand is None:
        raise ToolError(f"That id was not presented. Use one of: {', '.join(by_id)}.")
    if tool == "decline":
        return Choice(demand, None, one_line(arguments["reason"]) or "no reason given")
    paths = (one_line(path) for path in arguments["paths"][:20] if path.strip())
    proposal = Proposal(
        title=one_line(arguments["title"], 80) or demand["title"],
        plan=clip(arguments["plan"], 1500).strip(),
        paths=sorted(set(map(posixpath.normpath, paths))),
    )
    return Choice(demand, proposal)
