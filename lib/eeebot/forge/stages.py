"""What the stages of a cycle ask of the forge. Without one, none of it does or loads anything."""

from contextlib import suppress

from eeebot.base.errors import EeebotError
from eeebot.forge import connection
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle, Demand


class UnconfirmedError(Exception):
    """The forge cannot say whether an issue is still wanted."""


def poll(instance: Instance) -> list[str]:
    """Fetch first. Returns the lines to print."""
    if "forge" not in instance.settings():
        return []
    from eeebot.forge.polling import Poll

    return Poll(instance).run()


def how_to_ask(instance: Instance) -> str:
    """A sentence for the end of an idle cycle's line."""
    settings = instance.settings().get("forge")
    return f" An issue with the label {settings['label']} is work too." if settings else ""


def announce(instance: Instance, cycle: Cycle) -> list[str]:
    """Once a cycle is on record, the forge hears of it without waiting for the next."""
    demand = cycle["demand"]
    is_news = "review" in cycle or "issue" in demand or "revises" in demand
    if not is_news or "forge" not in instance.settings():
        return []
    with suppress(EeebotError):  # The next cycle says why, and makes up for it.
        if instance.remote and instance.remote.fetch():
            return poll(instance)
    return []


def is_wanted(instance: Instance, demand: Demand) -> bool:
    """False if its issue was closed or lost its label."""
    if not _has_issue(instance, demand):
        return True
    try:
        forge = connection.connect(instance)
        issue = forge.issue(demand["issue"])
    except EeebotError as error:
        connection.note(instance, error)
        raise UnconfirmedError(error.cause) from None
    if issue and issue.is_work(instance.settings()["forge"]["label"]):
        return True
    forge.expect_changes()  # Or the next cycle might do the same work again.
    return False


def is_unconfirmed(instance: Instance, demand: Demand) -> bool:
    """Whether work that is parked would only be parked again."""
    try:
        is_wanted(instance, demand)
    except UnconfirmedError:
        return True
    return False


def _has_issue(instance: Instance, demand: Demand) -> bool:
    return "issue" in demand and "reverts" not in demand and "forge" in instance.settings()
