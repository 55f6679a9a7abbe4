"""Feeds: what the host has measured, how fresh it is, and whether it could be read at all.

A job notes each run privately, and the state takes up what changed with its next commit. A new
feed is a line in `FEEDS`, a schema of its name with a `probe`, and a call to `note`.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar, cast

from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import read_json, read_note, write_json
from eeebot.base.text import digest, one_line
from eeebot.state.feed_records import ARTIFACTS, CHECKS, HELDOUT, LOCAL_CI, VALIDATORS
from eeebot.state.instance import Instance
from eeebot.state.records import Probe, Typed
from eeebot.state.store import BRANCH, Edit, Snapshot

T = TypeVar("T")
F = TypeVar("F", bound="Probed")
Freshness = Literal["fresh", "stale", "never_ran"]
_RENEWED_AFTER = timedelta(hours=1)


class Feed(NamedTuple):
    name: Typed[Any]
    fresh_for: timedelta
    renewed_by: str  # The Make target.
    is_of_the_host: bool = False  # Two hosts differ in it, so only its own job commits it.


FEEDS = (
    Feed(LOCAL_CI, timedelta(hours=12), "local-ci"),
    Feed(HELDOUT, timedelta(hours=24), "scorecard"),
    Feed(ARTIFACTS, timedelta(hours=24), "scorecard"),
    Feed(CHECKS, timedelta(hours=24), "scorecard"),
    Feed(VALIDATORS, timedelta(hours=18), "validators"),
    Feed(Typed("host-metrics"), timedelta(hours=18), "host-metrics", is_of_the_host=True),
    Feed(Typed("host-capabilities"), timedelta(days=3), "host-capabilities", is_of_the_host=True),
)


class Probed(TypedDict):
    probe: Probe


class Run(TypedDict):
    at: str | None  # None if its job has never run here.
    inputs: list[str]  # What was measured, such as a commit.
    record: Mapping[str, object] | None


class Age(TypedDict):
    status: Freshness
    since: str


_AGES: Typed[dict[str, dict[str, Age]]] = Typed("freshness")


class Health(TypedDict):
    probe: Probe
    freshness: Freshness
    problem: str | None


def path_of(name: str) -> str:
    return f"feeds/{name}.yaml"


def note(private: Path, name: str, record: Mapping[str, object] | None, *inputs: str) -> None:
    """Remember a run. A feed that commits its own record gives None."""
    write_json(_file(private, name), Run(at=clock.stamp(), inputs=list(inputs), record=record))


def amend(private: Path, name: str, record: Mapping[str, object], *inputs: str) -> None:
    """Remember a partial run, which makes the feed no fresher."""
    at = run["at"] if (run := last_run(private, name)) else None
    write_json(_file(private, name), Run(at=at, inputs=list(inputs), record=record))


def last_run(private: Path, name: str) -> Run | None:
    run: Run | None = read_note(_file(private, name), *Run.__annotations__)
    return run


def still_holds(private: Path, name: str, *inputs: str) -> bool:
    """Whether the last run measured these very inputs, which makes it as good as new."""
    run = last_run(private, name)
    if run is None or run["inputs"] != list(inputs):
        return False
    if run["at"] and abs(clock.now() - clock.parse(run["at"])) > _RENEWED_AFTER:
        note(private, name, run["record"], *inputs)
    return True


def renew(instance: Instance) -> None:
    """What the scorecard stage measured on main's tip holds for as long as main stands still."""
    for feed in FEEDS:
        run = last_run(instance.private, feed.name) if feed.renewed_by == "scorecard" else None
        if run and run["inputs"][:1] == [instance.tip()]:
            still_holds(instance.private, feed.name, *run["inputs"])


def read(state: Snapshot, name: Typed[T]) -> T | None:
    """A feed's record, or None. Of a malformed one, there is only its probe and its problem."""
    try:
        return state.read(Typed[T](path_of(name)))
    except EeebotError as error:
        problem = one_line(error.cause, 300)
        return cast(T, {"probe": "probe_unavailable", "problem": problem, "malformed": True})


def is_malformed(record: Mapping[str, object] | None) -> bool:
    return record is not None and "malformed" in record


def present(state: Snapshot, name: Typed[F]) -> F | None:
    """A feed's record if its contents can be relied on, and otherwise None."""
    record = read(state, name)
    return record if record and record["probe"] == "present" else None


def latest(instance: Instance, name: Typed[F]) -> F | None:
    """This host's newest record, which may not be committed yet."""
    run = last_run(instance.private, name)
    if run and run["record"]:
        return cast(F, run["record"])
    return read(instance.store.snapshot(), name)


def put(edit: Edit, name: str, record: Mapping[str, object]) -> None:
    """A malformed file stays as a person left it, and `health` names it."""
    try:
        edit.put(path_of(name), record)
    except EeebotError:
        return


def publish(private: Path, edit: Edit, now: datetime) -> None:
    """Add what this host knows to a commit, unless another host has said something later."""
    committed: dict[str, Age] = (read(edit, _AGES) or {}).get("feeds", {})
    ages, ours, stamp = dict(committed), freshness(private, now), clock.stamp(now)
    for feed in FEEDS:
        status, known = ours.get(feed.name), committed.get(feed.name)
        if status != (known and known["status"]):
            if known and status != "fresh" and _lapse(private, feed, now) < known["since"] <= stamp:
                continue
            if status:
                ages[feed.name] = Age(status=status, since=stamp)
            else:
                del ages[feed.name]
        if not feed.is_of_the_host:
            publish_record(private, edit, feed.name)
    if ages != committed:
        put(edit, _AGES, {"feeds": ages})


def publish_record(private: Path, edit: Edit, name: str) -> None:
    """Hosts find different things. Each says so once, or they would take turns for ever."""
    run = last_run(private, name)
    if not run or not run["record"]:
        return
    if not _is_shared(edit):
        put(edit, name, run["record"])
        return
    file, word = _file(private, f"{name}-said"), {"said": digest(run["record"], run["inputs"])}
    is_said = read_note(file, "said") == word
    if not is_said or not read(edit, Typed[object](name)):
        put(edit, name, run["record"])
        edit.afterwards.append(partial(write_json, file, word))


def _is_shared(state: Snapshot) -> bool:
    return any(ref.endswith(f"/{BRANCH}") for ref in state.repository.refs("refs/remotes/"))


def _lapse(private: Path, feed: Feed, now: datetime) -> str:
    """When this host's run went stale or, with none, when the host first found it had none."""
    if (run := last_run(private, feed.name)) and run["at"]:
        return clock.stamp(clock.parse(run["at"]) + feed.fresh_for)
    file = _file(private, f"{feed.name}-missed")
    if not (since := read_json(file, str)):
        write_json(file, since := clock.stamp(now))
    return str(since)


def freshness(private: Path, now: datetime) -> dict[str, Freshness]:
    """Of the feeds that have ever run on this host."""
    runs = ((feed, last_run(private, feed.name)) for feed in FEEDS)
    return {
        feed.name: "stale" if now - clock.parse(run["at"]) > feed.fresh_for else "fresh"
        for feed, run in runs
        if run and run["at"]
    }


def health(state: Snapshot) -> dict[str, Health]:
    """Each feed as the state has it."""
    ages = read(state, _AGES) or {}
    found: dict[str, Health] = {}
    for feed in FEEDS:
        record: Any = ages if is_malformed(ages) else read(state, feed.name) or {"probe": "absent"}
        known = ages.get("feeds", {}).get(feed.name)
        age = known["status"] if known else "never_ran"
        found[feed.name] = Health(
            probe=record["probe"], freshness=age, problem=record.get("problem")
        )
    return found


def health_now(instance: Instance) -> dict[str, Health]:
    """Each feed as this host knows it, which may be ahead of the state."""
    state, ages = instance.store.snapshot(), freshness(instance.private, clock.now())
    found = health(state)
    for name in (feed.name for feed in FEEDS):
        each = found[name]
        each["freshness"] = ages.get(name, "never_ran")
        is_sound = not any(is_malformed(read(state, file)) for file in (name, _AGES))
        if is_sound and (record := latest(instance, name)):
            each.update({"probe": record["probe"], "problem": record.get("problem")})
    return found


def changes(before: Mapping[str, Health], after: Mapping[str, Health]) -> Iterator[str]:
    """Trouble, and the end of it. A feed's first reading is no news."""
    for name, now in after.items():
        probes = (before[name]["probe"], now["probe"])
        ages = (before[name]["freshness"], now["freshness"])
        if probes[0] != probes[1] and ("probe_unavailable" in probes or probes[1] == "absent"):
            yield f"{name} is {now['probe']}"
        elif ages[0] != ages[1] and "stale" in ages:
            yield f"{name} is {now['freshness']}"


def _file(private: Path, name: str) -> Path:
    return private / "feeds" / f"{name}.json"
