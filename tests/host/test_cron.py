import fcntl
import os
import random
import re
import socket

import pytest

from eeebot.base.errors import EeebotError
from eeebot.base.home import HOME
from eeebot.host import env_file, exits, schedule
from support.project import run

WATCH = ("sh", HOME / "host/watch")


@pytest.fixture
def crontab(project, root):
    return project.eeebot("crontab", "--name", "shop")


def variables_in(crontab):
    return dict(re.findall(r"^(\w+)=(.*)", crontab, re.M))


def test_the_crontab_has_the_units_schedule(crontab):
    times = re.findall(r"^([^#@\n][-\d/* ]+) /bin/sh \S+ cron (\S+)", crontab, re.M)
    assert {job: when for when, job in times} == {
        "cycle": "4-59/15 * * * *",
        "reflect": "25-59/30 * * * *",
        "curate": "0 0 * * *",
        "strategize": "0 3 * * *",
        "verify-promotions": "5-59/15 * * * *",
        "validators": "20 0-23/6 * * *",
        "skill-evals": "30 4 * * *",
        "survey": "45 0 * * *",
        "local-ci": "15 0-23/4 * * *",
        "action-index": "5 0 * * *",
        "archive": "10 0-23/1 * * *",
        "host-metrics": "10 0-23/6 * * *",
        "host-capabilities": "0 1 * * *",
        "publish": "0-59/15 * * * *",
        "heartbeat": "0-59/30 * * * *",
    }
    assert re.search(r"^@reboot sleep 240; .* cron cycle 180m .* cron publish ", crontab, re.M)
    assert re.search(r"^@reboot \S+ \S+ cron serve 2", crontab, re.M)
    assert len(re.findall("^# [a-z-]+: ", crontab, re.M)) == len(schedule.jobs())


def test_a_crontabs_line_runs_its_job_with_the_keys_and_records_the_exit(project, inbox, crontab):
    project.configure(heartbeat={"collectors": [{"name": "bad", "run": "false"}]})
    line = re.search(r"^0-59/30 \* \* \* \* (.*) \| logger", crontab, re.M)[1]
    variables = (f"{name}={value}" for name, value in variables_in(crontab).items())

    said = run("env", "-i", f"PATH={os.environ['PATH']}", *variables, "sh", "-c", line).stdout

    assert "Sent by webhook." in said and inbox.paths == ["/topic?tpl=yes&m={{.message}}"]
    assert exits.last(project.private, "heartbeat").result == "success"


def test_cron_records_a_time_out_and_a_lost_file_and_starts_no_job_twice(
    project, crontab, tmp_path
):
    (slow := tmp_path / "slow").write_text("#!/bin/sh\nexec sleep 600\n")
    slow.chmod(0o755)
    variables = variables_in(crontab) | {"EEEBOT_RUNTIME": str(slow)}

    run(*WATCH, "cron", "cycle", "0.5s", **variables, status=124)
    assert exits.last(project.private, "cycle").trouble("cycle").startswith("cycle ran out of time")
    with open(project.private / "exits/cycle.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run(*WATCH, "cron", "cycle", "0.5s", **variables)
    os.unlink(variables["EEEBOT_ENV_FILE"])
    run(*WATCH, "cron", "cycle", "9s", **variables, status=2)

    last = exits.last(project.private, "cycle")
    assert last.failures == 2 and "shop.env: No such file" in last.last_words


def test_a_job_keeps_its_status_and_output_where_no_record_can_be_written(tmp_path):
    job = ("sh", "-c", "echo out; echo err >&2; exit 3")
    done = run(*WATCH, "run", *job, "job", INSTANCE=str(tmp_path / "moved"), status=3)
    assert done.stdout == "out\n" and "err\n" in done.stderr
    assert not (tmp_path / "moved").exists()


def test_the_shell_reads_whatever_is_accepted_as_python_does(tmp_path):
    chance, lines, expected = random.Random(3), [], {}
    file = tmp_path / "settings.env"
    for number in range(600):
        value = "".join(chance.choices("ab =&#$'\"\\;`é*", k=chance.randint(0, 6)))
        quote, gap = chance.choice(["", "'", '"']), chance.choice(["", " ", "\t"])
        line = f"{gap}K_{number}{gap}={gap}{quote}{value}{quote}{gap}" + chance.choice(["", "\r"])
        file.write_bytes(line.encode())
        try:
            expected |= env_file.read(file)
        except EeebotError:
            continue
        lines += [line, "# K_0=comment", ""]
    file.write_bytes("\n".join(lines[:-2]).encode())

    load = 'watch=$1; set -- load "$2"; . "$watch"; env'
    seen = run("sh", "-c", load, "sh", WATCH[1], file, INSTANCE="/").stdout

    assert 100 < len(expected) < 600
    assert dict(re.findall(r"^(K_\d+)=(.*)", seen, re.M)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("export EEEBOT_API_KEY=hunter2", r":1: .*Remove `export`"),
        ("\nEEEBOT_API_KEY=hunter2 # mine", r":2: .*comment"),
        ("EEEBOT_API_KEY=\u201chunter2\u201d", "curly quote"),
        ("EEEBOT_API_KEY=hunter2\u00a0", "invisible"),
        ("EEEBOT_API_KEY: hunter2", "not NAME=value"),
        ("eeebot_api_key=hunter2", "Write EEEBOT_API_KEY"),
        ("EEEBOT_API_KEY=hunter2\nEEEBOT_API_KEY=", "set twice"),
        ("EEEBOT_PYTHON=$HOME/python", "not expanded"),
        ("\ufeffEEEBOT_API_KEY=hunter2", "byte order mark"),
        ("#" * 70_000, "not a short"),
    ],
    ids=range(10),
)
def test_what_a_scheduler_would_misread_is_refused_without_quoting_it(tmp_path, content, cause):
    (file := tmp_path / "a.env").write_text(content)
    with pytest.raises(EeebotError, match=cause) as refused:
        env_file.read(file)
    assert "hunter2" not in str(refused.value)


def test_a_new_file_holds_this_shells_settings(tmp_path):
    settings = {"EEEBOT_API_KEY": "a$b #c\\", "EEEBOT_MODEL": "it's", "EEEBOT_SANDBOX": "none"}
    settings |= {"EEEBOT_TARGETS": "heldout.pass_rate=1 feeds.stale=off", "EEEBOT_SERVE_PORT": "81"}
    os.environ.update(settings, EEEBOT_HELDOUT="../checks", EEEBOT_OVERRIDE="just this once")
    env_file.ensure(file := tmp_path / "new.env")
    written = {name: value for name, value in env_file.read(file).items() if value}
    assert written == settings | {"EEEBOT_HELDOUT": os.path.abspath("../checks")}


def test_each_dashboard_gets_a_port_that_no_other_and_no_gateway_has(tmp_path, monkeypatch):
    monkeypatch.setattr(env_file, "_is_in_use", lambda _: False)  # Whatever this host runs.
    os.environ["EEEBOT_GATEWAY_URL"] = "http://localhost:8081/v1"
    files = [tmp_path / f"{name}.env" for name in "abc"]
    assert all(map(env_file.ensure, files))
    assert [env_file.read(file)["EEEBOT_SERVE_PORT"] for file in files] == ["8080", "8082", "8083"]


def test_a_dashboard_gets_no_port_on_which_something_listens(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        monkeypatch.setattr(env_file.host, "SERVE_PORT", port := other.getsockname()[1])
        env_file.ensure(file := tmp_path / "new.env")
    assert int(env_file.read(file)["EEEBOT_SERVE_PORT"]) > port
