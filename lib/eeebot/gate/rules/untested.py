"""The rule that a change which no test could have run does not land by itself."""

from collections.abc import Iterator

from eeebot.gate.candidate import Candidate
from eeebot.runners import table
from eeebot.runners.runner import reader
from eeebot.state.records import Finding

REMEDY = "An operator can name the project's test command under gate.checks, with its `tests`."


def check(candidate: Candidate) -> Iterator[Finding]:
    tested = [comparison.suite.runner for comparison in candidate.comparisons]
    if table.DECLARED in tested:  # A test command may run anything.
        return
    paths = candidate.repository.files(candidate.request["base"])
    read = reader(candidate.repository, paths)
    for path in sorted(candidate.written.keys() - candidate.removed):
        runner = table.of_file(path)
        is_tested = runner in tested and runner.reaches(path, paths, read) if runner else tested
        if not is_tested and not candidate.is_only_words(path):
            problem = f"eeebot has no way to test {path}"
            yield Finding(
                rule="untested", problem=problem, remedy=REMEDY, where=path, needs_person=True
            )
