"""`make demo-forge`: an issue becomes a pull request on a real Gitea, is revised, and is merged."""

import os
import shutil
import sys

import demo
from demo import HARNESS, scene
from support import browser, gitea
from support.forges import pushable
from support.project import Project
from support.scripted_model import ScriptedModel, edit, finish, propose, together

INSTANCE = ".demo-forge"
SCRIPT, TEST = "scripts/log_digest.py", "tests/test_log_digest.py"
REPORT = "nginx writes `[warn]` and not `warning`, and the digest of my log leaves those lines out."
NEW_TEST = """\
def test_a_short_warning_counts():
    assert digest(["warn: disk 1 is slow"]) == {"warn: disk N is slow": 1}


def test_messages"""


def cycle():
    command = ["make", "cycle", f"INSTANCE={INSTANCE}"]
    demo.run("make", "--no-print-directory", *command[1:], shown=command)


def set_up(forge):
    scene("A starter instance, with a remote on Gitea")
    shutil.rmtree(HARNESS / INSTANCE, ignore_errors=True)
    demo.eeebot("init", INSTANCE)
    project = Project(HARNESS / INSTANCE)
    project.git("config", "commit.gpgsign", "false")
    project.git("remote", "add", "origin", forge.remote)
    project.commit({"eeebot.yaml": project.read("eeebot.yaml") + "forge: {kind: gitea}\n"})
    project.git("-c", "credential.helper=", "push", "-q", pushable(forge), "main")
    token = forge.tokens["eeebot"]
    os.environ.update(EEEBOT_FORGE_TOKEN=token, EEEBOT_GIT_TOKEN=token)
    print("\nCommitted `forge: {kind: gitea}`, and set EEEBOT_FORGE_TOKEN and EEEBOT_GIT_TOKEN.")
    cycle()


def label_an_issue(forge, model):
    scene("1. A stranger reports a bug, and the owner puts the label on it")
    issue = forge.open_issue("stranger", "The log digest misses short warnings", REPORT)
    forge.label(issue)
    model.will(
        propose("Count lines that say warn", [SCRIPT, TEST]),
        together(
            edit(TEST, "def test_messages", NEW_TEST),
            edit(SCRIPT, "error|warning|", "error|warn|warning|"),
        ),
        finish("Count lines that say warn. The pattern knew only the long spelling."),
    )
    cycle()
    (pull,) = forge.pulls()
    print(f"\n{pull['html_url']}: {pull['title']}\n\n{pull['body']}")
    return issue, pull


def request_changes(forge, model, pull):
    scene("2. The owner requests changes, with a comment on a line")
    remark = (SCRIPT, 10, "One alternative is enough: `warn(?:ing)?`.")
    forge.review("owner", pull["number"], "changes", "Nearly there.", [remark])
    model.will(
        edit(SCRIPT, "warn|warning", "warn(?:ing)?"),
        finish("Match both spellings with one alternative."),
    )
    cycle()
    (reply,) = forge.comments(pull["number"])
    print("\n" + reply.partition("\n")[2])


def squash(forge, issue, pull):
    scene("3. The owner squashes it")
    forge.squash(pull["number"])
    cycle()
    demo.eeebot("-C", INSTANCE, "log")
    forge.settle()
    state = forge.issue(issue)["state"]
    print(f"\nIssue {issue} is {state}.")
    outcomes = sorted(record["outcome"] for record in Project(HARNESS / INSTANCE).records())
    if (state, outcomes) != ("closed", ["integrated", "revised"]):
        sys.exit("The demo did not end as it should.")


def photograph(pull):
    with browser.Browser() as tab:
        tab.look(width=1100)
        tab.open(pull["html_url"])
        (HARNESS / "docs/pull-request.png").write_bytes(tab.screenshot())


def main():
    if not gitea.PROGRAM:
        sys.exit(f"eeebot: {gitea.MISSING}")
    print("The model here is SCRIPTED. Gitea is real, and listens on loopback only.")
    with gitea.Gitea() as server, ScriptedModel() as model:
        os.environ.update(EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted")
        for name in ("EEEBOT_API_KEY", "EEEBOT_GIT_USERNAME"):
            os.environ.pop(name, None)
        demo.choose_the_sandbox(live=False)
        forge = gitea.GiteaRepository(server, "scripts")
        set_up(forge)
        issue, pull = label_an_issue(forge, model)
        request_changes(forge, model, pull)
        if "--screenshot" in sys.argv:
            photograph(pull)
        squash(forge, issue, pull)
        if sys.stdin.isatty():
            input(f"\nLook at {pull['html_url']}, then press Enter to stop Gitea. ")


if __name__ == "__main__":
    main()
