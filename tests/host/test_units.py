import os
import pwd
import re
import signal
import subprocess
from http.client import HTTPConnection

import pytest

from eeebot.base.errors import EeebotError
from eeebot.heartbeat.beat import BUILT_IN
from eeebot.host import exits, installation, schedule, systemd, users
from support import programs, units
from support.project import FIX, Project, refusal, run

QUIET = {"without": [name for name in BUILT_IN if name not in ("cycle", "timers")]}


@pytest.mark.parametrize("kind", ["system", "user"])
def test_systemd_accepts_every_installed_unit(project, root, tmp_path, kind):
    programs.require("systemd-analyze")
    planned = installation.plan(project.root, kind, "shop", [], root)
    systemd.install(planned, "daemon" if kind == "system" else None)
    names = [job.unit("shop") for job in schedule.jobs()]
    names += [name.replace(".timer", ".service") for name in names]
    verify = ["systemd-analyze", f"--{kind}", "verify", "--recursive-errors=no", "--man=no"]
    where = {"SYSTEMD_UNIT_PATH": f"{planned.units}:", "XDG_RUNTIME_DIR": str(tmp_path)}

    assert "eeebot" not in run(*verify, *names, **where).stderr

    (planned.units / "eeebot-.service.d/99-typo.conf").write_text("[Service]\nMemoryMux=1G\n")
    assert "MemoryMux" in run(*verify, names[-1], **where, status=None).stderr


def test_every_units_own_command_line_runs_and_its_exit_is_recorded(broken, model, install):
    model.will(*FIX)
    installed = install()
    jobs = [job.name for job in schedule.jobs() if job.period]
    last = ["survey", "cycle"]  # So that the night has nothing to ask a model about.

    for job in (*(each for each in jobs if each not in last), *last):
        done = units.start(installed, job)
        assert done.returncode == 0 and done.stdout, f"{job}: {done.stderr}"
        assert exits.last(broken.private, job).result == "success"

    assert broken.records()[0]["outcome"] == "integrated"
    broken.assert_sound()


def test_the_dashboards_own_command_line_serves_it(install):
    os.environ["EEEBOT_SERVE_PORT"] = "0"
    environment, command = units.command_of(install(), "serve")
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([*environment, *command], **options) as server:
        try:
            port = re.search(r"http://\S+:(\d+)", server.stdout.readline())[1]
            connection = HTTPConnection("127.0.0.1", int(port))
            connection.request("GET", "/")
            assert connection.getresponse().status == 200
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def test_a_cycle_that_crashes_at_import_is_reported_once_and_so_is_its_recovery(
    project, inbox, install, tmp_path
):
    project.configure(heartbeat=QUIET)
    (tmp_path / "filelock.py").write_text("raise ImportError('half an upgrade')")
    installed = install()
    sound = installed.env_file.read_text()
    installed.env_file.write_text(f"{sound}PYTHONPATH={tmp_path}\n")

    for _ in range(3):
        assert "Traceback" in units.start(installed, "cycle").stderr
    for _ in range(2):
        units.start(installed, "heartbeat")

    [message] = inbox.take()
    assert "cycle failed (3 runs in a row since " in message
    assert "ImportError: half an upgrade" in message and "Traceback" not in message
    installed.env_file.write_text(sound)
    units.start(installed, "cycle")
    units.start(installed, "heartbeat")
    assert "all is well\nEnded, cycle: " in inbox.take()[0]


def test_the_heartbeat_outlives_its_git_library(project, inbox, install, tmp_path):
    (tmp_path / "dulwich.py").write_text("raise ImportError('no dulwich')")
    installed = install()
    installed.env_file.write_text(f"{installed.env_file.read_text()}PYTHONPATH={tmp_path}\n")
    assert units.start(installed, "heartbeat").returncode == 0
    assert "cycle: probe_unavailable: ImportError: no dulwich" in inbox.take()[0]


def test_a_heartbeat_that_cannot_start_raises_one_alarm_from_the_shell(project, inbox, install):
    programs.require("curl")
    os.environ.update(
        EEEBOT_TELEGRAM_URL=inbox.url, EEEBOT_TELEGRAM_TOKEN="1:a", EEEBOT_TELEGRAM_CHAT="7"
    )
    installed = install()
    installed.env_file.write_text(f"{installed.env_file.read_text()}EEEBOT_RUNTIME=/gone/python\n")

    for _ in range(2):
        units.start(installed, "heartbeat")

    assert inbox.paths == ["/topic?tpl=yes&m={{.message}}", "/bot1:a/sendMessage"]
    assert ["the heartbeat itself fails" in text for text in inbox.take()] == [True, True]


def test_only_one_unit_starts_as_root_and_all_are_capped(project, root):
    planned = installation.plan(project.root, "system", None, [], root)
    systemd.install(planned, "nobody")
    found = {job.name: dict(units.settings_of(planned, job.name)) for job in schedule.jobs()}

    assert [job for job, unit in found.items() if unit["User"] != "nobody"] == ["verify-promotions"]
    assert "CAP_SETUID" in found["verify-promotions"]["CapabilityBoundingSet"]
    for unit in found.values():
        assert unit["MemoryMax"] and int(unit["Nice"]) > 0 and unit["NoNewPrivileges"] == "yes"
        hiding_proc = {"ProtectKernelTunables", "ProtectKernelLogs", "ProtectHostname"}
        assert not unit.keys() & {*hiding_proc, "ProcSubset", "RestrictNamespaces"}


def test_a_user_install_has_nothing_that_needs_privileges(install):
    unit = dict(units.settings_of(install(), "verify-promotions"))
    assert not unit.keys() & {"User", "CapabilityBoundingSet", "ProtectSystem"}


def test_keys_are_in_one_file_that_only_its_owner_reads_and_that_is_never_replaced(install, root):
    os.environ["EEEBOT_API_KEY"] = "sk-first-0123456789"
    file = install().env_file
    file.chmod(0o644)
    os.environ["EEEBOT_API_KEY"] = "sk-second-0123456789"
    install()
    files = filter(lambda each: each.is_file(), root.rglob("*"))
    assert [each for each in files if "sk-first" in each.read_text()] == [file]
    assert file.stat().st_mode & 0o777 == 0o600


def test_two_instances_share_the_templates_until_both_are_removed(project, install, root, tmp_path):
    first = install("--without", "serve")
    (second := Project.create(tmp_path / "second", {"a": ""})).private.mkdir()
    assert "is taken by" in second.refusal("install", "--root", root, "--name", first.name)
    systemd.install(installation.plan(second.root, "user", None, [], root), None)
    enabled = [link.name for link in first.units.glob("*.wants/*")]
    jobs = len(schedule.jobs())
    assert len(enabled) == 2 * jobs - 1 and f"eeebot-serve@{first.name}.service" not in enabled

    project.eeebot("install", "--root", root, "--remove")
    assert [link.exists() for link in first.units.glob("*.wants/*")] == [True] * jobs
    second.eeebot("install", "--root", root, "--remove", "--name", "second")

    assert not list(first.units.rglob("eeebot*")) and first.env_file.exists()


@pytest.fixture
def systemctl(root, tmp_path):
    """A recorder in its place, since no test may touch a real systemd."""
    (folder := tmp_path / "programs").mkdir()
    (folder / "systemctl").write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/calls\n')
    (folder / "systemctl").chmod(0o755)
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    return folder / "systemctl"


def test_install_reloads_systemd_and_starts_what_is_wanted(project, systemctl, tmp_path):
    project.eeebot("install", "--name", "shop")
    project.eeebot("install", "--without", "curate")
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls[1] == "--user daemon-reload"
    assert calls[2].startswith("--user start --no-block eeebot-cycle@shop.timer ")
    assert calls[3] == "--user restart --no-block eeebot-serve@shop.service"
    assert "--user stop eeebot-curate@shop.timer" in calls and "curate" not in calls[-2]


def test_without_systemd_nothing_is_written_and_cron_is_offered(project, systemctl, tmp_path):
    systemctl.write_text("#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n")
    assert "eeebot crontab" in project.refusal("install")
    assert not (tmp_path / "config").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--name", "a/b"], "cannot name a unit"), (["--without", "cycles"], "no job cycles")],
)
def test_a_bad_option_is_refused(project, root, options, cause):
    assert cause in project.refusal("install", "--root", root, *options)


def test_a_folder_that_is_no_instance_is_refused(root, tmp_path):
    plain = Project.create(tmp_path / "plain", {"a": ""})
    assert "eeebot init" in refusal("-C", plain.root, "install", "--root", root)


def test_a_system_install_refuses_root_and_a_harness_that_the_loop_owns(project, root):
    cause = "belongs to root" if os.geteuid() == 0 else "could change the harness"
    assert cause in project.refusal("install", "--system", "--root", root)


def test_a_harness_file_that_anyone_may_write_is_found(project, tmp_path, monkeypatch):
    (script := tmp_path / "script").touch(0o644)
    monkeypatch.setattr(users, "require_readable", lambda _: None)
    monkeypatch.setattr(users, "_harness", lambda: [script])
    os.environ["EEEBOT_USER"] = "nobody"
    assert users.require_sound_for_system(project.root) == "nobody"
    script.chmod(0o646)
    with pytest.raises(EeebotError, match="nobody could change the harness"):
        users.require_sound_for_system(project.root)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_the_root_unit_records_its_exit_as_the_loops_user():
    folder = run("mktemp", "-d").stdout.strip()  # pytest's own folders are closed to other users.
    try:
        run("sh", "-c", f"cp {schedule.UNITS.parent}/watch . && mkdir .git", cwd=folder)
        run("chown", "-R", "nobody", folder)
        unit = {"INSTANCE": folder, "EEEBOT_USER": "nobody", "SERVICE_RESULT": "success"}
        run("sh", f"{folder}/watch", "run", "echo", "job", **unit)
        run("sh", f"{folder}/watch", "record", "job", **unit)
        assert os.stat(f"{folder}/.git/eeebot/exits/job").st_uid == pwd.getpwnam("nobody").pw_uid
        assert run("find", folder, "-user", "root").stdout == ""
    finally:
        run("rm", "-r", folder)
