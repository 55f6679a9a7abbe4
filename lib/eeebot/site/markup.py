"""The one way to make HTML. A string is always text, so nothing can be left unescaped."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from html import escape

from eeebot.base.text import printable

# There is no script, inline style or request to another host that a page could need.
POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'self'; form-action 'none'"
_VOID = ("base", "br", "input", "link", "meta")
_ADDRESS = re.compile(r"(?!/)[\w./#-]+|https?://\S+|mailto:\S+", re.ASCII)


@dataclass(frozen=True)
class Html:
    source: str


# None and False stand for nothing, so that a part can be written `condition and part`.
Node = Html | str | float | None | Iterable["Node"]


def render(node: Node) -> str:
    if isinstance(node, Html):
        return node.source
    if node is None or node is False:
        return ""
    if isinstance(node, str | int | float):
        return escape(printable(str(node)))
    return "".join(map(render, node))


def element(tag: str, /, *children: Node, **attributes: str | float | None) -> Html:
    """`cls` is `class`, and `aria_label` is `aria-label`. None and False leave one out."""
    start = tag + "".join(_attribute(name, value) for name, value in attributes.items())
    return Html(f"<{start}>" if tag in _VOID else f"<{start}>{render(children)}</{tag}>")


def _attribute(name: str, value: str | float | None) -> str:
    if value is None or value is False:
        return ""
    if name == "href" and not _ADDRESS.fullmatch(str(value)):
        raise ValueError(f"{value!r} is no address for a link")
    name = "class" if name == "cls" else name.rstrip("_").replace("_", "-")
    return f" {name}" if value is True else f' {name}="{render(value)}"'


class _Tags:
    def __getattr__(self, tag: str) -> Callable[..., Html]:
        return partial(element, tag)


h = _Tags()


def document(title: str, generator: str, head: Node, body: Node, depth: int = 0) -> bytes:
    """A whole page. Its links start at the site's root, which is `depth` folders up."""
    top = h.head(
        h.meta(charset="utf-8"),
        h.meta(http_equiv="Content-Security-Policy", content=POLICY),
        h.meta(name="generator", content=generator),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.meta(name="referrer", content="no-referrer"),
        h.base(href="../" * depth) if depth else None,
        h.title(title),
        h.link(rel="stylesheet", href="style.css"),
        h.link(rel="icon", href="icon.svg"),
        head,
    )
    return f"<!doctype html>\n{render(h.html(top, h.body(body), lang='en'))}\n".encode()


def generator_of(page: bytes) -> str | None:
    """What `document` was told made this page."""
    found = re.search(rb'<meta name="generator" content="(eeebot [a-z -]+)">', page)
    return found[1].decode() if found else None
