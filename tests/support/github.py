"""A stand-in for GitHub on loopback, with one repository. It is not GitHub.

Each request and reply is checked against GitHub's API description. How the server behaves beyond
that is our reading of its manual. It has the same methods for people's doings as `GiteaRepository`.
"""

import hashlib
import json
import threading
import traceback
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit

from jsonschema import ValidationError

from eeebot.base import clock
from support.openapi import Operation
from support.project import Project, run

_ROUTES = {}
_NOT_FOUND = 404, {"message": "Not Found"}
_REVIEWS = {"changes": "CHANGES_REQUESTED", "approved": "APPROVED", "comment": "COMMENTED"}


def _route(method, path):
    return lambda serve: _ROUTES.setdefault((method, "/repos/{owner}/{repo}" + path), serve)


class GitHubStandIn:
    def __init__(self, folder):
        self.bare = Project(folder / "owner/shelf.git")
        run("git", "init", "-q", "--bare", "-b", "main", self.bare.root)
        self.remote = str(self.bare.root)
        self.tokens = {name: f"{name}-0123456789abcdef" for name in ("owner", "eeebot")}
        self.requests, self.faults = [], []
        self.intercept = lambda method, path: None  # Or (status, headers, body).
        self._now, self._ids = datetime(2026, 1, 1, tzinfo=UTC), count(1000)
        self._issues, self._pulls, self._labels, self._numbers = {}, {}, [], count(1)
        self._lists = defaultdict(list)
        self._operations = {key: Operation(*key) for key in _ROUTES}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {"kind": "github", "api": self.url}
        self.api = f"{self.url}/repos/owner/shelf"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()
        assert not self.faults, self.faults[0]

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def tick(self):
        """Let enough time pass that the next change has a later time."""
        self._now += timedelta(seconds=2)

    def settle(self):
        self._now += timedelta(minutes=5)

    def open_issue(self, user, title, body=""):
        number = next(self._numbers)
        self._issues[number] = {
            "number": number,
            "html_url": f"{self.url}/owner/shelf/issues/{number}",
            "user": {"login": user},
            "title": title,
            "body": body or None,
            "state": "open",
            "labels": [],
            "comments": 0,
        }
        self._touch(number)
        return number

    def label(self, number, name="eeebot", user="owner"):
        self._issues[number]["labels"].append({"name": name})
        self._event(number, user, "labeled", label={"name": name})

    def unlabel(self, number, name="eeebot"):
        self._issues[number]["labels"].remove({"name": name})
        self._event(number, "owner", "unlabeled", label={"name": name})

    def edit(self, user, number, **fields):
        self._issues[number] |= fields
        self._touch(number)
        if "state" in fields:
            self._event(number, user, "closed" if fields["state"] == "closed" else "reopened")

    def delete(self, number):
        del self._issues[number]

    def comment(self, user, number, text):
        fields = {"body": text, "user": {"login": user}, "created_at": self._touch(number)}
        self._issues[number]["comments"] += 1
        return self._add(("comments", number), fields)

    def review(self, user, number, state, text, lines=()):
        fields = {"body": text, "user": {"login": user}, "state": _REVIEWS[state]}
        review = self._add(("reviews", number), fields | {"submitted_at": self._touch(number)})
        for path, line, words in lines:
            code = self.bare.git("show", f"{self._pulls[number]['head']['ref']}:{path}")
            hunk = f"@@ -0,0 +{line} @@\n+{code.splitlines()[line - 1]}"
            place = {"path": path, "line": line, "diff_hunk": hunk}
            self._add(("lines", review["id"]), place | {"body": words, "user": {"login": user}})

    def open_pull(self, user, head, title="Mine", body=""):
        number = self.open_issue(user, title, body)
        self._issues[number]["pull_request"] = {}
        self._issues[number]["html_url"] = f"{self.url}/owner/shelf/pull/{number}"
        self._pulls[number] = {"head": {"ref": head}, "merged_at": None, "merge_commit_sha": None}
        return number

    def squash(self, number):
        git, pull, issue = self.bare.git, self._pulls[number], self._issues[number]
        tree = git("merge-tree", "--write-tree", "main", pull["head"]["ref"])
        commit = git("commit-tree", tree, "-p", "main", "-m", f"{issue['title']} (#{number})")
        git("update-ref", "refs/heads/main", commit)
        pull |= {"merged_at": self._touch(number), "merge_commit_sha": commit}
        for closed in self._issues:
            if closed == number or f"Closes #{closed}." in (issue["body"] or ""):
                self.edit("owner", closed, state="closed")

    def report_ci(self, commit, name, has_passed, text=""):
        conclusion = "success" if has_passed else "failure"
        fields = {"name": name, "status": "completed", "conclusion": conclusion}
        check = self._add(("checks", commit), fields | {"output": {"title": None}})
        note = {"path": ".github", "start_line": 1, "annotation_level": "failure", "message": text}
        self._lists["annotations", check["id"]].append(note)

    def issue(self, number):
        return self._issues[number]

    def pulls(self):
        return [self._pull(number) for number in self._pulls]

    def comments(self, number):
        return [each["body"] for each in self._lists["comments", number]]

    def statuses(self, commit):
        return {each["context"]: each["state"] for each in self._lists["statuses", commit]}

    def labels(self):
        return [each["name"] for each in self._labels]

    def _touch(self, number):
        self.tick()
        self._issues[number]["updated_at"] = clock.stamp(self._now)
        return clock.stamp(self._now)

    def _add(self, key, fields):
        self._lists[key].append({"id": next(self._ids), **fields})
        return self._lists[key][-1]

    def _event(self, number, user, event, **more):
        fields = {"event": event, "actor": {"login": user}, "created_at": self._touch(number)}
        self._add(("events", number), fields | more)

    def _pull(self, number):
        shared = ("number", "html_url", "user", "title", "body", "state")
        return {key: self._issues[number][key] for key in shared} | self._pulls[number]

    def answer(self, method, target, headers, body):
        """The status, the headers and the body."""
        address = urlsplit(target)
        self.requests.append((method, address.path, headers.get("If-None-Match")))
        own = {"Date": format_datetime(self._now, usegmt=True)}
        if forced := self.intercept(method, address.path):
            return forced[0], own | forced[1], forced[2]
        users = {f"Bearer {token}": name for name, token in self.tokens.items()}
        if not (user := users.get(headers["Authorization"])):
            return 401, own, {"message": "Bad credentials"}
        assert headers["X-GitHub-Api-Version"] and headers["User-Agent"]
        key, found = next(
            (key, found)
            for key, operation in self._operations.items()
            if key[0] == method and (found := operation.pattern.fullmatch(address.path))
        )
        if found.groups()[:2] != ("owner", "shelf"):
            return 404, own, _NOT_FOUND[1]
        query, operation = dict(parse_qsl(address.query)), self._operations[key]
        try:
            operation.check_request(query, body)
        except ValidationError:
            if body != {}:  # As `doctor` sends it, to learn of a right.
                raise
            return 422, own, {"message": "Invalid request."}
        names = [int(n) if n.isdecimal() and len(n) < 9 else unquote(n) for n in found.groups()[2:]]
        status, value = _ROUTES[key](self, user, query if body is None else body, *names)
        if isinstance(value, list):
            size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
            own |= {"Link": f'<{self.url}/next>; rel="next"'} if value[size * page :] else {}
            value = value[size * (page - 1) : size * page]
        tag = f'W/"{hashlib.sha1(json.dumps(value).encode()).hexdigest()}"'
        if method == "GET" and headers.get("If-None-Match") == tag:
            return 304, {"Date": own["Date"]}, None
        return status, own | {"ETag": tag}, operation.reply(status, value)

    @_route("GET", "")
    def _get_repository(self, user, query):
        return 200, {"permissions": {"push": True, "admin": user == "owner"}, "has_issues": True}

    @_route("GET", "/collaborators/{username}/permission")
    def _get_permission(self, user, query, login):
        return 200, {"permission": {"owner": "admin", "eeebot": "write"}.get(login, "read")}

    @_route("GET", "/labels")
    def _get_labels(self, user, query):
        return 200, self._labels

    @_route("POST", "/labels")
    def _post_label(self, user, fields):
        self._labels.append(fields)
        return 201, fields

    @_route("GET", "/issues")
    def _get_issues(self, user, query):
        return 200, [
            each
            for each in reversed(self._issues.values())
            if query.get("state", "open") in ("all", each["state"])
            and each["updated_at"] >= query.get("since", "")
            and ("labels" not in query or {"name": query["labels"]} in each["labels"])
        ]

    @_route("GET", "/issues/{issue_number}")
    def _get_issue(self, user, query, number):
        return (200, self._issues[number]) if number in self._issues else _NOT_FOUND

    @_route("PATCH", "/issues/{issue_number}")
    def _patch_issue(self, user, fields, number):
        self.edit(user, number, **fields)
        return 200, self._issues[number]

    @_route("GET", "/issues/{issue_number}/events")
    def _get_events(self, user, query, number):
        # The description lists only some kinds of event here. A closing has the shape of a lock.
        events = self._lists["events", number]
        return 200, [each if "label" in each else each | {"lock_reason": None} for each in events]

    @_route("GET", "/issues/{issue_number}/comments")
    def _get_comments(self, user, query, number):
        return 200, self._lists["comments", number]

    @_route("POST", "/issues/{issue_number}/comments")
    def _post_comment(self, user, fields, number):
        return 201, self.comment(user, number, fields["body"])

    @_route("DELETE", "/issues/comments/{comment_id}")
    def _delete_comment(self, user, query, unwanted):
        for number in self._issues:
            comments = self._lists["comments", number]
            comments[:] = [each for each in comments if each["id"] != unwanted]
        return 204, None

    @_route("GET", "/pulls")
    def _get_pulls(self, user, query):
        return 200, [p for p in self.pulls() if f"owner:{p['head']['ref']}" == query["head"]]

    @_route("POST", "/pulls")
    def _post_pull(self, user, fields):
        if any((p["head"]["ref"], p["state"]) == (fields["head"], "open") for p in self.pulls()):
            errors = [{"code": "custom", "message": "A pull request already exists"}]
            return 422, {"message": "Validation Failed", "errors": errors}
        return 201, self._pull(
            self.open_pull(user, fields["head"], fields["title"], fields["body"])
        )

    @_route("GET", "/pulls/{pull_number}")
    def _get_pull(self, user, query, number):
        return 200, self._pull(number)

    @_route("PATCH", "/pulls/{pull_number}")
    def _patch_pull(self, user, fields, number):
        self.edit(user, number, **fields)
        return 200, self._pull(number)

    @_route("GET", "/pulls/{pull_number}/reviews")
    def _get_reviews(self, user, query, number):
        return 200, self._lists["reviews", number]

    @_route("GET", "/pulls/{pull_number}/reviews/{review_id}/comments")
    def _get_line_comments(self, user, query, number, review):
        return 200, self._lists["lines", review]

    @_route("POST", "/statuses/{sha}")
    def _post_status(self, user, fields, commit):
        assert len(fields["description"]) <= 140
        return 201, self._add(("statuses", commit), fields)

    @_route("GET", "/commits/{ref}/status")
    def _get_statuses(self, user, query, commit):
        return 200, {"statuses": self._lists["statuses", commit]}

    @_route("GET", "/commits/{ref}/check-runs")
    def _get_checks(self, user, query, commit):
        return 200, {"check_runs": self._lists["checks", commit]}

    @_route("GET", "/check-runs/{check_run_id}/annotations")
    def _get_annotations(self, user, query, check):
        return 200, self._lists["annotations", check]


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        forge = self.server.forge
        try:
            answer = forge.answer(self.command, self.path, self.headers, json.loads(sent or "null"))
        except ValidationError as error:
            forge.faults.append(f"{self.command} {self.path}: {error.json_path}: {error.message}")
            answer = 500, {}, None
        except Exception:
            forge.faults.append(f"{self.command} {self.path}\n{traceback.format_exc()[-2000:]}")
            answer = 500, {}, None
        status, headers, body = answer
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):  # The client hangs up on a reply that is too large.
            if body is not None:
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = _serve  # noqa: N815
