import json
import os
import random
import socket

import pytest

from eeebot.base.errors import EeebotError
from eeebot.llm import calls, replies
from eeebot.llm.failures import BudgetSpentError, OutageError, WrongSettingError
from support.project import wait
from support.scripted_model import Raw, call, completion, say


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def test_retries_are_bounded_and_each_is_on_record(client, model):
    model.will(*[Raw(502, "<html><h1>Bad Gateway</h1></html>")] * 9)

    with pytest.raises(OutageError, match="HTTP 502: Bad Gateway"):
        client.ask()

    assert client.pauses == [1, 3]
    assert [each["error"] for each in client.log.read()] == ["HTTP 502: Bad Gateway"] * 3


@pytest.mark.parametrize(
    "limited",
    [
        Raw(429, "Slow down", {"Retry-After": "17"}),
        Raw(429, {"error": {"message": "Quota", "details": [{"retryDelay": "17s"}]}}),
    ],
)
def test_the_servers_delay_is_honoured(client, model, limited):
    model.will(limited, say("Now."))

    assert (client.ask().text, client.pauses) == ("Now.", [17])


def test_a_delay_past_the_deadline_is_not_waited_for(client, model):
    model.will(Raw(429, "Slow down", {"Retry-After": "3600"}))

    with pytest.raises(OutageError):
        client.ask()

    assert client.pauses == []


def test_a_reply_that_drips_for_ever_ends_at_the_deadline_and_is_charged(client, model):
    model.will(Raw(200, "{}", drips=True))

    with pytest.raises(OutageError, match="no whole answer within 1 s"):
        client.ask(seconds=1)

    assert calls.spent_today(client.folder) > 0


def test_a_closed_port_is_an_outage(client):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        os.environ["EEEBOT_GATEWAY_URL"] = f"http://127.0.0.1:{unheard.getsockname()[1]}/v1"
        with pytest.raises(OutageError, match="does not answer"):
            client.ask()


@pytest.mark.parametrize(
    ("refusal", "setting"),
    [
        (error(401, "Who are you?"), "EEEBOT_API_KEY"),
        (error(400, "API key not valid."), "EEEBOT_API_KEY"),
        (error(404, "model 'scripted' not found"), "models.executor"),
        (error(400, "Invalid model name passed in model=scripted"), "EEEBOT_MODEL"),
        (Raw(404, "404 page not found"), "EEEBOT_GATEWAY_URL"),
        (Raw(308, "", {"Location": "/elsewhere"}), "EEEBOT_GATEWAY_URL"),
    ],
)
def test_a_wrong_setting_is_named_and_not_retried(client, model, refusal, setting):
    model.will(refusal)

    with pytest.raises(WrongSettingError, match=setting):
        client.ask()

    assert len(model.requests) == 1


def test_the_key_is_sent_and_is_never_repeated(client, model):
    key = os.environ["EEEBOT_API_KEY"] = "not-a-real-key-0123456789"
    model.will(error(401, f"{key} is not known"))

    with pytest.raises(EeebotError) as refused:
        client.ask()

    assert model.headers[0]["Authorization"] == f"Bearer {key}"
    assert key not in f"{refused.value} {client.log.read()}"


def test_a_roles_own_model_comes_before_the_hosts(client, model):
    model.will(say("Yes."))

    client.ask(settings="models: {executor: large, proposer: small}")

    assert model.requests[0]["model"] == "large"


@pytest.mark.parametrize(
    ("served", "flagged"),
    [("another", True), ("vendor/Scripted-2026-01-31", False), ("/models/scripted.gguf", False)],
)
def test_the_model_that_served_is_recorded(client, model, served, flagged):
    model.will(lambda request: completion(say("Yes."), request, model=served))

    client.ask()

    (made,) = client.log.read()
    assert (made["requested"], made["served"]) == ("scripted", served)
    assert made.get("fallback", False) is flagged


@pytest.mark.parametrize(
    "uncounted",
    [Raw(200, "not JSON"), lambda request: completion(say("Yes."), request, usage=None)],
)
def test_a_reply_with_no_usage_is_charged_as_an_estimate(client, model, uncounted):
    model.will(uncounted, say("Yes."))

    client.ask("x" * 30_000)

    assert client.log.read()[0]["estimated_tokens"] > 7_500
    assert calls.spent_today(client.folder) == calls.tokens(client.log.read())


def test_no_call_is_made_past_a_budget_and_the_days_starts_afresh(client, model):
    model.will(say("One."), say("Two."))
    wait(seconds=0)
    client.ask("x" * 8000)

    for budget in ("tokens_per_cycle", "tokens_per_day"):
        with pytest.raises(BudgetSpentError):
            client.ask(settings=f"budget: {{{budget}: 2000}}")

    wait(days=1)
    assert client.ask(settings="budget: {tokens_per_day: 2000}").text == "Two."


def test_reasoning_that_came_with_a_call_goes_back_with_it(client, model):
    message = call("run", command="true")
    message["tool_calls"][0]["extra_content"] = {"signature": "abc"}
    model.will(message)

    assert client.ask().message["tool_calls"][0]["extra_content"] == {"signature": "abc"}


def damaged(value, rng):
    if rng.random() < 0.12:
        return rng.choice([None, 7, True, "", "{", "[1]", [], [None], {}, {"a": []}])
    if isinstance(value, dict):
        return {key: damaged(part, rng) for key, part in value.items() if rng.random() > 0.05}
    return [damaged(part, rng) for part in value] if isinstance(value, list) else value


def test_any_damaged_reply_is_refused_or_leaves_a_valid_history():
    rng = random.Random(1)
    message = call("run", command="true")
    message["tool_calls"] *= 2
    whole = completion(message, {"model": "scripted"}).body

    read = [replies.read(damaged(whole, rng), ["run"]) for _ in range(3000)]

    assert {bool(reply.calls) for reply in read if reply} == {True, False}
    for reply in filter(None, read):
        assert isinstance(reply.message["content"], str)
        assert reply.message["content"] or reply.calls
        assert not (reply.problem and reply.calls)
        sent = reply.message.get("tool_calls", [])
        assert len({each["id"] for each in sent}) == len(sent)
        assert all(isinstance(json.loads(each["function"]["arguments"]), dict) for each in sent)
