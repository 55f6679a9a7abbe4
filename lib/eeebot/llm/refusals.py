"""What providers' errors mean. Their statuses mislead: a 429 may be any of the first three."""

import re
from typing import Literal, NamedTuple

Meaning = Literal[
    "too_large", "too_fast", "no_credit", "filtered", "bad_tool_call", "bad_model", "bad_key"
]


class Sign(NamedTuple):
    meaning: Meaning
    said_by: str
    pattern: str  # Sought in the message, then `code=…` and `type=…`, without regard to case.


# The first match counts.
SIGNS = (
    # More than a whole minute's allowance, so waiting does not help.
    Sign("too_large", "Groq, OpenAI", r"request too large for"),
    # Qwen's limit per minute has the code of OpenAI's empty account.
    Sign("too_fast", "Qwen", r"allocated quota exceeded|#token-limit"),
    Sign("too_fast", "Bedrock", r"too many tokens(, please wait| per)"),
    Sign("too_fast", "Groq, OpenAI, Kimi", r"rate.?limit.?(reached|exceeded)|rate-limited"),
    Sign("no_credit", "OpenAI", r"insufficient_quota|billing_(hard_limit|not_active)"),
    Sign("no_credit", "OpenAI through LiteLLM", r"openaiexception - you exceeded your current"),
    Sign("no_credit", "Kimi", r"exceeded_current_quota_error"),
    Sign("no_credit", "Qwen", r"arrearage|in good standing|freetieronly|bill is overdue"),
    Sign("no_credit", "xAI", r"used all available credits|doesn't have any credits"),
    Sign("no_credit", "Z.ai, DeepSeek", r"code=1113\b|insufficient balance"),
    Sign("no_credit", "OpenRouter", r"(insufficient|requires more) credits"),
    Sign("no_credit", "Anthropic", r"credit balance is too low"),
    Sign("no_credit", "LiteLLM", r"budget_exceeded|budget has been exceeded"),
    # These look like a wrong setting: Azure's names a parameter, and OpenRouter's is a 403.
    Sign("filtered", "Azure", r"code=content_filter|content management policy"),
    Sign("filtered", "OpenRouter", r"requires moderation"),
    Sign("too_large", "OpenAI, llama.cpp, vLLM", r"context.?(size|length|window|limit)"),
    Sign("too_large", "Anthropic, Bedrock", r"(prompt|input) (is )?too long|too many (input )?tok"),
    Sign("too_large", "Gemini, vLLM", r"maximum (number of tokens|model length)"),
    Sign("too_large", "Groq", r"reduce the length of the messages"),
    Sign("too_large", "Kimi", r"exceeded model token limit|message size \d+ exceeds"),
    Sign("too_large", "Qwen", r"range of input length"),
    Sign("too_large", "xAI", r"maximum prompt length"),
    Sign("too_large", "Z.ai", r"code=1261\b|prompt exceeds max length|more than max tokens"),
    Sign("bad_tool_call", "Groq", r"tool_use_failed"),
    Sign("bad_tool_call", "llama.cpp, Ollama", r"(failed to parse|error parsing) tool call"),
    Sign("bad_model", "OpenAI, Azure", r"model_not_found|deploymentnotfound"),
    Sign("bad_model", "LiteLLM, OpenRouter", r"(invalid|unknown|no such|not a valid) model"),
    Sign("bad_model", "Ollama, vLLM", r"not support tools|model\b.*\b(not found|does not exist)"),
    # LiteLLM without a database answers so to a key that is not its master key.
    Sign("bad_key", "most", r"api.?key|authenticat|no_db_connection"),
)


def meaning_of(clues: str) -> Meaning | None:
    found = (sign for sign in SIGNS if re.search(sign.pattern, clues, re.IGNORECASE))
    return next((sign.meaning for sign in found), None)
