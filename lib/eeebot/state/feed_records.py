"""The shapes of the feeds that several modules read, and their names."""

from typing import Literal, NotRequired, TypedDict

from eeebot.state.records import Probe, Typed


class Defect(TypedDict):
    test: str
    status: str
    cases: int
    seen_at: str
    passed_at: NotRequired[str]
    fingerprint: str
    evidence: str
    same_cause_as: NotRequired[str]
    others: NotRequired[str]


class LocalCiFeed(TypedDict):
    probe: Probe
    problem: NotRequired[str]
    defects: list[Defect]
    more_defects: NotRequired[int]
    environment: NotRequired[list[str]]
    flaky: NotRequired[list[str]]
    selection_misses: NotRequired[int]


class Result(TypedDict):
    status: Literal["passed", "failed", "flaky", "probe_unavailable"]
    version: str
    artifact: NotRequired[str]
    since: NotRequired[str]
    passed_at: NotRequired[str]
    mended_by: NotRequired[str]
    fingerprint: NotRequired[str]
    evidence: NotRequired[str]


class HeldoutFeed(TypedDict):
    probe: Probe
    problem: NotRequired[str]
    checkers: dict[str, Result]


Status = Literal["clean", "findings", "crashed"]


class Validator(TypedDict):
    status: Status
    blob: str
    since: NotRequired[str]
    fingerprint: NotRequired[str]
    evidence: NotRequired[str]
    crashes: NotRequired[int]
    was_clean: NotRequired[bool]
    set_aside: NotRequired[str]
    caught: NotRequired[bool]


class ValidatorsFeed(TypedDict):
    probe: Probe
    problem: NotRequired[str]
    validators: dict[str, Validator]


class Artifact(TypedDict):
    made_by: str
    demand: str
    blob: str
    tests: NotRequired[list[str]]
    used: NotRequired[str]
    kept: NotRequired[str]
    idle_since: NotRequired[str]


class ArtifactsFeed(TypedDict):
    probe: Probe
    artifacts: dict[str, Artifact]


class ChecksFeed(TypedDict):
    probe: Probe
    problem: NotRequired[str]
    sources: int
    broken: dict[str, str]
    lapsed: list[str]


LOCAL_CI: Typed[LocalCiFeed] = Typed("local-ci")
HELDOUT: Typed[HeldoutFeed] = Typed("heldout")
VALIDATORS: Typed[ValidatorsFeed] = Typed("validators")
ARTIFACTS: Typed[ArtifactsFeed] = Typed("artifacts")
CHECKS: Typed[ChecksFeed] = Typed("checks")
