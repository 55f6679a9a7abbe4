"""The schedule as a crontab."""

from collections.abc import Iterator
from datetime import timedelta

from eeebot.host import env_file
from eeebot.host.installation import Installation
from eeebot.host.schedule import Job, in_minutes


def lines(installation: Installation) -> Iterator[str]:
    """cron's variables hold for the lines below them, so each instance's block stands alone."""
    yield f"# eeebot {installation.name}"
    variables = installation.variables() | {"EEEBOT_ENV_FILE": str(installation.env_file)}
    if path := env_file.read(installation.env_file).get("PATH"):
        variables["PATH"] = path  # `watch` needs its own programs before it reads that file.
    yield from (f"{name}={value}" for name, value in variables.items())
    jobs = installation.jobs()
    for job in jobs:
        chain = [job, *(other for other in jobs if job.name in other.follows)]
        command = "; ".join(_command(each, installation.name) for each in chain)
        yield f"# {job.name}: {job.cadence}"
        if job.after_boot:
            yield f"@reboot sleep {job.after_boot.seconds}; {command}"
        yield f"{times(job, job.period) if job.period else '@reboot'} {command}"


def _command(job: Job, instance: str) -> str:
    limit = f" {in_minutes(job.timeout)}m" if job.timeout else ""
    watch = f'/bin/sh "$EEEBOT_HOME/host/watch" cron {job.name}{limit}'
    return f"{watch} 2>&1 | logger -t eeebot-{job.name}@{instance}"


def times(job: Job, period: timedelta) -> str:
    """A job that counts from boot counts from midnight here, which keeps the jobs apart."""
    start = job.after_boot if job.first_at is None else job.first_at
    hour, minute = divmod(in_minutes(start or timedelta()), 60)
    hours, minutes = divmod(in_minutes(period), 60)
    if minutes:
        return f"{minute}-59/{minutes} * * * *"
    return f"{minute} {hour if hours == 24 else f'{hour}-23/{hours}'} * * *"
