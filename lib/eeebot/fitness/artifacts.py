"""The feed `artifacts`: the scripts and modules that the loop made, and what uses each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from eeebot.base import clock
from eeebot.base.paths import is_within
from eeebot.base.text import digest
from eeebot.git.repository import Entry, Repository
from eeebot.runners import table
from eeebot.runners.table import belongs_to_tests
from eeebot.settings.instance import PRIORITIES_FILE, id_of
from eeebot.state import feeds
from eeebot.state.feed_records import ARTIFACTS, HELDOUT, VALIDATORS, Artifact, ArtifactsFeed
from eeebot.state.instance import Instance
from eeebot.state.records import Cycle

NAME = ARTIFACTS
_NO_USERS = (PRIORITIES_FILE, ".eeebot")  # They name what is wanted or done, not what is used.


class Users(NamedTuple):
    importers: list[str]
    namers: list[str]  # The importers too.


def latest(instance: Instance) -> dict[str, Artifact]:
    feed = feeds.latest(instance, NAME)
    return feed.get("artifacts", {}) if feed else {}


def refresh(instance: Instance, history: Sequence[Cycle]) -> None:
    """`history` is the recent cycles, oldest first."""
    tip = instance.tip()
    if feeds.is_malformed(feeds.latest(instance, NAME)):
        return  # Starting afresh would forget what the loop made.
    scripts, heldout = feeds.latest(instance, VALIDATORS), feeds.latest(instance, HELDOUT)
    validators = scripts.get("validators", {}) if scripts else {}
    checkers = heldout.get("checkers", {}) if heldout else {}
    checked = sorted(each["artifact"] for each in checkers.values() if "artifact" in each)
    active = [c for c in history if "merge" in c or "ran" in c.get("effect", {})]
    inputs = (tip, digest([c["id"] for c in active], validators, checked))
    if feeds.still_holds(instance.private, NAME, *inputs):
        return
    ledger = _ledger(instance.repository, tip, latest(instance), active)
    if ledger:
        files = instance.repository.files(tip)
        users = _users(instance, files, ledger)
        running = [path for path, each in validators.items() if "set_aside" not in each]
        used = dict(_direct_uses(ledger, users, instance.settings(tip)["surface"], running))
        used |= {p: "caught a fault as a validator" for p, v in validators.items() if "caught" in v}
        used = _spread(used, {path: each.importers for path, each in users.items()}, "imported")
        asked = set(map(id_of, instance.priorities()))
        kept = dict(_reasons_to_keep(ledger, users, files, asked))
        kept |= dict.fromkeys(running, "runs as a validator")
        kept |= dict.fromkeys(checked, "has a held-out checker")
        kept = _spread(kept | used, {path: each.namers for path, each in users.items()}, "named")
        ledger = {
            path: _with_use(each, used.get(path), kept.get(path)) for path, each in ledger.items()
        }
    feed = ArtifactsFeed(probe="present" if ledger else "present_uninitialized", artifacts=ledger)
    feeds.note(instance.private, NAME, feed, *inputs)


def _ledger(
    repository: Repository, tip: str, earlier: Mapping[str, Artifact], history: Sequence[Cycle]
) -> dict[str, Artifact]:
    ledger = {path: artifact.copy() for path, artifact in earlier.items()}
    for cycle in history:
        effect, finished = cycle.get("effect", {}), cycle["finished"]
        has_landed = {"merge", "gate", "executor"} <= cycle.keys()
        changed = cycle["executor"].get("files", []) if has_landed else []
        made = effect.get("made", [])
        for path in (path for path in changed if path in made or path in ledger):
            if not (entry := repository.entry(cycle["gate"]["tree"], path)):
                continue
            is_code = (table.of_file(path) or path.endswith(".sh")) and not belongs_to_tests(path)
            if path in made and is_code and path not in ledger:
                ledger[path] = Artifact(
                    made_by=cycle["id"], demand=cycle["demand"]["id"], blob="", idle_since=finished
                )
            if artifact := ledger.get(path):
                artifact["blob"] = entry.id
                if tests := {*artifact.get("tests", []), *filter(belongs_to_tests, made)}:
                    artifact["tests"] = sorted(tests)
        for path in ledger.keys() & {*effect.get("ran", []), *changed}:
            if "idle_since" in ledger[path]:
                ledger[path]["idle_since"] = max(ledger[path]["idle_since"], finished)
    return {path: artifact for path, artifact in ledger.items() if repository.entry(tip, path)}


def _users(
    instance: Instance, files: Mapping[str, Entry], ledger: Collection[str]
) -> dict[str, Users]:
    called: defaultdict[str, list[str]] = defaultdict(list)
    for path in ledger:
        for name in table.names_of(path):
            called[name].append(path)
    users = {path: Users([], []) for path in ledger}
    for user, entry in files.items():
        if entry.is_file and not is_within(user, _NO_USERS) and user.isprintable():
            read = partial(_mentions, instance.repository, user, entry.id)
            found = instance.cache.remember(f"mentions in {user}", entry.id, read)
            for names, field in ((found["imports"], 0), (found["names"], 1)):
                for path in {p for name in names for p in called.get(name, ())} - {user}:
                    users[path][field].append(user)
    return users


def _mentions(repository: Repository, path: str, blob: str) -> table.Mentions:
    return table.mentions(path, repository.read(blob))


def _direct_uses(
    ledger: Collection[str],
    users: Mapping[str, Users],
    surface: Sequence[str],
    validators: Collection[str],
) -> Iterator[tuple[str, str]]:
    """The loop can write a name anywhere in the surface, so there only an import counts."""
    for path, (importers, namers) in users.items():
        uses = [
            f"imported by {u}" for u in importers if u not in ledger and not belongs_to_tests(u)
        ]
        uses += [f"run by {u}" for u in namers if u in validators and u not in ledger]
        outside = (u for u in namers if not is_within(u, surface) and not belongs_to_tests(u))
        uses += [f"named by {user}" for user in outside]
        yield from ((path, use) for use in uses[:1])


def _reasons_to_keep(
    ledger: Mapping[str, Artifact],
    users: Mapping[str, Users],
    files: Mapping[str, Entry],
    asked: Collection[str],
) -> Iterator[tuple[str, str]]:
    """Signs of a use that cannot be seen from here. They earn no credit, but they stop decay."""
    for path, artifact in ledger.items():
        others = [u for u in users[path].namers if u not in (*ledger, *artifact.get("tests", []))]
        if files[path].id != artifact["blob"]:
            yield path, "edited by a person"
        elif artifact["demand"] in asked:
            yield path, f"asked for in {PRIORITIES_FILE}"
        elif others:
            yield path, f"named by {others[0]}"


def _spread(reasons: dict[str, str], users: Mapping[str, list[str]], verb: str) -> dict[str, str]:
    """What a living artifact needs lives too. Artifacts that only need each other do not."""
    while more := {
        path: f"{verb} by {user}"
        for path in users.keys() - reasons.keys()
        for user in users[path]
        if user in reasons and user in users
    }:
        reasons = reasons | more
    return reasons


def _with_use(artifact: Artifact, used: str | None, kept: str | None) -> Artifact:
    artifact.pop("used", None)
    artifact.pop("kept", None)
    idle_since = artifact.pop("idle_since", clock.stamp())
    if used:
        return artifact | {"used": used}
    return artifact | {"kept": kept} if kept else artifact | {"idle_since": idle_since}
