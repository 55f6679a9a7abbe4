"""The job `local-ci`: run the whole suite on main, and commit the feed if it changed."""

from eeebot.base.errors import EeebotError
from eeebot.base.text import count
from eeebot.checks import failing_tests
from eeebot.fitness import stocktake
from eeebot.state import feeds
from eeebot.state.instance import Instance
from eeebot.state.store import Edit


def run(instance: Instance) -> str:
    try:
        report = failing_tests.run(instance, "local-ci")
    except EeebotError:
        _commit(instance)  # The state must not go on saying that the tests pass.
        raise
    _commit(instance)
    passed = count(len(report.passes()), "test")
    return f"{passed} passed in {report.seconds:.1f} s; {failing_tests.summary(instance)}"


def _commit(instance: Instance) -> None:
    feeds.note(instance.private, "local-ci", None)
    stocktake.observe(instance, again=True)

    def details(edit: Edit) -> stocktake.Details:
        committed = feeds.read(edit, failing_tests.NAME)
        before = {defect["test"] for defect in committed.get("defects", [])} if committed else set()
        feed = failing_tests.latest(instance)
        after = {defect["test"] for defect in feed["defects"]} if feed else set()
        is_known = feed and feed["probe"] != "probe_unavailable"
        return {
            "New:": ", ".join(sorted(after - before)),
            "Gone:": ", ".join(sorted(before - after)) if is_known else None,
        }

    stocktake.commit(instance, "local-ci", failing_tests.summary(instance), details)
