"""What the stages between `demand` and `scorecard` share: when to run, and how to end a cycle."""

import sqlite3
import traceback
from collections.abc import Callable
from typing import NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.files import write_atomic
from eeebot.base.redaction import redact
from eeebot.base.text import REFUSAL_LIMIT, one_line
from eeebot.llm import calls
from eeebot.state import flight as flights
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Outcome

Stage = Callable[[Instance], str]  # Returns the line to print.


class Step(NamedTuple):
    line: str
    output: Cycle | None  # None leaves the stage to run again.


def ending(outcome: Outcome, reason: str, output: Cycle | None = None) -> Step:
    reason = one_line(reason, REFUSAL_LIMIT if outcome in ("error", "unavailable") else 300)
    return Step(reason, (output or Cycle()) | {"outcome": outcome, "reason": reason})


def stage(name: str) -> Callable[[Callable[[Instance, Flight], Step]], Stage]:
    """Make a stage that works only if its output is missing and no outcome is set."""

    def wrap(work: Callable[[Instance, Flight], Step]) -> Stage:
        def run(instance: Instance) -> str:
            flight = flights.current(instance.private)
            if flight is None:
                return "no cycle in flight"
            if flight.has(name):
                return "done earlier"
            if "outcome" in flight.cycle():
                return "skipped"
            if (missing := flight.next_stage()) != name:
                raise EeebotError(
                    f"`{name}` needs the output of `{missing}`", "Run that stage first."
                )
            earlier = len(flight.calls.read())
            step = _guarded(name, work, instance, flight)
            if warning := calls.truncation(flight.calls.read()[earlier:]):
                step = _warned(step, warning)
            if step.output is not None:
                flight.write(name, step.output)
            return step.line

        return run

    return wrap


def _warned(step: Step, warning: str) -> Step:
    if step.output and "reason" in step.output:
        step.output["reason"] += f"; {warning}"
    return step._replace(line=f"{step.line}; {warning}")


def _guarded(
    name: str, work: Callable[[Instance, Flight], Step], instance: Instance, flight: Flight
) -> Step:
    """A fault of the host leaves the cycle to resume. A bug ends it, or it would recur for ever."""
    try:
        return work(instance, flight)
    except (EeebotError, OSError, sqlite3.OperationalError):
        raise
    except Exception as error:
        if name == "integrate":  # Main may have moved, and the record must not say otherwise.
            raise
        write_atomic(instance.private / "crash.log", redact(traceback.format_exc()).encode())
        return ending("error", f"{name} crashed with {error!r}; see .git/eeebot/crash.log")
