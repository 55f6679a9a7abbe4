"""What a cycle does when the gateway refuses its first request."""

from eeebot.agent import dialogue, transcripts
from eeebot.llm import calls
from eeebot.llm.failures import (
    BudgetSpentError,
    ContextFullError,
    OutageError,
    RefusedError,
    WrongSettingError,
)
from eeebot.llm.gateway import Model
from eeebot.state.flight import Flight
from eeebot.state.instance import Instance


def require_about_the_demand(
    instance: Instance, flight: Flight, role: str, refusal: RefusedError
) -> None:
    """Raise the refusal if any request would meet it, since a person must then act.

    A content filter, say, refuses only some requests, and other demand must get its turn.
    """
    if not isinstance(refusal, WrongSettingError) and _takes_a_test(instance, flight, role):
        return
    if not calls.tokens(flight.calls.read()):  # Nothing was spent, so it leaves no trace.
        transcripts.remove(instance.private, flight.cycle()["id"])
        flight.discard()
    raise refusal


def _takes_a_test(instance: Instance, flight: Flight, role: str) -> bool:
    model = Model(role, instance.settings(), instance.private, flight.calls)
    request = [{"role": "user", "content": "This is a test. Call `done`."}]
    try:
        model.ask(request, [dialogue.DONE.offer()], 120)
    except (RefusedError, OutageError, BudgetSpentError, ContextFullError):
        return False
    return True
