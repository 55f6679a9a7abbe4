"""The shapes of the records. `schemas/` describes every field."""

from typing import Generic, Literal, NotRequired, TypedDict, TypeVar

from eeebot.llm.calls import ModelCall

T = TypeVar("T")
Kind = Literal["priority", "defect", "goal-gap", "hypothesis", "decay"]
Probe = Literal["present", "absent", "present_uninitialized", "probe_unavailable"]
Outcome = Literal[
    "integrated",
    "blocked",
    "duplicate",
    "declined",
    "no_change",
    "in_review",
    "revised",
    "candidate",
    "rejected",
    "reverted",
    "unavailable",
    "interrupted",
    "error",
]
Ending = Literal[
    "finished",
    "gave_up",
    "gate_stayed_red",
    "not_acting",
    "repeating",
    "unusable_replies",
    "out_of_steps",
    "out_of_time",
    "out_of_tokens",
    "context_full",
    "gateway_failed",
]


class Typed(str, Generic[T]):
    """The path of a record, or the name of a feed, that tells the type checker what it holds."""


class Pause(TypedDict):
    since: str
    reason: NotRequired[str]


class InstanceRecord(TypedDict):
    main: str
    paused: NotRequired[Pause]


class Target(TypedDict):
    source: str
    subject: str
    path: NotRequired[str]
    items: list[str]


class Check(TypedDict, total=False):
    finding: Target
    tests: list[str]
    command: str


class Reverted(TypedDict):
    cycle: str
    merge: str
    by: NotRequired[str]


class Revision(TypedDict):
    cycle: str
    request: str
    head: str
    base: str
    commit: str


class Demand(TypedDict):
    id: str
    kind: Kind
    title: str
    source: str
    issue: NotRequired[int]
    url: NotRequired[str]
    evidence: str
    fingerprint: str
    check: NotRequired[Check]
    may_change_tests: NotRequired[list[str]]
    harness_files: NotRequired[list[str]]
    failing_since: NotRequired[str]
    reverts: NotRequired[Reverted]
    revises: NotRequired[Revision]
    removes: NotRequired[list[str]]
    lever: NotRequired[str]


class Attempt(TypedDict):
    cycle: str
    finished: str
    outcome: Outcome
    reason: str


class Question(TypedDict):
    text: str
    cycle: str
    since: str


class Answer(TypedDict):
    question: str
    text: str


class Standing(TypedDict):
    title: str
    status: Literal["open", "resting", "waiting", "done"]
    rest_until: NotRequired[str]
    held: NotRequired[str]  # Why the queue holds it back. It is never stored.
    failures: int
    fingerprint: str
    cleared: NotRequired[str]
    attempts: list[Attempt]
    question: NotRequired[Question]
    answers: NotRequired[list[Answer]]
    remaining: NotRequired[str]
    steps: NotRequired[int]


class Proposal(TypedDict):
    title: str
    plan: str
    paths: list[str]
    by_rule: NotRequired[bool]


class Dedup(TypedDict):
    result: Literal["new", "replay", "recent_failures", "exists"]
    tag: str
    match: NotRequired[str]


class Guidance(TypedDict, total=False):
    lessons: list[str]
    skills: list[str]


class Execution(TypedDict):
    ending: Ending
    steps: int
    repairs: int
    given: NotRequired[Guidance]
    title: NotRequired[str]
    summary: NotRequired[str]
    remaining: NotRequired[str]
    question: NotRequired[str]
    continues: NotRequired[str]
    objection: NotRequired[str]
    base: str
    commit: NotRequired[str]
    files: NotRequired[list[str]]


class Finding(TypedDict):
    rule: str
    problem: str
    remedy: str
    output: NotRequired[str]
    where: NotRequired[str]  # `path:line`, or a path.
    needs_person: NotRequired[bool]  # From a rule to the gate: not red. It is never stored.


ProofKind = Literal[
    "check",
    "new_test",
    "stronger_tests",
    "objective",
    "words_only",
    "revert",
    "decay",
    "behaviour_kept",
    "unproven",
]


class Proof(TypedDict):
    kind: ProofKind
    summary: str
    tests: NotRequired[list[str]]
    faults: NotRequired[int]
    not_run: NotRequired[dict[str, list[int]]]
    only_in_code: NotRequired[bool]


class Measured(TypedDict):
    name: str
    before: float
    after: float
    gain: float
    noise: float


class Verdict(TypedDict):
    result: Literal["green", "needs_person", "red"]
    base: str
    tree: str
    findings: NotRequired[list[Finding]]
    proof: NotRequired[Proof]
    objectives: NotRequired[list[Measured]]
    tests_passed: NotRequired[int]
    fixed: NotRequired[list[str]]
    already_failing: NotRequired[list[str]]
    flaky: NotRequired[list[str]]


class Effect(TypedDict, total=False):
    made: list[str]
    mended_tests: list[str]
    mended_check: bool
    mended_finding: bool
    ran: list[str]


class Investment(TypedDict):
    name: str
    lever: str
    before: float | None
    after: float | None


class ChangeRequest(TypedDict):
    asked: str
    by: NotRequired[str]
    text: str
    cycle: NotRequired[str]
    outcome: NotRequired[Outcome]
    reason: NotRequired[str]


class Revised(TypedDict):
    commit: str
    files: list[str]


class IssueRecord(TypedDict):
    number: int
    url: str
    demand: str
    vouched: int
    words: NotRequired[str]
    held: NotRequired[str]
    title: NotRequired[str]
    text: NotRequired[str]


class Review(TypedDict):
    branch: str
    remote: NotRequired[str]
    offered: NotRequired[str]
    decided: NotRequired[str]
    by: NotRequired[str]
    url: NotRequired[str]
    pull: NotRequired[int]
    revisions: NotRequired[dict[str, ChangeRequest]]


class Cycle(TypedDict, total=False):
    """A whole record, or the part of it that one stage writes."""

    id: str
    outcome: Outcome
    reason: str
    started: str
    finished: str
    sandbox: Literal["bubblewrap", "none"]
    presented: list[Demand]  # Only in flight.
    demand: Demand
    proposal: Proposal
    dedup: Dedup
    executor: Execution
    gate: Verdict
    review: Review
    revised: Revised
    merge: str
    effect: Effect
    direction: Investment | None
    model_calls: list[ModelCall]


class Override(TypedDict):
    at: str
    by: str
    reason: str
    cycles: list[str]
    problem: str
    base: str
    tree: str


class Figure(TypedDict):
    value: float | None
    before: float | None


class Scorecard(TypedDict):
    at: str
    sections: dict[str, dict[str, Figure]]
