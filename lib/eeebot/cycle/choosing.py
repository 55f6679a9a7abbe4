"""Has the proposer choose among the presented demands, and says how that ended."""

from eeebot.agent import briefing, proposer
from eeebot.base.progress import Progress
from eeebot.cycle import refusals
from eeebot.cycle.step import Step, ending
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
from eeebot.state.records import Demand


def by_the_model(instance: Instance, flight: Flight, presented: list[Demand]) -> Step:
    try:
        with Progress("propose", "waiting for the model"):
            choice = _choose(instance, flight, presented)
    except OutageError as error:
        return ending("unavailable", f"the gateway is down: {error}")
    except BudgetSpentError as error:
        return ending("interrupted", str(error))
    except (ContextFullError, proposer.NoChoiceError) as error:
        return ending("error", str(error))
    except RefusedError as error:
        refusals.require_about_the_demand(instance, flight, "proposer", error)
        return ending("error", error.cause)
    if choice.proposal is None:
        return ending("declined", choice.reason, {"demand": choice.demand})
    return Step(choice.proposal["title"], {"demand": choice.demand, "proposal": choice.proposal})


def _choose(instance: Instance, flight: Flight, presented: list[Demand]) -> proposer.Choice:
    settings = instance.settings()
    model = Model("proposer", settings, instance.private, flight.calls)
    seconds = settings["budget"]["minutes_per_cycle"] * 60
    try:
        return proposer.choose(
            model, briefing.for_proposer(instance, presented), presented, seconds
        )
    except (ContextFullError, RefusedError) as error:
        if len(presented) == 1 or isinstance(error, WrongSettingError):
            raise
        return _choose(instance, flight, presented[:1])
