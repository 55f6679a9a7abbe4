"""The command `review`."""

import json
import shlex
from argparse import Namespace

from eeebot.base.errors import EeebotError
from eeebot.landing import reviews, revisions
from eeebot.landing.pull_request import pull_request
from eeebot.state.history import History
from eeebot.state.instance import Instance, open_instance
from eeebot.state.records import Cycle


def show(arguments: Namespace) -> None:
    if arguments.revise is not None:
        _revise(arguments)
        return
    with open_instance(arguments.folder) as instance:
        cycle = _wanted(instance, arguments.cycle)
        request = pull_request(cycle, instance.main, instance.settings())
    if arguments.part == "json":
        print(json.dumps(request, indent=2))
    elif arguments.part == "gh":
        options = (f"--{k} {shlex.quote(str(v))}" for k, v in request.items() if k != "cycle")
        print("gh pr create", *options)
    else:
        parts = {"title": request["title"], "body": request["body"].rstrip()}
        print(parts.get(arguments.part) or "\n\n".join(parts.values()))


def _revise(arguments: Namespace) -> None:
    from eeebot.cli.controls import caught_up  # Slow to import.
    from eeebot.landing import decisions

    with caught_up(arguments.folder) as instance:
        list(decisions.notice(instance))
        cycle = _wanted(instance, arguments.cycle)
        print(revisions.ask_as_operator(instance, cycle, arguments.revise))


def _wanted(instance: Instance, name: str | None) -> Cycle:
    if name is None:
        if waiting := reviews.waiting(instance):
            return waiting[-1]
        raise EeebotError(
            "no cycle waits for review",
            "Cycles do with `integrate: {mode: review}` in eeebot.yaml.",
        )
    cycle = History(instance).find(name)
    if not reviews.is_whole(cycle):
        raise EeebotError(
            f"{cycle['id']} was never put up for review", "`eeebot status` lists what waits."
        )
    return cycle
