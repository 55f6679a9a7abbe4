"""The executor's loop: ask the model, do what it calls for, and stop at the first limit."""

import errno
import math
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from eeebot.agent import toolbox, workspace
from eeebot.agent.session import Session
from eeebot.agent.toolbox import Parameter, Tool, ToolError
from eeebot.base.progress import Progress
from eeebot.base.text import count, digest
from eeebot.gate.verdicts import caution, explain
from eeebot.llm.failures import BudgetSpentError, ContextFullError, OutageError
from eeebot.llm.gateway import Model
from eeebot.llm.replies import Reply, ToolCall
from eeebot.state.records import Verdict

MAX_REPAIRS = 3
MAX_UNUSABLE_IN_A_ROW = 3
WARN_AT_REPEATS, STOP_AT_REPEATS = 3, 6
WARN_AT_STEPS_LEFT = 5
WARN_AT_CALLS_LEFT = 3
WARN_AT_SHARE_OF_TIME = 0.8

FINISH = Tool(
    "finish",
    "Hand in your work.",
    [
        Parameter("summary", "A commit subject saying what you did. Then, on a new line, why."),
        Parameter(
            "remaining", "Only if this is one step of a large task: what is left.", required=False
        ),
        Parameter("restore", "Files in which to undo all your changes.", "array", required=False),
    ],
)
GIVE_UP = Tool(
    "give_up",
    "Stop, and land nothing.",
    [
        Parameter("reason"),
        Parameter("question", "For the operator, if an answer would help.", required=False),
    ],
)
TOOLS = (*workspace.TOOLS, FINISH, GIVE_UP)
_HOW_TO_END = "Call finish if the task, or a step of it, is done. Unfinished work is kept."
_NOTHING = re.compile(r"\W*(none|nothing|null|n/?a|no)?( (is )?(left|remains|remaining))?\W*", re.I)
_FAILED_AT = "the last step with a failed call"


class Executor:
    def __init__(
        self,
        model: Model,
        space: workspace.Workspace,
        judge: Callable[[str], Verdict],
        session: Session,
        base_tree: str,
        most_steps: int,
        most_seconds: float,
        calls_left: Callable[[], float] = lambda: math.inf,  # That the budgets will pay for.
    ) -> None:
        space.in_view = session.in_view
        self._calls_left = calls_left
        self._model = model
        self._space = space
        self._judge = judge
        self._session = session
        self._base_tree = base_tree
        self._most_steps = most_steps
        self._most_seconds = most_seconds
        self._started = time.monotonic() - session.seconds

    def work(self, transcript: Path, progress: Progress) -> None:
        """Carry the session on until it has an ending."""
        session = self._session
        while not session.ending:
            if self._seconds_left() <= 0:
                session.ending = "out_of_time"
            elif calls := session.unanswered():
                progress.doing = f"step {session.steps}: {calls[0].name}"
                session.messages.append(toolbox.answer(calls[0], self._do(calls[0])))
            elif session.steps >= self._most_steps:
                session.ending = "out_of_steps"
            else:
                progress.doing = f"step {session.steps + 1}: waiting for the model"
                self._step()
            session.seconds = time.monotonic() - self._started
            session.save(transcript)

    def _step(self) -> None:
        session = self._session
        session.fold()
        self._warn_of_the_end()
        try:
            reply = self._ask()
        except ContextFullError:
            session.ending = "context_full"
        except BudgetSpentError:
            session.ending = "out_of_tokens"
        except OutageError:
            if self._seconds_left() > 1 or not session.steps:
                raise
            session.ending = "out_of_time"
        else:
            session.steps += 1
            session.messages.append(reply.message)
            self._keep_it_acting(reply)

    def _ask(self) -> Reply:
        offers = [tool.offer() for tool in TOOLS]
        while True:
            try:
                reply = self._model.ask(self._session.request(), offers, self._seconds_left())
            except ContextFullError:
                if not self._session.make_room():
                    raise
            else:
                if not reply.may_be_truncated or not self._session.make_room():
                    return reply

    def _keep_it_acting(self, reply: Reply) -> None:
        session = self._session
        session.slips += not reply.calls
        if reply.calls:
            session.tally |= {"unusable": 0, "talk": 0}
        elif reply.problem and session.count("unusable") > MAX_UNUSABLE_IN_A_ROW:
            session.ending = "unusable_replies"
        elif not reply.problem and session.count("talk") > 1:
            session.ending = "not_acting"
        else:
            reminder = (
                "Nothing was done: only tool calls act. Call a tool, or `finish` if you are done."
            )
            session.messages.append({"role": "user", "content": reply.problem or reminder})

    def _warn_of_the_end(self) -> None:
        session = self._session
        left = self._most_steps - session.steps
        if session.steps and left in (1, min(WARN_AT_STEPS_LEFT, self._most_steps - 1)):
            warning = f"You have {count(left, 'step')} left."
        elif session.seconds > self._most_seconds * WARN_AT_SHARE_OF_TIME:
            warning = "Time is nearly up."
        elif session.steps and self._calls_left() <= WARN_AT_CALLS_LEFT:
            warning = "Your tokens are nearly spent."
        else:
            return
        # On the message that is about to go out: some servers refuse a user turn after a tool's.
        if session.count(warning) == 1:
            session.messages[-1]["content"] += f"\n[{warning} {_HOW_TO_END}]"

    def _do(self, call: ToolCall) -> str:
        session = self._session
        repeats = session.count(digest(call.name, call.arguments, session.tree))
        if repeats >= STOP_AT_REPEATS:
            session.ending = "repeating"
            return "Stopped: this call was repeated too often."
        try:
            answer = self._use_tool(call)
        except ToolError as error:
            answer, session.tally[_FAILED_AT] = str(error), session.steps
            session.slips += 1
        except (OSError, ValueError) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EIO):
                raise
            session.tally[_FAILED_AT] = session.steps
            session.slips += 1
            answer = (
                f"That failed: {getattr(error, 'strerror', None) or error}. Check the arguments."
            )
        if repeats >= WARN_AT_REPEATS:
            answer += (
                f"\n[You have repeated this call {repeats} times with nothing changed. "
                f"Do something else, or you will be stopped at {STOP_AT_REPEATS}.]"
            )
        return answer

    def _use_tool(self, call: ToolCall) -> str:
        arguments = toolbox.arguments_of(call, TOOLS)
        if call.name == GIVE_UP.name:
            return self._give_up(**arguments)
        if call.name == FINISH.name:
            return self._finish(**arguments)
        self._space.command_seconds = min(self._space.command_seconds, self._seconds_left())
        answer: str = getattr(self._space, call.name)(**arguments)
        if call.name not in workspace.READ_ONLY:
            self._session.tree = self._space.tree()
        return answer

    def _give_up(self, reason: str, question: str = "") -> str:
        session = self._session
        session.summary, session.question = reason, _unless_nothing(question)
        session.remaining, session.ending = "", "gave_up"
        return "Noted."

    def _finish(self, summary: str, remaining: str = "", restore: Sequence[str] = ()) -> str:
        session = self._session
        if session.tally.get(_FAILED_AT) == session.steps:  # Half a change can be green.
            raise ToolError("Not finished: an earlier call in this reply failed. See to it first.")
        for path in restore:
            self._space.restore(path)
        session.tree = self._space.tree()
        session.summary, session.remaining = summary, _unless_nothing(remaining)
        if session.tree == self._base_tree:
            if session.count("nothing changed") > 1:
                session.ending = "finished"
            return (
                "No file has changed, so nothing is done. Make the change with edit_file or "
                "write_file. If it cannot be done, call give_up."
            )
        verdict = self._judge(session.tree)
        advice = self._advice(verdict)
        if not advice or session.repairs >= MAX_REPAIRS or session.tree == session.red_tree:
            session.ending = "gate_stayed_red" if verdict["result"] == "red" else "finished"
            return explain(verdict)
        if verdict["result"] != "green":
            session.repairs += 1
            session.red_tree = session.tree
        session.tally[_FAILED_AT] = session.steps  # It must hear this before it can accept it.
        return f"{explain(verdict)}\n{advice}"

    def _advice(self, verdict: Verdict) -> str | None:
        """What the model should know before the work goes on as it is."""
        left = count(MAX_REPAIRS - self._session.repairs, "more attempt")
        if verdict["result"] == "red":
            return (
                f"Repair this and call finish again; you have {left}. To undo your changes to a "
                "file, name it in finish's `restore`. If it cannot be done, call give_up."
            )
        if verdict["result"] == "needs_person":
            return (
                "No test got worse. If this is what the task asks for, call finish with no further "
                f"change, and a person reviews it. If not, mend it first; you have {left}."
            )
        words = caution(verdict)
        return words if words and self._session.count("caution") == 1 else None

    def _seconds_left(self) -> float:
        return self._most_seconds - (time.monotonic() - self._started)


def _unless_nothing(text: str) -> str:
    """Models fill in an optional argument with "None"."""
    return "" if _NOTHING.fullmatch(text[:100]) else text
