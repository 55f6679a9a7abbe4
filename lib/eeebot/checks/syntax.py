"""Which source files do not compile. Only blobs that are new meet the compiler."""

from collections.abc import Mapping

from eeebot.base.text import one_line
from eeebot.checks.running import Checks
from eeebot.git.repository import Entry
from eeebot.runners import table

_MAX_SPARE = 20_000


def errors(checks: Checks, files: Mapping[str, Entry | None]) -> dict[str, str]:
    """What is wrong, by path."""
    key = checks.sandbox.fingerprint(())
    known: dict[str, str] = checks.cache.get("syntax errors", key) or {}
    known = known if len(known) <= _MAX_SPARE + len(files) else {}
    found: dict[str, str] = {}
    for runner in table.RUNNERS:
        blobs = {
            p: e.id for p, e in files.items() if e and e.is_file and p.endswith(runner.suffixes)
        }
        if new := set(blobs.values()) - known.keys():
            failed = runner.syntax_errors(checks.sandbox, new, checks.gate["timeout_seconds"])
            known |= {blob: one_line(failed.get(blob, "")) for blob in new}
            checks.cache.put("syntax errors", key, known, keep=1)
        found |= {path: known[blob] for path, blob in blobs.items() if known[blob]}
    return found
