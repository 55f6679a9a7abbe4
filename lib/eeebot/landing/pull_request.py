"""The title and the body of a pull request for a cycle in review."""

import re
from collections.abc import Iterator
from textwrap import indent
from typing import TypedDict

from eeebot.base.text import clip, count, one_line, printable
from eeebot.gate.verdicts import headline
from eeebot.landing.reviews import record_path
from eeebot.llm.calls import tokens
from eeebot.state.records import Cycle

# In a title these mention people, close issues, skip checks or start markup.
_INERT = str.maketrans("@#[]<>`", "\uff20\uff03()\u2039\u203a'")
_LONGEST_PART = 4000  # Four of them stay well within what a forge takes.


class PullRequest(TypedDict):
    cycle: str
    head: str
    base: str
    title: str
    body: str


def pull_request(cycle: Cycle, main: str) -> PullRequest:
    return PullRequest(
        cycle=cycle["id"],
        head=cycle["review"]["branch"],
        base=main,
        title=one_line(cycle["proposal"]["title"], 100).translate(_INERT),
        body="\n\n".join(_paragraphs(cycle)) + "\n",
    )


def _paragraphs(cycle: Cycle) -> Iterator[str]:
    demand, gate, work = cycle["demand"], cycle["gate"], cycle["executor"]
    yield f"### Why\n\nThe {demand['kind']} `{demand['id']}`:"
    is_repeated = demand["evidence"].startswith(demand["title"].rstrip("…"))
    yield _quoted(*([] if is_repeated else [demand["title"], ""]), demand["evidence"])
    yield f"### What was measured\n\nThe gate is green on {gate['base'][:12]}: {headline(gate)}."
    check = demand.get("check", {}).get("command")
    yield _quoted(
        *(f"changed  {path}" for path in work.get("files", [])),
        *(f"fixed    {test}" for test in gate.get("fixed", [])),
        *([f"passed   {check}"] if check else []),
    )
    if calls := cycle["model_calls"]:
        cost = f"{count(len(calls), 'call')}, {count(tokens(calls), 'token')}"
        yield f"### What the model says\n\nIts own words, which are no evidence ({cost}):"
        yield _quoted(f"Plan: {cycle['proposal']['plan']}", f"Summary: {work.get('summary', '-')}")
    yield (
        f"The whole record is `{record_path(cycle['id'])}`. Merge, squash, rebase or amend as you "
        f'like. To turn it down, run `eeebot reject {cycle["id"]} --reason "…"`, '
        "or delete the branch."
    )
    yield f"Eeebot-Cycle: {cycle['id']}\nEeebot-Demand: {demand['id']}"


def _quoted(*lines: str) -> str:
    """A code block that nothing in it can end. Indented, so no line can pass for a trailer."""
    text = clip(printable("\n".join(lines)).strip("\n"), _LONGEST_PART)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{indent(text, ' ')}\n{fence}"
