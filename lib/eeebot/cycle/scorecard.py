"""Stage 7: close the cycle, and commit its record, the standings and the scorecard."""

from functools import partial

from eeebot.agent import transcripts
from eeebot.base import clock
from eeebot.checks import failing_tests
from eeebot.demand import queue
from eeebot.fitness import artifacts, effects, scorecard, stocktake
from eeebot.forge import stages as forge
from eeebot.git import keeping, messages
from eeebot.landing import revisions, summary
from eeebot.llm import calls
from eeebot.llm.backoff import Backoff
from eeebot.llm.replies import calls_in
from eeebot.selfpatch import promoting
from eeebot.state import cycles, diffs, standings
from eeebot.state import flight as flights
from eeebot.state.flight import Flight
from eeebot.state.history import History
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle
from eeebot.state.store import Edit


def run(instance: Instance) -> str:
    flight = flights.current(instance.private)
    if flight is None:
        stocktake.observe(instance)
        changed = instance.store.update(partial(_recompute, instance))
        parked = (each.cycle() for each in flights.parked(instance.private))
        lines = (f"\n{cycle['id']} parked: {cycle['proposal']['title']}" for cycle in parked)
        return _headline(instance) + ("" if changed else " (unchanged)") + "".join(lines)
    if "outcome" not in flight.cycle():
        return f"{flight.cycle()['id']} is still open, at `{flight.next_stage()}`"
    cycle = _closed(instance, flight)
    found = stocktake.as_found(instance)
    _tell_the_host(instance, cycle)
    stocktake.observe(instance, closing=[cycle])
    instance.store.update(partial(_record, instance, flight, cycle, found))
    keeping.keep(instance.repository, cycle["id"], None)
    flight.discard()
    news = [_headline(instance), *forge.announce(instance, cycle)]
    return f"\n{'':10}".join(news) + f"\n{_subject(cycle)}"


def _headline(instance: Instance) -> str:
    return scorecard.headline_of(instance.store.snapshot())


def _recompute(instance: Instance, edit: Edit) -> str:
    news = stocktake.settle(instance, edit, on_request=True)
    return messages.compose(stocktake.subject(edit, news), {})


def _closed(instance: Instance, flight: Flight) -> Cycle:
    if not flight.has("scorecard"):  # Fixed once, so that a second try writes the same record.
        finished = flight.cycle().get("finished") or clock.stamp()  # A review's is on its branch.
        output = Cycle(finished=finished, model_calls=flight.calls.read())
        commands = _commands(instance, flight.cycle()["id"])
        if effect := effects.of(instance, flight.cycle(), commands, artifacts.latest(instance)):
            output["effect"] = effect
        flight.write("scorecard", output)
    cycle = flight.cycle()
    del cycle["presented"]
    return cycle


def _commands(instance: Instance, cycle: str) -> list[str]:
    try:
        session = transcripts.read(instance.private, cycle)
    except transcripts.DamagedError:
        return []
    made = (call for message in (session.messages if session else []) for call in calls_in(message))
    return [str(call.arguments.get("command")) for call in made if call.name == "run"]


def _tell_the_host(instance: Instance, cycle: Cycle) -> None:
    backoff = Backoff(instance.private, instance.settings())
    if cycle["outcome"] == "unavailable":
        backoff.note_outage(cycle["started"])
    else:
        backoff.end()
    if cycle["outcome"] == "integrated":
        checked = cycle["demand"].get("check", {}).get("tests", [])
        failing_tests.strike(instance, [*checked, *cycle["gate"].get("fixed", [])])


def _record(
    instance: Instance, flight: Flight, cycle: Cycle, found: stocktake.Found, edit: Edit
) -> str:
    if History(instance).get(cycle["id"]):
        return ""  # A killed run got this far.
    if cycle["outcome"] == "candidate":
        promoting.record(edit, flight)
    revisions.record(instance, edit, cycle)
    news = stocktake.settle(instance, edit, [cycle.copy()], found)
    if cycle["outcome"] == "rejected":
        diffs.keep(edit, cycle, diffs.of(instance, cycle))
    now, demand = clock.now(), cycle["demand"]["id"]
    recorded = standings.read(edit)
    live = {item.demand["id"]: item.demand for item in queue.everything(instance)}
    standing = standings.after(cycle, recorded.get(demand))
    if cycle["outcome"] == "integrated" and cycle["demand"]["kind"] == "defect" and demand in live:
        standing = standings.after_a_miss(cycle, recorded.get(demand), live[demand])
    if standing:
        recorded[demand] = standing
    standings.write(edit, standings.that_matter(recorded, live, now))
    if dropped := cycles.drop_old(edit, min(now, clock.parse(cycle["finished"]))):
        news.append(f"records up to {dropped[-1]} leave the tip, and stay in history")
    return _message(cycle, standing.get("rest_until", "") if standing else "", news)


def _subject(cycle: Cycle) -> str:
    return f"{cycle['id']} {cycle['outcome']}: {cycle['reason']}"


def _message(cycle: Cycle, rest_until: str, news: list[str]) -> str:
    demand, made = cycle["demand"], cycle["model_calls"]
    tried = cycles.title(cycle) if "proposal" in cycle else ""
    gate = cycle.get("gate")
    cost = calls.in_words(made)
    rests = rest_until > cycle["finished"]
    facts = {
        f"{demand['kind'].capitalize()}:": demand["title"],
        "Tried:": tried if tried != cycle["reason"] else None,
        "Changed:": ", ".join(cycle["executor"].get("files", [])) if "executor" in cycle else None,
        **(summary.facts(gate) if gate and gate["result"] != "red" else {}),
        "Cost:": cost if made else None,
        "Fallback:": "; ".join(calls.fallbacks(made)),
        "Next:": f"the demand rests until {clock.readable(rest_until)}" if rests else None,
        "Also:": "; ".join(news),
    }
    return messages.compose(
        _subject(cycle), facts, cycle=cycle["id"], demand=demand["id"], outcome=cycle["outcome"]
    )
