"""GitHub, and GitHub Enterprise."""

from datetime import timedelta
from typing import ClassVar

from eeebot.forge.api import FULL_PAGE, TOKEN, ForgeError
from eeebot.forge.client import (
    Event,
    Forge,
    Json,
    LineComment,
    Pull,
    Review,
    ReviewState,
    Run,
    author_of,
    line_comment_of,
    pull_of,
    time_of,
)

_REVIEW_STATES: dict[str, ReviewState] = {
    "CHANGES_REQUESTED": "changes",
    "APPROVED": "approved",
    "COMMENTED": "comment",
}


class GitHub(Forge):
    name = "GitHub"
    rights = "the scope repo, or read and write on Issues, Pull requests and Commit statuses"
    headers: ClassVar = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
    }
    page: ClassVar = {"per_page": FULL_PAGE}
    lag = timedelta(minutes=1)
    skew = timedelta(seconds=1)

    def events(self, number: int, same_since: str | None = None) -> list[Event]:
        return self.api.pages(f"issues/{number}/events", _event, self.page, same_since=same_since)

    def pulls_from(self, branch: str) -> list[Pull]:
        owner = self.api.root.split("/")[-2]
        query = {"state": "all", "head": f"{owner}:{branch}", **self.page}
        return self.api.pages("pulls", pull_of, query, fresh=True)

    def line_comments(self, number: int, review: Review) -> list[LineComment]:
        def parse(found: Json) -> LineComment:
            return line_comment_of(found, found.get("line") or found.get("original_line"))

        return self.api.pages(f"pulls/{number}/reviews/{review.id}/comments", parse, self.page)

    def runs(self, commit: str, same_since: str | None = None) -> list[Run]:
        statuses, path = super().runs(commit, same_since), f"commits/{commit}/check-runs"
        try:
            return statuses + self.api.pages(
                path, _run, self.page, inside="check_runs", same_since=same_since, fresh=True
            )
        except ForgeError as error:
            if error.status != 403:
                raise
            self.warnings.append(f"{TOKEN} may not read Checks, so a failed run goes unnoticed.")
            return statuses

    def explain(self, run: Run) -> str:
        def parse(found: Json) -> str:
            line = f"{found['path']}:{found['start_line']}: {found['message']}"
            return line if found["annotation_level"] == "failure" else ""

        path = f"check-runs/{run.id}/annotations"
        notes = self.api.pages(path, parse, self.page) if run.id else []
        return "\n".join(filter(None, [run.text, *notes]))

    def _may_write(self, login: str) -> bool:
        # An app can be made to repeat anybody's words.
        return not login.endswith("[bot]") and self._permits_writing(login)

    def _review_state(self, found: Json) -> ReviewState:
        return _REVIEW_STATES.get(found["state"], "void")


def _event(found: Json) -> Event:
    author, at = author_of(found, "actor"), time_of(found["created_at"])
    if found["event"] == "labeled":
        return Event(int(found["id"]), "labelled", author, at, found["label"]["name"])
    is_reopened = found["event"] == "reopened"
    return Event(int(found["id"]), "reopened" if is_reopened else "other", author, at, "")


def _run(found: Json) -> Run:
    said = (found["output"].get(key) for key in ("title", "summary", "text"))
    run = Run(found["name"], "success", "\n".join(filter(None, said)), int(found["id"]))
    if found["status"] != "completed":
        return run._replace(state="pending")
    has_failed = found["conclusion"] in ("failure", "timed_out")
    return run._replace(state="failure") if has_failed else run
