"""Changes to the harness that passed the gate and wait for a person: a record and a patch each."""

from typing import Literal, NotRequired, TypedDict

from eeebot.state.records import Typed
from eeebot.state.store import Edit, Snapshot

FOLDER: "Typed[Promotion]" = Typed("promotions")


class Promotion(TypedDict):
    cycle: str
    demand: str
    title: str
    status: Literal["candidate", "verified", "failed", "promoted"]
    reason: NotRequired[str]
    base: str
    files: list[str]
    passes: int
    branch: NotRequired[str]


def read_all(state: Snapshot) -> list[Promotion]:
    return state.read_folder(FOLDER)


def waiting(state: Snapshot) -> list[Promotion]:
    return [each for each in read_all(state) if each["status"] in ("candidate", "verified")]


def read(state: Snapshot, cycle: str) -> Promotion | None:
    return state.read(Typed[Promotion](f"{FOLDER}/{cycle}.yaml"))


def patch_of(state: Snapshot, cycle: str) -> bytes:
    return state.repository.read_path(state.commit, f"{FOLDER}/{cycle}.patch") or b""


def put(edit: Edit, promotion: Promotion, patch: bytes | None = None) -> None:
    edit.put(f"{FOLDER}/{promotion['cycle']}.yaml", promotion)
    if patch is not None:
        edit.files[f"{FOLDER}/{promotion['cycle']}.patch"] = edit.repository.add_file(patch)
