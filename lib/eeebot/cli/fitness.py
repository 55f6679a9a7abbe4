"""The commands `scorecard` and `hypothesize`, and the lines on fitness in `status`."""

import sys
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator

from eeebot.audit import fitness
from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.cli import make
from eeebot.fitness import hypotheses, scorecard
from eeebot.state.instance import open_instance


def show_scorecard(arguments: Namespace) -> int:
    if arguments.at is None:
        return make.run(arguments.folder, ["scorecard"])
    from eeebot.state import codec  # Slow to import, and `status` does without it.

    try:
        at = clock.now() if arguments.at == "now" else clock.parse(arguments.at.strip())
        if not 1970 < at.year < 9999:
            raise ValueError
    except (ValueError, OverflowError):
        raise EeebotError(
            f"{one_line(arguments.at, 40)!r} is not a time",
            "Write it like 2026-12-25T10:00:00Z, or as `now`.",
        ) from None
    with open_instance(arguments.folder) as instance:
        card = scorecard.as_it_was(instance, at.replace(microsecond=0))
    sys.stdout.buffer.write(codec.encode(scorecard.FILE, card))
    return 0


def hypothesize(arguments: Namespace) -> None:
    with open_instance(arguments.folder) as instance:
        idea = (arguments.title, arguments.lever, arguments.evidence, arguments.source or [])
        print(fitness.hypothesize(instance, *idea))


def lines(status: fitness.Fitness) -> Iterator[str]:
    for gap in status["missed_targets"]:
        yield f"target    {gap['problem']} ({gap['demand'] or 'for you to look into'})"
    if checkers := Counter(status["heldout"].values()):
        yield f"held-out  {', '.join(f'{n} {state}' for state, n in sorted(checkers.items()))}"
    if direction := status["direction"]:
        yield f"direction {direction['name']}: {direction['better']} {direction['lever']}"
    for each in status["hypotheses"]:
        if each["status"] == "running":
            until = clock.readable(clock.stamp(hypotheses.trial_ends(each)))
            yield f"trial     {each['title']} (measuring {each['lever']} until {until})"
    if ended := [each for each in status["hypotheses"] if "ended" in each]:
        last = max(ended, key=lambda each: each["ended"])
        yield f"verdict   {last['title']}: {last['status']}, as {last.get('reason')}"
    by_state = defaultdict(list)
    for name, feed in status["feeds"].items():
        is_telling = feed["freshness"] != "fresh" and feed["probe"] != "probe_unavailable"
        state = feed["freshness"] if is_telling or feed["probe"] == "present" else feed["probe"]
        by_state["never ran here" if state == "never_ran" else state].append(name)
    groups = (f"{state}: {', '.join(names)}" for state, names in sorted(by_state.items()))
    yield f"feeds     {'; '.join(groups)}"
    yield from (f"note      {note}" for note in status["notes"])
