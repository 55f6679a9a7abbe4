import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from eeebot.state.instance import open_instance
from stored import STREAMS, restore
from support.project import SHELF, set_clock
from support.scripted_model import edit, finish


def test_there_is_a_stored_instance():
    assert STREAMS


@pytest.mark.parametrize("stream", STREAMS, ids=lambda stream: stream.stem)
def test_this_release_reads_all_that_an_earlier_one_wrote_and_carries_on(stream, model, tmp_path):
    project = restore(stream, tmp_path)
    last = int(project.git("log", "-1", "--format=%ct", "eeebot/state"))
    set_clock(datetime.fromtimestamp(last, UTC) + timedelta(hours=1))

    with open_instance(project.root) as instance:
        for commit in project.git("rev-list", "eeebot/state").split():
            for path in instance.repository.files(commit):
                assert not path.endswith(".yaml") or instance.store.snapshot(commit).read(path)
    messages = project.git("log", "--reverse", "--format=%B", "eeebot/state")
    told = dict(re.findall(r"^(cycle-\w+) (\w+): ", messages, re.MULTILINE))
    listed = json.loads(project.eeebot("log", "--json"))
    assert told and {each["id"]: each["outcome"] for each in listed} == told

    assert "overrode the gate" in project.eeebot("status")

    project.configure(integrate={"mode": "merge"})
    # The fault that it once mended would be a person's revert of that fix.
    project.commit({SHELF: project.read(SHELF).replace("sum(prices)", "min(prices)")})
    model.will(edit(SHELF, "min(prices)", "sum(prices)"), finish())
    assert project.cycle()["outcome"] == "integrated"
    assert "all valid" in project.eeebot("validate")
    project.assert_sound()
