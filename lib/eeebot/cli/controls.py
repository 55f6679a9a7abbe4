"""The commands `ask`, `retry`, `pause`, `resume`, `revert`, `promote`, `approve` and `reject`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.text import printable
from eeebot.cli import make
from eeebot.demand import ask as asking
from eeebot.demand import controls, questions
from eeebot.landing import decisions, reverts, sync
from eeebot.selfpatch import promoting
from eeebot.settings.instance import Priority
from eeebot.state.instance import Instance, open_instance


def ask(arguments: Namespace) -> None:
    priority = Priority(text=asking.text_from(arguments.text, arguments.file))
    if arguments.check is not None:
        priority["check"] = arguments.check
    if arguments.may_change_tests:
        priority["may_change_tests"] = arguments.may_change_tests
    if arguments.harness_file:
        priority["harness_files"] = arguments.harness_file
    with caught_up(arguments.folder) as instance:
        print(asking.ask(instance, priority, arguments.first))
        if instance.remote:
            print(printable(sync.share_ask(instance, instance.remote)))


def retry(arguments: Namespace) -> None:
    with caught_up(arguments.folder) as instance:
        print(controls.retry(instance, arguments.demand))


def answer(arguments: Namespace) -> None:
    with caught_up(arguments.folder) as instance:
        print(questions.answer(instance, arguments.demand, arguments.text))


def pause(arguments: Namespace) -> None:
    with caught_up(arguments.folder) as instance:
        print(controls.pause(instance, arguments.reason))


def resume(arguments: Namespace) -> None:
    with caught_up(arguments.folder) as instance:
        print(controls.resume(instance))


def revert(arguments: Namespace) -> int:
    with open_instance(arguments.folder) as instance:
        name = reverts.open_for_operator(instance, arguments.cycle, arguments.reason)
    if status := make.run(arguments.folder, ["cycle"]):
        return status
    with open_instance(arguments.folder) as instance:
        if advice := reverts.advice_after(instance, name):
            print(advice)
    return 0


def promote(arguments: Namespace) -> None:
    with caught_up(arguments.folder) as instance:
        print(promoting.promote(instance, arguments.cycle))


def approve(arguments: Namespace) -> None:
    from eeebot.landing import approval  # It alone needs the hooks.

    with open_instance(arguments.folder) as instance:
        print(printable(approval.approve(instance, arguments.cycle)))


def reject(arguments: Namespace) -> int:
    with caught_up(arguments.folder) as instance:
        asked = (instance, arguments.cycle, arguments.reason)
        if said := promoting.reject(*asked) or decisions.reject(*asked):
            print(said)
            return 0
    return make.run(arguments.folder, ["gate", "integrate", "scorecard"])


@contextmanager
def caught_up(folder: Path) -> Iterator[Instance]:
    """The instance, with what the remote knows. No trouble there keeps a control from working."""
    with open_instance(folder) as instance:
        try:
            sync.catch_up(instance)
        except EeebotError as error:
            print(f"eeebot: {printable(str(error))}", file=sys.stderr)
        yield instance
