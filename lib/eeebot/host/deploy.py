"""Deploy and rollback. A release is tried before the switch, and on every instance after it."""

import fcntl
import json
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.base.files import make_folder, remove_tree
from eeebot.git import location
from eeebot.host import installation as installations
from eeebot.host.installation import Installation
from eeebot.host.releases import Releases, UnhealthyError, build, call, eeebot_of, python_of
from eeebot.settings import host

Say = Callable[[str], None]


def deploy(source: Path, root: Path, python: str, say: Say) -> None:
    releases = Releases(root)
    with _alone(releases):
        old = releases.linked("current")
        if not (new := releases.unpack(source)):
            say(f"That commit is live already, as {releases.link.resolve().name}.")
            return
        try:
            say(f"Building {new.name}.")
            build(new, python)
            say("Trying it on a scratch instance.")
            _try_alone(new)
            _switch(releases, _served(releases, root), old, new, say)
        except UnhealthyError as error:
            state = f"{old.name} is live" if old else "Nothing is deployed"
            raise EeebotError(f"{new.name} is broken: {error}", f"{state}.") from None
        finally:
            if releases.linked("current") != new:
                remove_tree(new)
        releases.prune()
    say(f"{new.name} is live, at {releases.link}.")


def rollback(root: Path, say: Say) -> None:
    """No check stands in its way, and it runs no code of the release that it leaves."""
    releases = Releases(root)
    if not (earlier := releases.linked("previous")):
        raise EeebotError(f"{releases.folder} has no earlier release", "Deploy an earlier commit.")
    with _alone(releases), _between_cycles(served := _served(releases, root), say):
        left = releases.linked("current")
        _go_back(releases, served, earlier, say)
        releases.point("previous", left)
    say(f"{earlier.name} is live again.")


def _served(releases: Releases, root: Path) -> list[Installation]:
    found = installations.every(root)
    return [each for each in found if each.harness == releases.link and each.instance.is_dir()]


def _try_alone(release: Path) -> None:
    call("importing it", [python_of(release), "-P", "-m", "eeebot.cli.selftest"])
    settings = {"EEEBOT_SANDBOX": host.variable("EEEBOT_SANDBOX")}
    with tempfile.TemporaryDirectory() as folder:
        call("`init`", [*eeebot_of(release), "init", folder], settings=settings)
        for job in ("cycle", "heartbeat"):
            call(f"`{job}`", [*eeebot_of(release), "-C", folder, job], settings=settings)


def _switch(
    releases: Releases, served: Sequence[Installation], old: Path | None, new: Path, say: Say
) -> None:
    with _between_cycles(served, say):
        failed_before: dict[str, dict[str, str]] = {}
        for each in served:
            with suppress(UnhealthyError):  # This deploy may be the repair.
                failed_before[each.name] = _failures(old, each) if old else {}
        before_old = releases.linked("previous")
        try:
            releases.point("previous", old)  # First, so that `rollback` works after a power cut.
            releases.point("current", new)
            say("Switched.")
            for each in served:
                _install(new, each)
                failures = _failures(new, each)
                # If the old `doctor` crashed, no check is known to have passed.
                excused = failed_before.get(each.name, failures)
                for check, text in failures.items():
                    if check not in excused:
                        raise UnhealthyError(f"on {each.name}, {text}")
                say(f"{each.name} has no new failure.")
        except BaseException:
            _go_back(releases, served, old, say)
            releases.point("previous", before_old)
            say("Rolled back.")
            raise


def _go_back(
    releases: Releases, served: Sequence[Installation], release: Path | None, say: Say
) -> None:
    releases.point("current", release)
    if release is None:
        return
    for each in served:
        try:
            _install(release, each)
        except UnhealthyError as error:
            say(f"The units of {each.name} are not put back, as {error}")


def _install(release: Path, installation: Installation) -> None:
    """The units and the hooks come from the release, so they move with it."""
    if installation.kind == "cron":
        return
    options = [f"--without={job}" for job in installation.without]
    options += ["--system"] if installation.kind == "system" else []
    call(f"installing {installation.name}", [*_command(release, installation, "install"), *options])


def _failures(release: Path, installation: Installation) -> dict[str, str]:
    command = [*_command(release, installation, "doctor"), "--offline", "--json"]
    try:
        findings = json.loads(call(f"`doctor` on {installation.name}", command, (0, 1, 2)))
    except ValueError:
        raise UnhealthyError(f"`doctor` crashed on {installation.name}") from None
    return {each["check"]: each["text"] for each in findings if each["level"] == "failure"}


def _command(release: Path, installation: Installation, verb: str) -> list[str | Path]:
    return [*eeebot_of(release), "-C", installation.instance, verb, f"--root={installation.root}"]


@contextmanager
def _alone(releases: Releases) -> Iterator[None]:
    os.umask(0o022)  # Everyone may read a release, and only its owner write to it.
    for ending in (signal.SIGTERM, signal.SIGHUP):  # A lost terminal must still roll back.
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        make_folder(releases.folder)
        lock = os.open(releases.folder / "lock", os.O_WRONLY | os.O_CREAT, 0o600)
    except PermissionError:
        raise EeebotError(f"{releases.folder} cannot be written", "Run this as root.") from None
    with open(lock, "wb"):
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise EeebotError("another deploy is running", "Wait for it to end.") from None
        yield


@contextmanager
def _between_cycles(served: Sequence[Installation], say: Say) -> Iterator[None]:
    """Hold each cycle lock. Root must not create one, which the loop's user could not then open."""
    with ExitStack() as held:
        for each in served:
            file = location.private_folder(each.instance) / "locks" / "cycle"
            if not file.is_file():
                continue
            lock = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            held.callback(os.close, lock)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"Waiting for the cycle of {each.name} to end.")
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield
