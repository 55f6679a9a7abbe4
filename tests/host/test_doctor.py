import json
import os

import pytest

from eeebot.base import clock
from eeebot.host import doctor, gauges
from support.scripted_model import Raw, call, completion, say

PONG = call("ping", word="hello")


def troubles(project, installed=None, offline=True, send=False):
    found = list(doctor.examine(project.root, installed, offline, send))
    bad = [(check, note) for check, note in found if note.level in ("warning", "failure")]
    assert all(note.remedy for _, note in bad)
    return {check: f"{note.level}: {note.text}. {note.remedy}" for check, note in bad}


def test_it_exits_0_when_all_is_well_1_for_warnings_and_2_for_failures(
    project, model, confined, install, root
):
    model.will(PONG, PONG, say("pong"))
    assert "eeebot install" in project.eeebot("doctor", "--root", root, status=1)
    install()
    del os.environ["EEEBOT_GATEWAY_URL"]  # From here on, it comes from the installed file.
    assert "scripted calls tools" in project.eeebot("doctor", "--root", root, status=0)

    findings = json.loads(project.eeebot("doctor", "--root", root, "--json", status=2))

    [failure] = [each for each in findings if each["level"] != "ok"]
    assert failure["check"] == "gateway" and "did not call the tool" in failure["text"]
    assert any("all 5,000 words (streamed" in each["text"] for each in findings)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Raw(401, {"error": "bad key"}), "Check EEEBOT_API_KEY"),
        (Raw(503, "down", {"Retry-After": "9999"}), "Start the gateway"),
        (lambda asked: completion(say("Hm"), asked, "length"), "budget.tokens_per_reply"),
    ],
)
def test_each_model_is_tried_once_and_its_failure_has_a_remedy(project, model, answer, words):
    project.configure(models={"proposer": "small"})
    model.will(PONG, answer)
    assert words in troubles(project, offline=False)["gateway"]
    assert sorted(request["model"] for request in model.requests) == ["scripted", "small"]


def test_a_server_that_drops_the_start_of_a_request_is_found(project, model):
    usage = {"prompt_tokens": 4096, "completion_tokens": 9}
    model.will(lambda request: completion(PONG, request, usage=usage))
    assert "only 4,096 tokens" in (found := troubles(project, offline=False)["gateway"])
    assert "OLLAMA_CONTEXT_LENGTH" in found

    # A server that counts only what it had not cached has still read it all.
    model.will(lambda request: completion(call("ping", word="marmalade"), request, usage=usage))
    assert "gateway" not in troubles(project, offline=False)


def test_many_faults_are_all_found_in_one_run(project, install, monkeypatch, tmp_path):
    os.environ.update(EEEBOT_MODLE="x", EEEBOT_WEBHOOK_URL="slack", EEEBOT_PYTHON="/bin/false")
    os.environ["EEEBOT_SANDBOX"] = "none"
    installed = install()
    project.eeebot("uninstall")
    project.write({"eeebot.yaml": "# edited\n"})
    (installed.units / "eeebot-cycle@.timer").unlink()
    monkeypatch.setattr(gauges, "disk", lambda _: gauges.Disk(10, 8000, None))

    found = troubles(project, installed)

    assert "Did you mean EEEBOT_MODEL?" in found["environment"]
    assert "eeebot.yaml differs" in found["settings"] and "eeebot init" in found["hooks"]
    assert "no sandbox" in found["sandbox"] and "/bin/false" in found["interpreter"]
    assert "EEEBOT_WEBHOOK_URL" in found["messages"] and "failure: only 10 MiB" in found["disk"]
    assert "eeebot-cycle@.timer" in found["timers"]


def test_broken_settings_are_one_failure(project, model):
    project.commit({"eeebot.yaml": "surfac: [a]\n"})
    found = troubles(project, offline=False)
    assert "Did you mean `surface`?" in found["settings"] and "gateway" not in found


def test_a_format_that_dulwich_would_damage_is_found(project):
    project.git("update-index", "--index-version", "4")
    assert "index of version 4" in troubles(project)["repository"]


def test_a_failing_cycle_and_an_open_key_file_are_found_and_a_test_is_sent(project, inbox, install):
    installed = install()
    installed.env_file.chmod(0o644)
    record = f"{clock.stamp()} exit-code 2 4 {clock.stamp()}\neeebot: it broke\n"
    project.write({".git/eeebot/exits/cycle": record})

    found = troubles(project, installed, send=True)

    assert "chmod 600" in found["environment"]
    assert found["timers"].startswith("failure: cycle failed (4 runs")
    assert "A test message" in inbox.take()[0]
