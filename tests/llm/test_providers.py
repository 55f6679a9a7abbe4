"""Each provider's own ways. The messages follow what their users have reported."""

# ruff: noqa: E501

import os

import pytest

from eeebot.base.errors import EeebotError
from eeebot.llm import calls
from eeebot.llm.failures import (
    ContextFullError,
    OutageError,
    OutOfCreditError,
    RefusedError,
    WrongSettingError,
    classify,
)
from support.scripted_model import Raw, call, completion, propose, say

QUOTA = "You exceeded your current quota, please check your plan and billing details."


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def routed(raw):
    return error("Provider returned error", metadata={"raw": raw})


MEANINGS = {
    ContextFullError: {
        "Groq": (
            413,
            error(
                "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 9000",
                code="rate_limit_exceeded",
            ),
        ),
        "Groq's context": (400, error("Please reduce the length of the messages or completion.")),
        "OpenAI": (
            429,
            error(
                "Request too large for m on tokens per min (TPM): Limit 30000, Requested 40000.",
                code="rate_limit_exceeded",
            ),
        ),
        "Kimi": (400, error("Invalid request: Your request exceeded model token limit: 262144")),
        "Qwen": (
            400,
            error(
                "InternalError.Algo.InvalidParameter: Range of input length should be [1, 30720]"
            ),
        ),
        "xAI": (
            400,
            {
                "code": "invalid",
                "error": "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
            },
        ),
        "Z.ai": (400, error("Prompt exceeds max length", code="1261")),
        "vLLM": (
            400,
            {
                "object": "error",
                "message": "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
            },
        ),
        "OpenRouter": (400, routed('{"error": {"message": "prompt is too long: 210000 tokens"}}')),
    },
    OutageError: {
        "Groq": (
            429,
            error(
                "Rate limit reached for model `m` on tokens per minute (TPM): Limit 6000, Used 5034. Upgrade at /settings/billing"
            ),
        ),
        "Qwen": (
            429,
            error(
                "Allocated quota exceeded, please increase your quota limit.",
                code="insufficient_quota",
            ),
        ),
        "Gemini": (429, [error(QUOTA, code=429, status="RESOURCE_EXHAUSTED")]),
        "Kimi": (
            429,
            error("request reached organization max RPM: 3", type="rate_limit_reached_error"),
        ),
        "Z.ai": (429, error("High concurrency usage of this API", code="1302")),
        "Bedrock": (400, error("Too many tokens, please wait before trying again.")),
        "OpenRouter": (429, routed("m is temporarily rate-limited upstream")),
    },
    OutOfCreditError: {
        "LiteLLM": (429, error(f"litellm.RateLimitError: OpenAIException - {QUOTA}", code="429")),
        "OpenAI": (429, error(QUOTA, code="insufficient_quota")),
        "Kimi": (429, error("Your account is suspended", type="exceeded_current_quota_error")),
        "Qwen": (
            400,
            error(
                "Access denied, please make sure your account is in good standing.",
                code="Arrearage",
            ),
        ),
        "xAI": (
            403,
            {
                "error": "Your team has either used all available credits or reached its monthly spending limit."
            },
        ),
        "Z.ai": (
            429,
            error("Your account is in arrears, please recharge and try again", code="1113"),
        ),
        "OpenRouter": (402, error("This request requires more credits, or fewer max_tokens.")),
    },
    RefusedError: {  # Not a wrong setting, which would stop all other demand too.
        "Azure": (400, error("The response was filtered", param="prompt", code="content_filter")),
        "OpenRouter": (403, error("m requires moderation on OpenAI. Your input was flagged.")),
    },
}


@pytest.mark.parametrize(
    ("meaning", "status", "body"),
    [
        pytest.param(meaning, *answer, id=f"{meaning.__name__}-{provider}")
        for meaning, answers in MEANINGS.items()
        for provider, answer in answers.items()
    ],
)
def test_each_providers_refusals_are_told_apart(meaning, status, body):
    assert type(classify(status, {}, body, "executor", "m")) is meaning


def test_an_empty_account_is_asked_once(client, model):
    model.will(Raw(*MEANINGS[OutOfCreditError]["OpenRouter"]))

    with pytest.raises(OutOfCreditError, match="Add credit"):
        client.ask()

    assert len(model.requests) == 1


def test_a_long_refusal_is_kept_whole(client, model):
    words = "The request was refused for this reason. " * 30 + "See the end."
    model.will(Raw(400, error(words)))

    with pytest.raises(EeebotError, match=words):
        client.ask()

    assert words in client.log.read()[0]["error"]


def test_a_refused_parameter_names_a_setting_that_works_as_printed(client, model):
    words = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions."
    model.will(Raw(400, error(words, param="reasoning_effort")), say("Yes."))
    with pytest.raises(WrongSettingError) as refused:
        client.ask()

    client.ask(settings=refused.value.remedy.split("`")[1])

    assert model.requests[1]["reasoning_effort"] == "none"


def test_further_fields_keep_their_types_and_go_only_to_their_model(client, model):
    model.will(say("Yes."))
    fields = "{top_p: 0.9, seed: 7, user: '7', stop: [no], think: {on: false}, max_tokens: null}"

    client.ask(settings=f"requests: {{scripted: {fields}, 'other:7b': {{n: 2}}}}")

    sent = model.requests[0]
    expected = {"top_p": 0.9, "seed": 7, "user": "7", "stop": ["no"], "think": {"on": False}}
    assert expected.items() <= sent.items() and not {"max_tokens", "n"} & sent.keys()
    with pytest.raises(EeebotError, match="none of model, messages, tools can be set"):
        client.ask(settings="requests: {scripted: {tools: []}}")


@pytest.mark.parametrize(
    ("status", "words", "fields"),
    [
        (
            400,
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
            "max_completion_tokens stream stream_options",
        ),
        (400, "`max_tokens` must be less than or equal to 8000", "stream stream_options"),
        (
            422,
            [{"loc": ["body", "stream_options"], "type": "extra_forbidden"}],
            "max_tokens stream",
        ),
        (400, "Your organization must be verified to stream this model.", "max_tokens"),
        (500, "Cannot use tools with stream", "max_tokens"),
        (502, "The upstream is not available", "max_tokens stream stream_options"),
    ],
)
def test_a_request_changes_only_in_what_the_server_objects_to(client, model, status, words, fields):
    model.will(Raw(status, error(words)), say("Yes."))

    assert client.ask().text == "Yes."

    again = model.requests[1]
    assert sorted(again.keys() - {"model", "messages", "tools"}) == fields.split()
    assert again.get("max_completion_tokens", 8192) == 8192


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize(
    ("turn", "finish_reason"),
    [(say("Let me see."), "stop"), (call("run", command="ls"), "stop"), (say(""), "length")],
)
def test_reasoning_goes_back_with_every_kind_of_turn(client, model, field, turn, finish_reason):
    model.will(lambda asked: completion(turn | {field: "Hm."}, asked, finish_reason), say("Yes."))

    client.ask(after=[client.ask().message])

    assert model.requests[1]["messages"][0][field] == "Hm."


def test_reasoning_is_supplied_or_left_out_as_a_server_demands(client, model):
    wanted = "The `reasoning_content` in the thinking mode must be passed back to the API."
    unwanted = "'messages.0': property 'reasoning_content' is unsupported"
    model.will(Raw(400, error(wanted)), say("Yes."), Raw(400, error(unwanted)), say("Yes."))
    history = [say("One.") | {"reasoning_content": "Hm."}, say("Two.")]

    client.ask(after=history)
    client.ask(after=history)

    sent = [[each.get("reasoning_content") for each in r["messages"]] for r in model.requests]
    assert (sent[1], sent[3]) == (["Hm.", "", None], [None] * 3)


@pytest.mark.parametrize("route", ["", "/chat/completions"])
def test_the_query_of_the_address_is_kept(client, model, route):
    os.environ.update(EEEBOT_GATEWAY_URL=f"{model.url}{route}?api-version=1", EEEBOT_API_KEY="k")
    model.will(say("Yes."))

    client.ask()

    assert model.paths == ["/v1/chat/completions?api-version=1"]
    assert model.headers[0]["Api-Key"] == "k"


def test_a_count_that_stops_growing_with_the_request_is_a_cut(client, model):
    usage = {"prompt_tokens": 3900, "completion_tokens": 9}
    model.will(*[lambda asked: completion(say("Yes."), asked, usage=usage)] * 2)
    asked = client.model()

    asked.ask([{"role": "user", "content": "word " * 3000}], [], 60)
    assert not calls.truncation(client.log.read())
    asked.ask([{"role": "user", "content": "word " * 4000}], [], 60)

    assert "3,900 tokens" in calls.truncation(client.log.read())


def test_a_cycle_whose_request_was_cut_says_so(project, model):
    project.eeebot("ask", "Explain the shelf. " * 100)
    usage = {"prompt_tokens": 1024, "completion_tokens": 9}
    long = say("What should I do? " * 900)
    script = [propose(), call("run", command="seq 9000"), long, long, long, long]
    model.will(
        script[0], *(lambda asked, r=r: completion(r, asked, usage=usage) for r in script[1:])
    )

    record = project.cycle()

    assert "cut the request to 1,024 tokens" in record["reason"]
    assert any("OLLAMA_CONTEXT_LENGTH" in line for line in project.said)
