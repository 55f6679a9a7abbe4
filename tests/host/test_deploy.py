import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from eeebot.base import clock, locks
from eeebot.base.home import HOME
from eeebot.host import installation
from eeebot.host.deploy import _switch
from eeebot.host.releases import Releases, eeebot_of
from support import units
from support.project import Project, eeebot, refusal, run

# A real environment, which borrows this one's packages in place of asking an index for them.
MAKE_VENV = f"""set -e
"$1" -m venv --without-pip .venv
own=$(echo .venv/lib/*/site-packages)
printf '%s\\n' "$PWD/lib" "{sysconfig.get_path("purelib")}" > "$own/borrowed.pth"
touch .venv/ready-run
"""


@pytest.fixture
def source(tmp_path):
    source = Project.create(tmp_path / "source", {"bin/make-venv": ""})
    for name in ("lib", "bin", "hooks", "host", "schemas"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(HOME / name, source.root / name, ignore=ignored, dirs_exist_ok=True)
    source.write({name: (HOME / name).read_bytes() for name in ("Makefile", "pyproject.toml")})
    source.git("add", ".")
    source.commit({"bin/make-venv": MAKE_VENV})
    return source


def test_deploy_upgrade_and_roll_back(project, source, root):
    os.environ["EEEBOT_SANDBOX"] = "none"  # A sandbox would hide the borrowed packages.
    releases = Releases(root)
    deploy = ["deploy", source.root, "--root", root, "--python", sys.executable]
    timer = "host/systemd/eeebot-cycle@.timer"
    eeebot(*deploy)
    first = releases.linked("current")
    run(*eeebot_of(releases.link), "-C", project.root, "install", "--root", root, PYTHONPATH="")
    installed = installation.of(project.root, root)
    assert installed.harness == releases.link
    assert not run("find", first, "-perm", "/022", "!", "-type", "l").stdout
    assert "live already" in eeebot(*deploy).stdout

    def in_use():
        """The release that the link and the hooks lead to, and the installed cadence."""
        assert str(releases.linked("current")) in (project.private / "launcher").read_text()
        return releases.linked("current"), "=15min" in (installed.units / timer[13:]).read_text()

    # One that cannot be imported never goes live.
    stage = "lib/eeebot/cycle/gate.py"
    source.commit({stage: source.read(stage) + "import nonsense\n"})
    assert "No module named 'nonsense'" in refusal(*deploy)

    # One that fails only on this instance does, and is taken back with its units.
    location = "lib/eeebot/git/formats.py"
    sound = source.read(location)
    fault = (
        "def require_supported(root, _):\n    assert '$' not in str(root) or 'install' in sys.argv"
    )
    faster = source.read(timer).replace("=15min", "=10min")
    files = {stage: (HOME / stage).read_text(), location: f"{sound}\nimport sys\n{fault}\n"}
    source.commit(files | {timer: faster})
    done = eeebot(*deploy, status=2)
    assert done.stdout.endswith("Switched.\nRolled back.\n") and "`doctor` crashed" in done.stderr
    assert in_use() == (first, True) and releases.linked("previous") is None
    assert list(releases.folder.glob("releases/*")) == [first]

    # A sound one waits for the cycle in flight.
    source.commit({location: sound})
    with locks.hold_cycle(project.private):
        command = [sys.executable, "-m", "eeebot", *deploy]
        upgrade = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert any(line.startswith("Waiting for the cycle") for line in upgrade.stdout)
        assert in_use() == (first, True)
        assert "another deploy is running" in refusal(*deploy)
    assert "is live" in upgrade.communicate()[0]
    second, is_slow = in_use()
    assert second != first and not is_slow
    assert units.start(installed, "host-metrics").returncode == 0

    eeebot("rollback", "--root", root)
    assert in_use() == (first, True) and releases.linked("previous") == second

    # What a broken release left behind does not stop its repair.
    (first / "lib/eeebot/cli/host.py").write_text("import nonsense\n")
    project.write({".git/eeebot/exits/cycle": f"{clock.stamp()} exit-code 1 1 {clock.stamp()}\n"})
    _switch(releases, [installed], first, second, print)
    assert in_use() == (second, False)


def test_what_cannot_be_deployed_or_rolled_back_is_refused(project, root):
    assert "not a checkout of eeebot" in refusal("deploy", project.root, "--root", root)
    assert "no earlier release" in refusal("rollback", "--root", root)


def test_old_releases_go_but_never_a_linked_one(root):
    releases = Releases(root)
    for name in "123456":
        (releases.folder / "releases" / name).mkdir(parents=True)
    releases.point("current", releases.folder / "releases/1")
    releases.prune()
    assert sorted(each.name for each in releases.folder.glob("releases/*")) == list("1456")
