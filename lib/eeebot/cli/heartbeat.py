"""The job `heartbeat`. Unlike the others, it starts without opening the instance."""

from eeebot.base.text import printable
from eeebot.cli.reporting import instance_folder, reported
from eeebot.git import location
from eeebot.heartbeat.beat import run


def beat() -> None:
    with reported():
        for line in run(location.working_tree(instance_folder())):
            print(printable(line), flush=True)
