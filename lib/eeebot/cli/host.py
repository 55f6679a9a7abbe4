"""The commands `install`, `crontab`, `kubernetes`, `run`, `deploy`, `rollback` and `doctor`."""

import json
import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME
from eeebot.base.text import count, printable
from eeebot.git import location
from eeebot.githooks.hook_files import HookFiles
from eeebot.host import ambient, env_file, schedule, surroundings, systemd, users
from eeebot.host import crontab as cron
from eeebot.host import deploy as deploying
from eeebot.host import installation as installations
from eeebot.host.doctor import examine
from eeebot.host.installation import Installation
from eeebot.state.instance import open_instance

_STATUS = {"ok": 0, "skipped": 0, "warning": 1, "failure": 2}


def install(arguments: Namespace) -> None:
    root = arguments.root.resolve()
    if arguments.remove:
        _remove(arguments.folder, arguments.name, root)
        return
    kind: installations.Kind = "system" if arguments.system else "user"
    new = installations.plan(arguments.folder, kind, arguments.name, arguments.without, root)
    user = users.require_sound_for_system(new.instance) if arguments.system else None
    if not user and new.instance.stat().st_uid != os.geteuid():
        raise EeebotError(f"{new.instance} is not yours", "Run this as its owner, or use --system.")
    systemd.require_running(new)
    os.umask(0o022)
    is_new = env_file.ensure(new.env_file, ambient.to_carry(kind))
    systemd.install(new, user)
    _say(f"{count(len(new.jobs()), 'job')} scheduled as {new.name}, in {new.units}.")
    _say(f"{'Put' if is_new else 'Keep'} its gateway, keys and channels in {new.env_file}.")
    for line in _about_the_environment(new, is_new):
        _say(line)
    if user and str(new.instance).startswith(("/tmp/", "/var/tmp/")):
        _say("A system unit has a /tmp of its own, and will not find the instance there.")
    if not user:
        _say("To keep the timers running after you log out: loginctl enable-linger")
    _say(f"Then check it: {'sudo ' * bool(user)}eeebot -C {shlex.quote(str(new.instance))} doctor")
    users.leave_root(new.instance)
    with open_instance(new.instance) as instance:
        hooks = HookFiles(instance.root)
        if hooks.is_wanted() and not hooks.missing():  # They may name a release that will go.
            hooks.install(instance.main)


def _remove(folder: Path, name: str | None, root: Path) -> None:
    """By name, an instance's schedule can go after its folder has."""
    if name:
        old = next((each for each in installations.every(root) if each.name == name), None)
    else:
        old = installations.of(location.working_tree(folder), root)
    if not old:
        _say("It has no schedule.")
    elif old.kind == "cron":
        old.forget()
        _say(f"Take the lines under `# eeebot {old.name}` out with `crontab -e`.")
    else:
        systemd.remove(old)
        _say(f"The schedule of {old.name} is removed. Its keys are still in {old.env_file}.")


def crontab(arguments: Namespace) -> None:
    new = installations.plan(arguments.folder, "cron", arguments.name, arguments.without)
    if is_new := env_file.ensure(new.env_file, ambient.to_carry("cron")):
        print(f"Put the gateway, keys and channels in {new.env_file}.", file=sys.stderr)
    for line in _about_the_environment(new, is_new):
        print(printable(line), file=sys.stderr)
    new.remember()
    print("\n".join(cron.lines(new)))


def _about_the_environment(installation: Installation, is_new: bool) -> Iterator[str]:
    if is_new and (carried := ambient.to_carry(installation.kind)):
        yield f"It has {', '.join(carried)} from this shell."
    yield from (f"Note: {gap.text}. {gap.remedy}" for gap in surroundings.gaps(installation))


def kubernetes(arguments: Namespace) -> None:
    import yaml

    from eeebot.host.kubernetes import Cluster, manifests

    cluster = Cluster(arguments.image, arguments.without, arguments.memory, arguments.storage)
    unshared = json.loads(json.dumps(manifests(arguments.repositories, cluster)))  # No anchors.
    print(yaml.safe_dump_all(unshared, sort_keys=False, width=200), end="")


def run(arguments: Namespace) -> NoReturn:
    schedule.require_known([arguments.job])
    job = next(each for each in schedule.jobs() if each.name == arguments.job)
    root = location.working_tree(arguments.folder)
    variables = {"INSTANCE": str(root), "EEEBOT_GIT_DIR": str(location.git_dir(root))}
    limit = [f"{schedule.in_minutes(job.timeout)}m"] if job.timeout else []
    command = ["/bin/sh", str(HOME / "host/watch"), "cron", job.name, *limit]
    os.execve(command[0], command, os.environ | variables | {"EEEBOT_RUNTIME": sys.executable})


def deploy(arguments: Namespace) -> None:
    if not arguments.source and not (HOME / ".git").exists():
        raise EeebotError("no source is named", "Name a Git checkout of eeebot.")
    deploying.deploy(arguments.source or HOME, arguments.root.resolve(), arguments.python, _say)


def rollback(arguments: Namespace) -> None:
    deploying.rollback(arguments.root.resolve(), _say)


def doctor(arguments: Namespace) -> int:
    root = location.working_tree(arguments.folder)
    installation = installations.of(root, arguments.root.resolve())
    findings = []
    for check, note in examine(root, installation, arguments.offline, arguments.send):
        findings.append({"check": check, **note._asdict()})
        if not arguments.json:
            remedy = f"\n{'':<22}{note.remedy}" if note.remedy else ""
            _say(f"{note.level:<9}{check:<13}{note.text}{remedy}")
    if arguments.json:
        print(json.dumps(findings, indent=2))
    return max(_STATUS[finding["level"]] for finding in findings)


def _say(line: str) -> None:
    print(printable(line), flush=True)
