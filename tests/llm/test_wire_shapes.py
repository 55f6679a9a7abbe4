"""Replies as servers really send them, from a collection that may lie beside the checkout."""

import json

import pytest

from eeebot.base.home import HOME
from eeebot.llm import replies, streams
from eeebot.llm.failures import ContextFullError, OutageError, RefusedError
from support.scripted_model import Raw, as_stream, say

COLLECTION = HOME.parent / "shared/model-replies"


def cases(name):
    if not (file := COLLECTION / name).exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"there is no {file}"))]
    lines = file.read_text(encoding="utf-8").strip().split("\n")
    return [pytest.param(case, id=case["name"]) for case in map(json.loads, lines)]


def as_raw(case):
    return Raw(case["status"], case["body"], case.get("headers", {}))


def assert_read_as_expected(client, expected):
    reply = client.ask()
    (call,) = client.log.read()
    assert {
        "text": reply.text,
        "tool_calls": [{"name": each.name, "arguments": each.arguments} for each in reply.calls],
        "finish_reason": reply.finish_reason,
        "prompt_tokens": call["prompt_tokens"],
        "completion_tokens": call["completion_tokens"],
    } == expected
    assert len({each.id for each in reply.calls if each.id}) == len(reply.calls)


@pytest.mark.parametrize("case", cases("recorded.jsonl"))
def test_a_recorded_reply(client, model, case):
    model.will(*[as_raw(case)] * 3)
    if "error_contains" not in case["expect"]:
        assert_read_as_expected(client, case["expect"])
        return
    try:
        told = client.ask().problem
    except (ContextFullError, OutageError, RefusedError) as error:
        told = str(error)
    assert case["expect"]["error_contains"] in told


@pytest.mark.parametrize("case", cases("awkward.jsonl"))
def test_an_awkward_reply(client, model, case):
    model.will(as_raw(case), say("Second try."))
    match case["expect"].get("outcome"):
        case None:
            assert_read_as_expected(client, case["expect"])
        case "retry":
            assert client.ask().text == "Second try."
        case "ask_again":
            reply = client.ask()
            assert reply.problem and not reply.calls
        case "context_overflow" if case["status"] == 200:
            assert client.ask("x" * case["request_chars"]).may_be_truncated
        case outcome:
            with pytest.raises(
                {"context_overflow": ContextFullError, "fatal": RefusedError}[outcome]
            ):
                client.ask()
            assert len(model.requests) == 1


@pytest.mark.parametrize("case", cases("recorded.jsonl")[:1])
def test_every_recorded_reply_reads_the_same_as_a_stream(case):
    recorded = [each.values[0] for each in cases("recorded.jsonl")]
    for body in (each["body"] for each in recorded if each["status"] == 200):
        streamed = streams.Receiver().read([as_stream(body, size=7).encode()])
        plain, again = (replies.read(each, []) for each in (body, streamed))
        assert (again.text, again.problem) == (plain.text, plain.problem)
        assert [call[1:] for call in again.calls] == [call[1:] for call in plain.calls]
        assert again.message.keys() == plain.message.keys()
