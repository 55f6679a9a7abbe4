"""What a release offered stays importable, under the name that it had."""

import subprocess
import sys
from importlib import import_module

import pytest

from eeebot.base.home import HOME

# Undocumented, and dead.
GONE = {
    *(
        f"eeebot.gate.baseline:{n}"
        for n in ("KEPT_SECONDS", "report_of", "fresh", "is_unlike_the_whole")
    ),
    "eeebot.agent.editing:with_line_ends_of",
    "eeebot.gate.meddling:check",
    "eeebot.gate.suite:prepare",
    "eeebot.gate.timing:whole_run_takes_under",
}
LISTS = sorted(HOME.glob("tests/stored/*.names"))


@pytest.mark.parametrize("file", LISTS, ids=lambda file: file.stem)
def test_every_name_of_a_release_can_be_imported(file):
    missing = set()
    for module, *names in map(str.split, file.read_text().splitlines()):
        if module == "eeebot.gate.recorder":
            continue  # A script for the sandbox, which could never be imported here.
        found = import_module(module)
        missing |= {f"{module}:{name}" for name in names if not hasattr(found, name)}

    assert sorted(missing - GONE) == []


def test_a_module_that_moved_whole_is_the_same_module():
    assert import_module("eeebot.ops.reverts") is import_module("eeebot.landing.reverts")


def test_the_table_is_not_read_until_an_old_name_is_used():
    code = "import eeebot.cycle.demand, eeebot.aliases as a; print(a.table.cache_info().misses)"

    assert subprocess.check_output([sys.executable, "-c", code]) == b"0\n"
