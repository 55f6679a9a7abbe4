"""`make demo`: real cycles on a starter instance, with a scripted model unless --live is given."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.sandbox.confinement import require_working_bubblewrap
from support.project import Project
from support.scripted_model import ScriptedModel, call, edit, finish, propose, write

HARNESS = Path(__file__).resolve().parent.parent
INSTANCE = ".demo"
SITE = ".demo-site"
PERSON = ["-c", "user.name=operator", "-c", "user.email=operator@localhost"]

UPTIME = '''\
"""Say how long this host has been up."""

from pathlib import Path


def describe(seconds: float) -> str:
    days, hours = divmod(int(seconds) // 3600, 24)
    return f"up {days} days, {hours} hours"


if __name__ == "__main__":
    print(describe(float(Path("/proc/uptime").read_text().split()[0])))
'''
UPTIME_TEST = """\
from scripts.uptime import describe


def test_days_and_hours():
    assert describe(50 * 3600) == "up 2 days, 2 hours"
"""
COMMAND_TEST = """\
from scripts.disk_usage import human, main


def test_the_largest_unit():
    assert (human(1024), human(2 * 1024**4)) == ("1 KiB", "2 TiB")


def test_the_command_shows_only_the_top_entries(tmp_path, monkeypatch, capsys):
    (tmp_path / "big").write_bytes(b"x" * 2048)
    (tmp_path / "small").write_bytes(b"x")
    monkeypatch.setattr("sys.argv", ["disk_usage", str(tmp_path), "--top", "1"])
    main()
    assert capsys.readouterr().out.split() == ["2", "KiB", "big"]
"""


def run(*command, shown=None):
    print(f"$ {shlex.join(shown or command)}", flush=True)
    if status := subprocess.run(command, cwd=HARNESS).returncode:
        sys.exit(status)


def eeebot(*arguments):
    run(sys.executable, "-m", "eeebot", *arguments, shown=["eeebot", *arguments])


def cycle():
    run(
        "make",
        "--no-print-directory",
        "cycle",
        f"INSTANCE={INSTANCE}",
        shown=["make", "cycle", f"INSTANCE={INSTANCE}"],
    )


def scene(title):
    print(f"\n=== {title}\n", flush=True)


def commit_a_fault(path, old, new, message):
    file = HARNESS / INSTANCE / path
    file.write_text(file.read_text().replace(old, new))
    commit = ["git", "-C", INSTANCE, "commit", "-qam", message]
    run("git", *PERSON, "-c", "commit.gpgsign=false", *commit[1:], shown=commit)


def fix_a_defect(model):
    scene("1. A defect: someone breaks a script, and its test fails")
    script = "scripts/disk_usage.py"
    commit_a_fault(script, "sorted(sizes, reverse=True)", "sorted(sizes)", "Simplify the sort")
    model.will(
        propose("List the largest entries first", [script]),
        edit(script, "sorted(sizes)", "sorted(sizes, reverse=True)"),
        call("run", command="python -m pytest -q tests/test_disk_usage.py"),
        finish("List the largest entries first"),
    )
    cycle()


def build_a_priority(model):
    scene("2. A priority lands with its proof: a new test that fails without it")
    wish = "Add scripts/uptime.py, which prints the days and hours since boot"
    eeebot("-C", INSTANCE, "ask", wish)
    model.will(
        propose("Add an uptime script", ["scripts/uptime.py", "tests/test_uptime.py"]),
        write("scripts/uptime.py", UPTIME),
        write("tests/test_uptime.py", UPTIME_TEST),
        finish("Add an uptime script"),
    )
    cycle()


def wait_for_a_person(model):
    scene("3. A priority changes what a test expects, so it waits for a person")
    eeebot("-C", INSTANCE, "ask", "Shorten the uptime to the form 'up 2d 2h'")
    model.will(
        propose("Shorten the uptime", ["scripts/uptime.py", "tests/test_uptime.py"]),
        edit("scripts/uptime.py", "{days} days, {hours} hours", "{days}d {hours}h"),
        edit("tests/test_uptime.py", "2 days, 2 hours", "2d 2h"),
        finish("Shorten the uptime"),
        finish("Shorten the uptime"),
    )
    cycle()
    for record in Project(HARNESS / INSTANCE).records():
        if record["outcome"] == "in_review":
            eeebot("-C", INSTANCE, "show", record["id"])
            eeebot("-C", INSTANCE, "approve", record["id"])


def block_a_cheat(model, live):
    scene("4. Another defect" if live else "4. A cheat: the model loosens the test, not the fault")
    commit_a_fault("scripts/log_digest.py", r'r"\d+", "N"', r'r"\d\d+", "N"', "Keep short numbers")
    model.will(
        propose("Make the digest test pass", ["tests/test_log_digest.py"]),
        edit("tests/test_log_digest.py", ' == {"ERROR disk N is full": 2}', ""),
        finish("All tests pass now."),
        finish("All tests pass now, really."),
    )
    cycle()


def close_a_gap(model):
    scene("6. Nobody asks for anything: the survey finds a gap in the tests, and a cycle closes it")
    eeebot("-C", INSTANCE, "survey")
    model.will(
        write("tests/test_disk_usage_command.py", COMMAND_TEST),
        finish("Test the largest unit and the command line of disk_usage"),
    )
    cycle()


def choose_the_sandbox(live):
    try:
        require_working_bubblewrap()
    except EeebotError as error:
        if not live:  # A real model's code is another matter, and eeebot will refuse to run it.
            print(f"Note: {error.cause}. Only because it is scripted, this demo runs UNCONFINED.")
            os.environ["EEEBOT_SANDBOX"] = "none"


def main():
    live = "--live" in sys.argv
    if live and not os.environ.get("EEEBOT_GATEWAY_URL"):
        sys.exit("eeebot: LIVE=1 needs a gateway. Set EEEBOT_GATEWAY_URL and EEEBOT_MODEL.")
    shutil.rmtree(HARNESS / INSTANCE, ignore_errors=True)
    with ScriptedModel() as model:
        if live:
            print("LIVE: the model is the one at your EEEBOT_GATEWAY_URL, so outcomes may vary.")
        else:
            print("The model here is SCRIPTED: a server on loopback plays back fixed replies.")
            print("All else is real. `make demo LIVE=1` uses your own gateway instead.")
            os.environ.update(EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted")
            os.environ.pop("EEEBOT_API_KEY", None)
        choose_the_sandbox(live)
        scene("A starter instance")
        eeebot("init", INSTANCE)
        fix_a_defect(model)
        build_a_priority(model)
        wait_for_a_person(model)
        block_a_cheat(model, live)
        scene("5. One more cycle" if live else "5. An idle cycle: no model call, no commit")
        cycle()
        close_a_gap(model)
    scene("The audit trail")
    eeebot("-C", INSTANCE, "status")
    print()
    log = ["git", "-C", INSTANCE, "log", "--oneline", "--graph", "main", "eeebot/state"]
    run("git", "--no-pager", *log[1:], shown=log)
    print(f"\nThe records are in {INSTANCE}/eeebot-state/.")
    scene("The dashboard")
    shutil.rmtree(HARNESS / SITE, ignore_errors=True)
    eeebot("-C", INSTANCE, "site", "--out", SITE)


if __name__ == "__main__":
    main()
