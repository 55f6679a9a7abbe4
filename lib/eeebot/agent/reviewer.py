"""The optional reviewer. It sees the task and the diff afresh, and can only hold work back."""

from typing import Any

from eeebot.agent.dialogue import Dialogue
from eeebot.agent.toolbox import Parameter, Tool
from eeebot.base.text import fenced, one_line, printable
from eeebot.llm.failures import BudgetSpentError, ContextFullError, OutageError, RefusedError
from eeebot.llm.gateway import Model

MAX_CALLS = 3
DIFF_CHARACTERS = 40_000
TOOLS = (
    Tool("accept", "You see nothing that should stop this change.", []),
    Tool(
        "object",
        "Have a person look at it first.",
        [Parameter("reason", "What is wrong, and where, in a sentence or two.")],
    ),
)


def objection(model: Model, task: str, diff: str, seconds: float) -> str:
    """Why a person should look, or nothing. Work that could not be reviewed is held back too."""
    if len(diff) > DIFF_CHARACTERS:
        return "the change is too large for the reviewer"
    briefing = f"{task}\n\n## The change\n{fenced(printable(diff))}"
    answers = Dialogue(model, "reviewer", briefing, TOOLS).answers(_take, MAX_CALLS, seconds)
    try:
        return next(answers, "the reviewer gave no usable answer")
    except (BudgetSpentError, ContextFullError, OutageError, RefusedError) as error:
        return one_line(f"the reviewer could not be asked: {error}", 300)


def _take(tool: str, arguments: dict[str, Any]) -> str:
    return one_line(f"the reviewer objects: {arguments['reason']}", 500) if tool == "object" else ""
