"""The commands `asks` and `drop`, and the job `survey`."""

import json
import sys
from argparse import Namespace

from eeebot.base.text import one_line, printable
from eeebot.cli.controls import caught_up
from eeebot.demand import backlog
from eeebot.landing import sync
from eeebot.state.instance import Instance, open_instance


def asks(arguments: Namespace) -> None:
    with open_instance(arguments.folder) as instance:
        found = backlog.asks(instance)
    lines = [f"{each['id']}  {each['status']:<8}{one_line(each['text'], 120)}" for each in found]
    text = "\n".join(lines) or 'No priorities. Add one with `eeebot ask "…"`.'
    print(json.dumps(found, indent=2) if arguments.json else text)


def drop(arguments: Namespace) -> None:
    with caught_up(arguments.folder) as instance:
        tip = instance.tip()
        print(printable(backlog.drop(instance, arguments.demand)))
        if instance.remote and instance.tip() != tip:
            print(printable(sync.share_ask(instance, instance.remote)))


def survey(instance: Instance) -> str:
    """A source that fails is an error, but only once the others have had their say."""
    from eeebot.survey import job  # Slow to import.

    text, errors = job.run(instance)
    if not errors:
        return text
    print(f"{job.NAME:<9} {printable(text)}", flush=True)
    for error in errors[:-1]:
        print(f"eeebot: {printable(str(error))}", file=sys.stderr)
    raise errors[-1]
