import json
import random
import time

import pytest

from eeebot.llm import calls, replies, streams, transport
from eeebot.llm.failures import ContextFullError, OutageError
from support.scripted_model import Raw, as_stream, call, completion, delta, events, say, together

DONE = "data: [DONE]\n\n"
WORK = together(call("run", command="echo 'é 🙂\u2028'"), call("finish", summary="Done."))
WORK |= {"content": "Naïve 🙂\u2028", "reasoning_content": "Hm. " * 5}
WORK["tool_calls"][1]["id"] = "call_2"
WHOLE = as_stream(completion(WORK, {"model": "scripted"}).body, size=9)


def read(*pieces):
    return replies.read(streams.Receiver().read(pieces), ["run", "finish"])


def piece(name=None, arguments="", **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_stream_cut_at_any_byte_gives_the_same_reply_or_none(line_end):
    rng, whole = random.Random(1), WHOLE.replace("\n", line_end).encode()
    expected, failures = read(json.dumps(completion(WORK, {"model": "m"}).body).encode()), 0
    for end in range(len(whole) + 1) if line_end == "\n" else [len(whole)] * 50:
        seams = sorted(rng.choices(range(end + 1), k=8))
        pieces = [whole[a:b] for a, b in zip([0, *seams], [*seams, end], strict=True)]
        try:
            reply = read(*pieces)
        except streams.BrokenStreamError:
            reply = None
        assert reply in (expected, None)
        failures += reply is None
    assert reply == expected and (failures > len(whole) / 2 or line_end != "\n")


@pytest.mark.parametrize(
    "chunks",
    [
        pytest.param(
            [piece("run", '{"n": 1}', id="a"), piece("run", '{"n": 2}', id="b")], id="no index"
        ),
        pytest.param(
            [piece("run", '{"n": 1}', index=0), piece("run", '{"n": 2}', index=0)],
            id="one index, no ids",
        ),
        pytest.param(
            [
                piece("run", '{"n"', index=0, id="a"),
                piece("run", '{"n"', index=1, id="b"),
                piece(None, ": 1}", index=0),
                piece("run", ": 2}", index=1, id="b"),
            ],
            id="interleaved, name repeated",
        ),
        pytest.param(
            [piece("run", {"n": 1}, index=0), piece("run", {"n": 2}, index=1)], id="objects"
        ),
    ],
)
def test_calls_in_pieces_are_told_apart(chunks):
    reply = read(events({"choices": []}, *chunks, delta("stop")).encode())
    assert [each.arguments for each in reply.calls] == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    "noise", ["event: ping\ndata: 2024-04-27 01:35:43\n\n", "data:\n\n", "event: ping\n\n"]
)
def test_what_only_keeps_a_stream_open_is_passed_over(noise):
    noisy = noise + WHOLE.replace("\n\n", f"\n\n{noise}")
    assert read(noisy.encode()) == read(WHOLE.encode())


def test_signed_reasoning_is_put_together_as_it_was_signed():
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted"}
    blocks = [text | {"text": "a"}, text | {"text": "b"}, text | {"text": "", "signature": "s"}]
    blocks += [sealed | {"data": "x"}, sealed | {"data": "y"}]
    chunks = [delta(reasoning_details=[block]) for block in blocks]
    chunks += [piece("run", "{}", id="a"), delta(tool_calls=[{"extra_content": {"google": "g"}}])]

    message = read((events(*chunks) + DONE).encode()).message

    assert message["reasoning_details"] == [text | {"text": "ab", "signature": "s"}, *blocks[3:]]
    assert message["tool_calls"][0]["extra_content"] == {"google": "g"}


def test_any_damaged_event_is_refused_or_read():
    rng, lines, kinds = random.Random(2), WHOLE.split("\n\n"), set()
    odd = [None, 7, "x", [], [None], [7], {}, {"a": []}, True]

    def damaged(value):
        if rng.random() < 0.15:
            return rng.choice(odd)
        if isinstance(value, dict):
            return {key: damaged(part) for key, part in value.items()}
        return list(map(damaged, value)) if isinstance(value, list) else value

    for _ in range(1000):
        at = rng.randrange(1, len(lines) - 2)
        changed = [*lines[:at], events(damaged(json.loads(lines[at][6:]))), *lines[at + 1 :]]
        try:
            kinds.add(type(read("\n\n".join(changed).encode())))
        except streams.BrokenStreamError:
            kinds.add("broken")
    assert kinds >= {replies.Reply, "broken"}


def test_a_slow_reply_is_streamed_and_its_usage_is_read_from_the_last_chunk(client, model):
    def slowly():
        for word in "abcdef":
            time.sleep(0.25)
            yield events(delta(content=word))
        usage = {"prompt_tokens": 50, "completion_tokens": 6, "total_tokens": 90}
        usage["prompt_tokens_details"] = {"cached_tokens": 40}
        yield events(delta("stop"), {"choices": [], "usage": usage}) + DONE

    model.will(Raw(200, slowly()))

    assert client.ask(settings="budget: {seconds_of_silence: 1}").text == "abcdef"
    assert model.requests[0]["stream"] and model.requests[0]["stream_options"]["include_usage"]
    (made,) = client.log.read()
    assert (made["cached_tokens"], made["thinking_tokens"], calls.tokens([made])) == (40, 34, 90)


def test_a_reply_that_falls_silent_is_given_up_and_asked_for_again(client, model):
    def stalling():
        yield events(delta(content="a"))
        model.stopping.wait()

    model.will(Raw(200, stalling()), say("Yes."))

    assert client.ask(settings="budget: {seconds_of_silence: 1}").text == "Yes."
    assert "budget.seconds_of_silence" in client.log.read()[0]["error"]


def test_a_stream_that_breaks_off_runs_nothing_and_is_charged(client, model):
    model.will(*[Raw(200, events(piece("run", '{"command": "true"}', index=0)))] * 3)

    with pytest.raises(OutageError, match="broke off"):
        client.ask()

    assert all(each["estimated_tokens"] for each in client.log.read())


FULL = {"code": 400, "message": "the request exceeds the available context size"}


@pytest.mark.parametrize(
    "ending",
    [
        events({"error": FULL}),
        events({"object": "error", **FULL}),
        events({"choices": [{"delta": {}, "finish_reason": "error", "error": FULL}]}),
        f"event: error\n{events(FULL)}",
        f"event: error\ndata: {FULL['message']}\n\n",
        f"error: {json.dumps(FULL)}\n\n",
    ],
)
def test_an_error_in_mid_stream_is_that_error(client, model, ending):
    model.will(Raw(200, events(piece("run", "{}", index=0)) + ending + DONE))

    with pytest.raises(ContextFullError, match="available context size"):
        client.ask()


def test_an_answer_is_whole_or_refused(model):
    model.will(Raw(200, "x" * 99), Raw(200, "half", {"Content-Length": "8"}))

    with pytest.raises(transport.TooLargeError):
        transport.request("POST", model.url, {}, b"{}", 30, max_bytes=98)
    with pytest.raises(OSError, match="broke off"):
        transport.request("POST", model.url, {}, b"{}", 30)
