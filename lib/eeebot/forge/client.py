"""What the loop needs of a forge, and the calls that GitHub and Gitea spell alike."""

from abc import ABC, abstractmethod
from datetime import timedelta
from typing import Any, ClassVar, Literal, NamedTuple
from urllib.parse import quote

from eeebot.base import clock
from eeebot.base.cache import Cache
from eeebot.forge.api import Api

Json = dict[str, Any]
RunState = Literal["success", "failure", "pending"]
ReviewState = Literal["changes", "approved", "comment", "void"]  # Void: dismissed, or not sent yet.
NOBODY = ""  # A deleted account, or one on the forge that a text was imported from.
WRITING = ("write", "admin", "owner")
LABEL_FIELDS = {"color": "2f7d5b", "description": "Work for eeebot"}
_RUN_STATES: dict[str, RunState] = {"pending": "pending", "failure": "failure", "error": "failure"}


class Access(NamedTuple):
    may_push: bool
    is_admin: bool
    has_issues: bool


class Issue(NamedTuple):
    number: int
    url: str
    author: str
    title: str
    body: str
    labels: list[str]
    is_open: bool
    is_pull: bool
    updated: str
    comments: int

    def is_work(self, label: str) -> bool:
        has_label = label.casefold() in map(str.casefold, self.labels)
        return has_label and self.is_open and not self.is_pull


class Event(NamedTuple):
    id: int
    kind: Literal["labelled", "reopened", "other"]
    author: str
    at: str
    label: str


class Comment(NamedTuple):
    id: int
    author: str
    at: str
    text: str


class Pull(NamedTuple):
    number: int
    url: str
    author: str
    state: Literal["open", "merged", "closed"]
    merge: str | None


class Review(NamedTuple):
    id: int
    author: str
    at: str
    text: str
    state: ReviewState


class LineComment(NamedTuple):
    author: str
    path: str
    line: int | None
    code: str
    text: str


class Run(NamedTuple):
    """One job of the forge's CI, or one commit status."""

    name: str
    state: RunState
    text: str
    id: int | None = None


class Forge(ABC):
    name: ClassVar[str]
    rights: ClassVar[str]  # The least that the token needs.
    headers: ClassVar[dict[str, str]] = {}
    page: ClassVar[dict[str, int]]  # Asks for the largest page.
    lag: ClassVar[timedelta]  # How long a change may take to show in every reply.
    # How far an issue's time may lie past that of the event that moved it.
    skew: ClassVar[timedelta] = timedelta()

    def __init__(self, root: str, token: str, cache: Cache) -> None:
        self.api = Api(root, {"Authorization": f"Bearer {token}", **self.headers}, cache)
        self.warnings: list[str] = []
        self._cache = cache
        self._writers: dict[str, bool] = {}

    def look_for_changes(self) -> None:
        """One request. If no issue or pull request has changed, reading them costs no other."""
        since: str | None = self._cache.get("forge-since", self.api.root)
        query = {"state": "all", **dict.fromkeys(self.page, 1)}
        query |= {"since": since} if since else {}
        has_changed = self.api.get("issues", bool, query, fresh=True)
        if since and not has_changed and since <= self.api.now:
            self.api.quiet_since = since
        else:
            since = clock.stamp(clock.parse(self.api.now) - self.lag)
            self._cache.put("forge-since", self.api.root, since)

    def expect_changes(self) -> None:
        """Have the next poll ask again. A new right or a deletion moves no issue's time."""
        self._cache.put("forge-since", self.api.root, None)

    def settled(self, issue: Issue) -> str:
        """From this moment on, every reply about the issue has shown its last change."""
        return clock.stamp(clock.parse(issue.updated) + self.lag + timedelta(seconds=1))

    def access(self) -> Access:
        def parse(found: Json) -> Access:
            rights = found.get("permissions") or {}
            return Access(bool(rights.get("push")), bool(rights.get("admin")), found["has_issues"])

        return self.api.get("", parse)

    def may_write(self, login: str) -> bool:
        """Whether this is a maintainer."""
        if login not in self._writers:
            self._writers[login] = login != NOBODY and self._may_write(login)
        return self._writers[login]

    def require_known_writers(self) -> None:  # noqa: B027
        """Raise if this token cannot learn who the maintainers are."""

    def ensure_label(self, label: str) -> None:
        if not self.has_label(label):
            self.api.send("POST", "labels", {"name": label, **LABEL_FIELDS}, bool)

    def has_label(self, label: str) -> bool:
        names = self.api.pages("labels", lambda found: found["name"].casefold(), self.page)
        return label.casefold() in names

    def issues(self, label: str) -> list[Issue]:
        """The open ones with this label, oldest first."""
        query = {"state": "open", "labels": label, **self.page}
        if self.api.quiet_since:  # The label or an issue may have been deleted all the same.
            self.api.get("issues", bool, query | {"page": 1}, fresh=True)
        found = self.api.pages("issues", _issue, query)
        # Gitea ignores a filter on a label that does not exist. Pages may overlap.
        return sorted({each.number: each for each in found if each.is_work(label)}.values())

    def issue(self, number: int) -> Issue | None:
        """None if it was deleted or moved."""
        path, gone = f"issues/{number}", (301, 404, 410)
        issue = self.api.get(path, lambda it: _issue(it) if it else None, missing=gone, fresh=True)
        if not issue:
            self.access()  # A token that has lost the repository is told 404 as well.
        return issue

    def comments(self, number: int, same_since: str | None = None) -> list[Comment]:
        """Of an issue or a pull request, oldest first."""
        path = f"issues/{number}/comments"
        return self.api.pages(path, _comment, self.page, same_since=same_since)

    def comment(self, number: int, text: str) -> Comment:
        return self.api.send("POST", f"issues/{number}/comments", {"body": text}, _comment)

    def delete_comment(self, comment: Comment) -> None:
        self.api.send("DELETE", f"issues/comments/{comment.id}", None, bool)

    def close_issue(self, number: int) -> None:
        self.api.send("PATCH", f"issues/{number}", {"state": "closed"}, bool)

    def pull(self, number: int) -> Pull:
        return self.api.get(f"pulls/{number}", pull_of)

    def open_pull(self, head: str, base: str, title: str, body: str) -> Pull:
        fields = {"head": head, "base": base, "title": title, "body": body}
        return self.api.send("POST", "pulls", fields, pull_of)

    def describe_pull(self, number: int, body: str) -> None:
        self.api.send("PATCH", f"pulls/{number}", {"body": body}, bool)

    def close_pull(self, number: int) -> None:
        self.api.send("PATCH", f"pulls/{number}", {"state": "closed"}, bool)

    def reviews(self, number: int) -> list[Review]:
        """Oldest first."""

        def parse(found: Json) -> Review:
            at = time_of(found["submitted_at"]) if found.get("submitted_at") else ""
            text = found.get("body") or ""
            return Review(found["id"], author_of(found), at, text, self._review_state(found))

        found = self.api.pages(f"pulls/{number}/reviews", parse, self.page)
        return sorted(found, key=lambda review: (review.at, review.id))

    def runs(self, commit: str, same_since: str | None = None) -> list[Run]:
        """The latest result of each job. These change with no sign on the pull request."""

        def parse(found: Json) -> Run:
            state = _RUN_STATES.get(found.get("state") or found["status"], "success")
            return Run(found["context"], state, found.get("description") or "")

        path = f"commits/{commit}/status"
        return self.api.pages(
            path, parse, self.page, inside="statuses", same_since=same_since, fresh=True
        )

    def explain(self, run: Run) -> str:
        """All that the forge tells of a failed run."""
        return run.text

    def set_status(self, commit: str, run: Run) -> None:
        fields = {"context": run.name, "state": run.state, "description": run.text}
        self.api.send("POST", f"statuses/{commit}", fields, bool)

    def _permits_writing(self, login: str) -> bool:
        def parse(found: Json | None) -> bool:
            return bool(found and found["permission"] in WRITING)

        return self.api.get(f"collaborators/{quote(login, '')}/permission", parse, missing=[404])

    @abstractmethod
    def events(self, number: int, same_since: str | None = None) -> list[Event]:
        """Oldest first."""

    @abstractmethod
    def pulls_from(self, branch: str) -> list[Pull]:
        """The recent ones from this branch of the repository itself, in any state."""

    @abstractmethod
    def line_comments(self, number: int, review: Review) -> list[LineComment]: ...

    @abstractmethod
    def _may_write(self, login: str) -> bool: ...

    @abstractmethod
    def _review_state(self, found: Json) -> ReviewState: ...


def author_of(found: Json, key: str = "user") -> str:
    is_imported = found.get("original_author")
    return NOBODY if is_imported or not found.get(key) else str(found[key]["login"])


def time_of(text: str) -> str:
    return clock.stamp(clock.parse(text))


def pull_of(found: Json) -> Pull:
    pull = Pull(int(found["number"]), web_address(found), author_of(found), "open", None)
    if found.get("merged_at"):
        return pull._replace(state="merged", merge=found["merge_commit_sha"])
    return pull if found["state"] == "open" else pull._replace(state="closed")


def line_comment_of(found: Json, line: int | None) -> LineComment:
    code = (found.get("diff_hunk") or "").rstrip("\n").rpartition("\n")[2][1:]
    return LineComment(author_of(found), found["path"], line or None, code, found["body"])


def web_address(found: Json) -> str:
    """It becomes a link on the dashboard."""
    url = str(found["html_url"])
    if not url.startswith(("http://", "https://")):
        raise ValueError(url)
    return url


def _issue(found: Json) -> Issue:
    labels = [each if isinstance(each, str) else each["name"] for each in found["labels"] or []]
    return Issue(
        number=int(found["number"]),
        url=web_address(found),
        author=author_of(found),
        title=str(found["title"]),
        body=str(found.get("body") or ""),
        labels=labels,
        is_open=found["state"] == "open",
        is_pull=bool(found.get("pull_request")),
        updated=time_of(found["updated_at"]),
        comments=int(found["comments"]),
    )


def _comment(found: Json) -> Comment:
    at, text = time_of(found["created_at"]), str(found.get("body") or "")
    return Comment(int(found["id"]), author_of(found), at, text)
