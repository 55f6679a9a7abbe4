"""The job `host-capabilities`."""

from eeebot.fitness import capabilities, stocktake
from eeebot.state import feeds
from eeebot.state.instance import Instance


def run(instance: Instance) -> str:
    found = capabilities.measure(instance)
    line = f"unknown, as {found['problem']}" if "problem" in found else capabilities.in_words(found)
    feeds.note(instance.private, capabilities.NAME, found)
    stocktake.commit(instance, capabilities.NAME, line.partition(";")[0])
    return line
