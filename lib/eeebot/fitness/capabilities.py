"""The feed `host-capabilities`: what this host has, and what the instance's code can run on it."""

import json
from typing import Required, TypedDict

from eeebot.base.errors import EeebotError
from eeebot.base.text import count, one_line
from eeebot.runners.sandbox import Sandbox
from eeebot.sandbox.usage import memory_cap
from eeebot.state import feeds
from eeebot.state.instance import Instance
from eeebot.state.records import Probe, Typed

NAME: "Typed[Capabilities]" = Typed("host-capabilities")
_PROGRAMS = (
    *("bash", "git", "make", "cc", "c++", "cargo", "go", "java", "node", "perl", "ruby"),
    *("sqlite3", "jq", "rg", "ffmpeg", "pandoc", "ruff", "mypy"),
)
_SECONDS = 300
_QUESTION = """
import json, os, platform, shutil, struct, sys
print(json.dumps({
    "machine": platform.machine(),
    "bits": struct.calcsize("P") * 8,
    "cores": len(os.sched_getaffinity(0)),
    "python": platform.python_version(),
    "programs": [name for name in sys.argv[1:] if shutil.which(name)],
}))
"""


class Capabilities(TypedDict, total=False):
    probe: Required[Probe]
    problem: str
    machine: str
    bits: int
    cores: int
    memory_mib: int
    python: str
    programs: list[str]


def measure(instance: Instance) -> Capabilities:
    """Asked inside the sandbox, which sees less than the host has."""
    try:
        sandbox = Sandbox(instance.repository)
        sandbox.require()
        with sandbox.scratch(instance.repository.edit_tree(None, {})) as scratch:
            done, _ = scratch.run(["python", "-I", "-S", "-c", _QUESTION, *_PROGRAMS], _SECONDS)
    except EeebotError as error:
        return Capabilities(probe="probe_unavailable", problem=one_line(error.cause, 300))
    if done.status != 0:
        return Capabilities(probe="probe_unavailable", problem=f"its probe {done.ending}")
    found: Capabilities = json.loads(done.output.splitlines()[-1])
    # In steps, since the kernel's total moves a little from one boot to the next.
    return found | {"probe": "present", "memory_mib": round(memory_cap() / 2**26) * 64}


def in_words(found: Capabilities) -> str:
    return (
        f"{found['bits']}-bit {found['machine']}, {count(found['cores'], 'core')}, "
        f"about {found['memory_mib']} MiB a process, Python {found['python']}; "
        f"programs: {', '.join(found['programs']) or 'only the basic ones'}"
    )


def for_executor(instance: Instance) -> list[str]:
    """One line, if this very host has been measured: the state's record may be another's."""
    run = feeds.last_run(instance.private, NAME)
    found = feeds.latest(instance, NAME) if run else None
    return [f"This host: {in_words(found)}."] if found and found["probe"] == "present" else []
