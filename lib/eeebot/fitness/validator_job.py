"""The job `validators`: give the next few of the instance's validator scripts their turn."""

from collections.abc import Mapping

from eeebot.base.files import read_json, write_json
from eeebot.base.text import count
from eeebot.checks import validators
from eeebot.fitness import stocktake
from eeebot.runners.sandbox import Sandbox
from eeebot.state import feeds, standings
from eeebot.state.feed_records import Validator
from eeebot.state.instance import Instance

MAX_IN_A_RUN = 5


def run(instance: Instance) -> str:
    Sandbox(instance.repository).require()
    validators.recheck(instance)
    tip, turn = instance.tip(), _take_turn(instance)
    recorded = standings.read(instance.store.snapshot())
    failures = {name: standing["failures"] for name, standing in recorded.items()}
    found = {
        path: validators.doubting(each, failures.get(validators.demand_id(path), 0))
        for path, each in validators.after_running(instance, turn).items()
    }
    feeds.note(instance.private, validators.NAME, validators.as_feed(found), tip)
    stocktake.observe(instance)
    stocktake.commit(instance, validators.NAME, _summary(found))
    return f"ran {len(turn)}; {_summary(found)}" if found else _summary(found)


def _take_turn(instance: Instance) -> list[str]:
    """Those that have waited longest. One that is set aside waits until it is changed."""
    file, known = instance.private / "validator-turns.json", validators.latest(instance)
    eligible = [
        path
        for path, blob in validators.scripts(instance).items()
        if path not in known or known[path]["blob"] != blob or "set_aside" not in known[path]
    ]
    waiting = [path for path in read_json(file, list) or [] if path in eligible]
    line = [*(path for path in eligible if path not in waiting), *waiting]
    write_json(file, line[MAX_IN_A_RUN:] + line[:MAX_IN_A_RUN])
    return line[:MAX_IN_A_RUN]


def _summary(found: Mapping[str, Validator]) -> str:
    if not found:
        return "there are none. A validator is a script named scripts/validate_*.py."
    states = ["set aside" if "set_aside" in each else each["status"] for each in found.values()]
    words = {"findings": "with findings"}
    tally = (f"{states.count(state)} {words.get(state, state)}" for state in sorted(set(states)))
    return f"{count(len(found), 'script')}: {', '.join(tally)}"
