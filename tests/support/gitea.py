"""A real Gitea on loopback, with an owner, the loop's account and a stranger."""

import base64
import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

from eeebot.base.home import HOME

PROGRAM = shutil.which("gitea", path=f"{HOME}/.tools/gitea/bin:{os.environ['PATH']}")
MISSING = "Gitea is not installed. `sh tests/forge/install` gets it."
PASSWORD = "only-on-loopback"
LEAST_SCOPES = ["write:issue", "write:repository"]
_SETTINGS = """\
APP_NAME = Gitea
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = 5
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""
_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def http(method, url, authorization, fields=None):
    headers = {"Authorization": authorization, "Content-Type": "application/json"}
    body = json.dumps(fields).encode() if fields else None
    with _opener.open(urllib.request.Request(url, body, headers, method=method)) as answer:
        return json.loads(answer.read() or "null")


class Gitea:
    def __enter__(self):
        # Not under the tests' own folder, which is closed to the user that Gitea may run as.
        self._folder = Path(tempfile.mkdtemp(prefix="gitea-"))
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self._as = {"user": user.pw_uid, "group": user.pw_gid} if os.geteuid() == 0 else {}
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        settings = _SETTINGS.format(user=user.pw_name, folder=self._folder, port=port)
        (self._folder / "app.ini").write_text(settings)
        shutil.copy(PROGRAM, self._folder / "gitea")
        for path in (self._folder, self._folder / "app.ini"):
            os.chown(path, user.pw_uid, user.pw_gid)
        self._environment = {"HOME": str(self._folder), "USER": user.pw_name, "PATH": os.defpath}
        self._server = self._start("web", output=(self._folder / "log").open("w"))
        try:
            self._wait_until_up()
            self._add_users()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._server.kill()
        self._server.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def call(self, user, method, path, /, **fields):
        return http(method, f"{self.url}/api/v1/{path}", f"token {self.tokens[user]}", fields)

    def new_token(self, user, scopes):
        login = base64.b64encode(f"{user}:{PASSWORD}".encode()).decode()
        fields = {"name": os.urandom(4).hex(), "scopes": scopes}
        url = f"{self.url}/api/v1/users/{user}/tokens"
        return http("POST", url, f"Basic {login}", fields)["sha1"]

    def _start(self, *arguments, output):
        command = [self._folder / "gitea", "--config", self._folder / "app.ini", *arguments]
        options = {"cwd": self._folder, "env": self._environment, **self._as}
        return subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)

    def _wait_until_up(self):
        for _ in range(1200):
            assert self._server.poll() is None, (self._folder / "log").read_text()
            try:
                return _opener.open(f"{self.url}/api/healthz").close()
            except urllib.error.URLError:
                time.sleep(0.1)
        raise TimeoutError("Gitea did not start")

    def _add_users(self):
        """The command is slow to start, so it makes only the admin who makes the others."""
        who = ["--username", "root", "--password", PASSWORD, "--email", "root@example.com"]
        command = ["admin", "user", "create", *who, "--admin", "--must-change-password=false"]
        adding = self._start(*command, output=subprocess.PIPE)
        said = adding.communicate()[0]
        assert adding.returncode == 0, said
        self.tokens = {"root": self.new_token("root", ["all"])}
        for name in ("owner", "eeebot", "stranger"):
            login = {"username": name, "password": PASSWORD, "email": f"{name}@example.com"}
            self.call("root", "POST", "admin/users", **login, must_change_password=False)
            self.tokens[name] = self.new_token(name, LEAST_SCOPES if name == "eeebot" else ["all"])


class GiteaRepository:
    """A new repository of the owner's, to which the loop's account may write."""

    def __init__(self, gitea, name, owner="owner"):
        self._gitea, self._path = gitea, f"repos/{owner}/{name}"
        gitea.call(
            "owner", "POST", "user/repos" if owner == "owner" else f"orgs/{owner}/repos", name=name
        )
        self.call("owner", "PUT", "collaborators/eeebot", permission="write")
        self.tokens = gitea.tokens
        self.remote = f"{gitea.url}/{owner}/{name}.git"
        self.api = f"{gitea.url}/api/v1/{self._path}"
        self.settings = {"kind": "gitea"}

    def call(self, user, method, path, /, **fields):
        return self._gitea.call(user, method, f"{self._path}/{path}", **fields)

    def tick(self):
        """Let enough time pass that the next change has a later time."""
        time.sleep(1.02 - time.time() % 1)

    def settle(self):
        self.tick()
        self.tick()

    def open_issue(self, user, title, body=""):
        return self.call(user, "POST", "issues", title=title, body=body)["number"]

    def label(self, number, name="eeebot", user="owner"):
        if name not in self.labels():
            self.call(user, "POST", "labels", name=name, color="888888")
        self.tick()  # Gitea reads the clock once for the event, and once for the issue.
        self.call(user, "POST", f"issues/{number}/labels", labels=[name])

    def unlabel(self, number, name="eeebot"):
        (label,) = (each for each in self.issue(number)["labels"] if each["name"] == name)
        self.call("owner", "DELETE", f"issues/{number}/labels/{label['id']}")

    def edit(self, user, number, **fields):
        self.call(user, "PATCH", f"issues/{number}", **fields)

    def delete(self, number):
        self.call("owner", "DELETE", f"issues/{number}")

    def comment(self, user, number, text):
        self.call(user, "POST", f"issues/{number}/comments", body=text)

    def review(self, user, number, state, text, lines=()):
        event = {"changes": "REQUEST_CHANGES", "approved": "APPROVED", "comment": "COMMENT"}[state]
        comments = [{"path": p, "new_position": line, "body": words} for p, line, words in lines]
        self.call(
            user, "POST", f"pulls/{number}/reviews", event=event, body=text, comments=comments
        )

    def squash(self, number, message=""):
        for _ in range(300):  # Gitea first works out whether it can be merged.
            if self.call("owner", "GET", f"pulls/{number}")["mergeable"]:
                break
            time.sleep(0.1)
        self.call("owner", "POST", f"pulls/{number}/merge", Do="squash", MergeMessageField=message)

    def report_ci(self, commit, name, has_passed, text=""):
        state = "success" if has_passed else "failure"
        self.call(
            "owner", "POST", f"statuses/{commit}", context=name, state=state, description=text
        )

    def issue(self, number):
        return self.call("owner", "GET", f"issues/{number}")

    def pulls(self):
        return self.call("owner", "GET", "pulls?state=all&sort=oldest")

    def comments(self, number):
        return [each["body"] for each in self.call("owner", "GET", f"issues/{number}/comments")]

    def statuses(self, commit):
        found = self.call("owner", "GET", f"commits/{commit}/status")["statuses"] or []
        return {each["context"]: each["status"] for each in found}

    def labels(self):
        return [each["name"] for each in self.call("owner", "GET", "labels")]
