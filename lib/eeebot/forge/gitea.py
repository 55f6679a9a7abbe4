"""Gitea, and Forgejo, which has the same API."""

from datetime import timedelta
from functools import cached_property
from typing import ClassVar

from eeebot.base.text import one_line
from eeebot.forge.api import TOKEN, ForgeError
from eeebot.forge.client import (
    WRITING,
    Event,
    Forge,
    Json,
    LineComment,
    Pull,
    Review,
    ReviewState,
    author_of,
    line_comment_of,
    pull_of,
    time_of,
)

_REVIEW_STATES: dict[str, ReviewState] = {
    "REQUEST_CHANGES": "changes",
    "APPROVED": "approved",
    "COMMENT": "comment",
}


class Gitea(Forge):
    name = "Gitea"
    rights = "the scopes write:issue and write:repository, for an account that may write"
    page: ClassVar = {"limit": 50}
    lag = timedelta(seconds=1)

    def events(self, number: int, same_since: str | None = None) -> list[Event]:
        path = f"issues/{number}/timeline"  # Its X-Total-Count counts only the page.
        return self.api.pages(path, _event, self.page, same_since=same_since, until_empty=True)

    def pulls_from(self, branch: str) -> list[Pull]:
        def is_from_it(found: Json) -> bool:
            # `label` keeps the branch's name after it is deleted, and `ref` does not.
            head = found["head"]
            return bool(head["label"] == branch and head["repo_id"] == found["base"]["repo_id"])

        def parse(found: list[Json]) -> list[Pull]:
            return [pull_of(each) for each in found if each and is_from_it(each)]

        query = {"state": "all", "sort": "recentupdate", **self.page}
        return self.api.get("pulls", parse, query, fresh=True)

    def line_comments(self, number: int, review: Review) -> list[LineComment]:
        path = f"pulls/{number}/reviews/{review.id}/comments"
        return self.api.pages(path, lambda found: line_comment_of(found, found["position"]))

    def _may_write(self, login: str) -> bool:
        # Only an admin may ask for another's rights. Others learn who can be assigned an issue.
        return self._permits_writing(login) if self._is_admin else login in self._assignees

    @cached_property
    def _assignees(self) -> list[str]:
        self.require_known_writers()
        return self.api.pages("assignees", lambda found: found["login"])

    def require_known_writers(self) -> None:
        def reading(teams: list[Json] | None) -> list[str]:
            rights = {t["name"]: (t["units_map"] or {}).get("repo.code") for t in teams or []}
            return [name for name, code in rights.items() if code not in WRITING]

        # A team's members can be assigned, even if they may only read. A person has no teams.
        if not self._is_admin and (teams := self.api.get("teams", reading, missing=[404, 405])):
            raise ForgeError(
                f"Gitea does not tell the maintainers from the team {one_line(teams[0], 50)}",
                f"Make the account of {TOKEN} an admin of the repository.",
            )

    @cached_property
    def _is_admin(self) -> bool:
        return self.access().is_admin

    def _review_state(self, found: Json) -> ReviewState:
        state = _REVIEW_STATES.get(found["state"], "void")
        # A reviewer's next request dismisses their last, whose words still count with it.
        return "comment" if state == "changes" and found.get("dismissed") else state


def _event(found: Json) -> Event:
    event = Event(int(found["id"]), "other", author_of(found), time_of(found["created_at"]), "")
    if found["type"] == "label" and found["body"] == "1" and found["label"]:  # "" takes it off.
        return event._replace(kind="labelled", label=found["label"]["name"])
    return event._replace(kind="reopened") if found["type"] == "reopen" else event
