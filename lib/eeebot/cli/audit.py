"""The commands `log`, `show`, `why` and `report`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from itertools import islice

from eeebot.audit import logbook
from eeebot.audit import why as tracing
from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line, printable
from eeebot.cli import audit_text
from eeebot.state.instance import open_instance

DEFAULT_ENTRIES = 20


def log(arguments: Namespace) -> None:
    since = None if arguments.since is None else clock.start_of(arguments.since)
    # A period or a program asks for all there is.
    most = _most(arguments, None if since or arguments.json else DEFAULT_ENTRIES)
    with open_instance(arguments.folder) as instance:
        found = logbook.log(instance, since)
        wanted = (e for e in found if arguments.outcome in (None, e.get("outcome")))
        entries = list(islice(wanted, most))
        has_more = next(wanted, None) is not None
    _print(arguments, entries, audit_text.log(entries, has_more))


def show(arguments: Namespace) -> None:
    with open_instance(arguments.folder) as instance:
        entry = logbook.show(instance, arguments.cycle)
    if arguments.diff and not arguments.json:
        _print_patch(entry)
    else:
        _print(arguments, entry, audit_text.show(entry))


def _print_patch(entry: logbook.Entry) -> None:
    if entry["diff"] is None:
        raise EeebotError(
            f"the commits of {entry['id']} are not in this clone",
            "Run this on the host that made it.",
        )
    if not entry["diff"]:
        raise EeebotError(f"{entry['id']} kept no change", "Without --diff, `show` says why.")
    # Only a terminal needs protecting. `git apply` needs every character.
    sys.stdout.write(printable(entry["diff"]) if sys.stdout.isatty() else entry["diff"])


def why(arguments: Namespace) -> None:
    most = _most(arguments, None if arguments.json else DEFAULT_ENTRIES)
    with open_instance(arguments.folder) as instance:
        path = tracing.path_in(instance, arguments.folder, arguments.path)
        found = tracing.why(instance, path)
        reasons = list(islice(found, most))
        has_more = next(found, None) is not None
        if not reasons:
            raise EeebotError(
                f"{one_line(path)} has never been on {instance.main}",
                "Check the path. For work that has not landed, see `eeebot log`.",
            )
    _print(arguments, {"path": path, "changes": reasons}, audit_text.why(path, reasons, has_more))


def report(arguments: Namespace) -> None:
    from eeebot.audit import report as reporting  # It alone needs the demand and the feeds.

    start = clock.start_of(arguments.since)
    with open_instance(arguments.folder) as instance:
        found = reporting.report(instance, start)
    _print(arguments, found, audit_text.report(found))


def _most(arguments: Namespace, default: int | None) -> int | None:
    most: int | None = arguments.most
    if most is not None and not 0 < most < 10**9:
        raise EeebotError(f"-n {most} is out of range", "Give a number from 1 up.")
    return most or default


def _print(arguments: Namespace, value: object, lines: Iterable[str]) -> None:
    print(json.dumps(value, indent=2) if arguments.json else printable("\n".join(lines)))
