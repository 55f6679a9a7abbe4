"""Demand from a forge: the labelled issues, as the last poll stored them in the state."""

from eeebot.base.text import digest, one_line
from eeebot.state import standings
from eeebot.state.instance import Instance
from eeebot.state.records import Demand, IssueRecord, Typed
from eeebot.state.store import Snapshot

FOLDER: Typed[IssueRecord] = Typed("issues")
_BUG_REPORT = "If this reports a bug, first write a test that shows it, and then make it pass."


def path_of(number: int) -> Typed[IssueRecord]:
    return Typed(f"{FOLDER}/{number}.yaml")


def stored(state: Snapshot) -> dict[int, IssueRecord]:
    """By number, oldest first."""
    return dict(sorted((each["number"], each) for each in state.read_folder(FOLDER)))


def gather(instance: Instance) -> list[Demand]:
    if "forge" not in instance.settings():
        return []
    state = instance.store.snapshot()
    recorded = standings.read(state)
    found = [as_demand(issue) for issue in stored(state).values() if _is_trusted(issue)]
    for demand in found:
        # A comment that came while its work was in review does not make a done issue new.
        if (standing := recorded.get(demand["id"])) and standing["status"] == "done":
            demand["fingerprint"] = standing["fingerprint"]
    return found


def held(instance: Instance) -> list[str]:
    """A line for each issue that waits to be labelled again."""
    found = stored(instance.store.snapshot()).values() if "forge" in instance.settings() else ()
    return [f"{i['url']} waits to be labelled again: {i['held']}" for i in found if "held" in i]


def _is_trusted(issue: IssueRecord) -> bool:
    return "held" not in issue and "title" in issue and "text" in issue


def as_demand(issue: IssueRecord) -> Demand:
    """Its text is only ever evidence: it gives no check, and no leave to change tests."""
    evidence = "\n\n".join(filter(None, [issue["title"], issue["text"], _BUG_REPORT]))
    return Demand(
        id=issue["demand"],
        kind="priority",
        title=one_line(issue["title"], 100),
        source=path_of(issue["number"]),
        evidence=evidence,
        fingerprint=digest(issue["vouched"], issue["title"], issue["text"]),
        issue=issue["number"],
        url=issue["url"],
    )
