import errno
import os
import random

import pytest

from eeebot.heartbeat import news, results
from eeebot.host import channels
from support.inbox import Inbox
from support.project import wait

TOKEN = "123456:AAtest_token-0123456789"


@pytest.fixture
def log(monitor, tmp_path):
    (file := tmp_path / "app.log").write_text("started\n")
    monitor.watch({"name": "app", "run": f"cat {file}", "alert": "ERROR"})
    return file


@pytest.fixture
def telegram():
    with Inbox() as inbox:
        os.environ.update(
            EEEBOT_TELEGRAM_URL=inbox.url, EEEBOT_TELEGRAM_TOKEN=TOKEN, EEEBOT_TELEGRAM_CHAT="-1001"
        )
        yield inbox


def test_a_problem_is_announced_once_and_so_is_its_end(monitor, log):
    refs = monitor.project.refs()
    assert monitor.beat() == []
    log.write_text("ERROR 1\n")
    [start] = monitor.beat()
    assert "New, app: 1 matching line, lastly: ERROR 1" in start and start in monitor.journal
    log.write_text("ERROR 1\nERROR 2\n")
    assert monitor.beat() == []
    log.write_text("fine\n")
    [end] = monitor.beat()
    assert "all is well" in end and "Ended, app: 2 matching lines" in end
    assert monitor.beat() == []
    assert monitor.project.refs() == refs


def test_a_problem_does_not_end_because_its_collector_cannot_be_read(monitor, log):
    log.write_text("ERROR\n")
    monitor.beat()
    log.unlink()
    [message] = monitor.beat()
    assert "2 problems" in message and "Ended" not in message


def test_broken_settings_are_reported_and_end_no_problem(monitor, log):
    log.write_text("ERROR\n")
    monitor.beat()
    monitor.project.commit({"eeebot.yaml": "heartbeet: {}\n"})

    [message] = monitor.beat()

    assert "Did you mean `heartbeat`?" in message and "Ended" not in message
    assert monitor.results["disk"]["probe"] == "present"


def test_what_one_channel_missed_goes_out_next_time_on_that_channel(monitor, log, telegram):
    telegram.status = 429
    log.write_text("ERROR\n")
    wait(minutes=0)
    assert len(monitor.beat()) == 1
    assert "Not sent by Telegram" in monitor.journal and TOKEN not in monitor.journal
    assert "HTTP 429" in results.latest(monitor.project.private).undelivered["Telegram"]
    log.write_text("fine\n")
    wait(minutes=30)
    assert len(monitor.beat()) == 1
    telegram.status = 200

    assert monitor.beat() == []

    [late] = telegram.messages
    assert telegram.paths == [f"/bot{TOKEN}/sendMessage"]
    assert late["chat_id"] == "-1001" and "parse_mode" not in late
    _, start, end = late["text"].splitlines()
    assert start.startswith("New, app") and "[seen " in start and end.startswith("Ended, app")
    monitor.beat()
    assert len(telegram.messages) == 1


def test_a_webhooks_secret_path_stays_out_of_the_journal(monitor, log):
    monitor.inbox.status = 404
    log.write_text("ERROR\n")
    monitor.beat()
    assert "HTTP 404" in monitor.journal and "a-secret-path" not in monitor.journal


def test_a_full_disk_does_not_stop_the_message(monitor, log, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monitor.beat()
    monkeypatch.setattr(results, "write_json", full)
    log.write_text("ERROR\n")
    assert len(monitor.beat()) == 1


def test_a_logs_text_cannot_ring_a_slack_channel(monitor):
    channels.configured()["webhook"]("title", "<!channel> a & b")
    [sent] = monitor.inbox.messages
    assert sent["text"] == "title\n&lt;!channel&gt; a &amp; b"
    assert (sent["title"], sent["message"]) == ("title", "<!channel> a & b")


def test_any_message_fits_every_service():
    chance = random.Random(7)
    for _ in range(200):
        title, *lines = (
            chance.choice("aé😀") * chance.randint(1, 200) for _ in range(chance.randint(2, 60))
        )
        body = channels.fit(title, lines).splitlines()
        assert len("\n".join([title, *body]).encode()) < 4000
        assert body == lines or body[-1].startswith(f"… and {len(lines) - len(body) + 1} more")


def test_the_changes_announced_add_up_to_the_problems_that_stand():
    chance, before, heard = random.Random(11), {}, set()
    for _ in range(300):
        found = [
            {"name": name, "probe": "present", "problems": {k: k for k in chance.sample("xyz", 2)}}
            if chance.random() < 0.7
            else {"name": name, "probe": "probe_unavailable", "problems": {}, "summary": "gone"}
            for name in chance.sample("abc", chance.randint(0, 3))
        ]
        after = news.standing(before, found)
        for change in news.changes(before, after, "now"):
            assert ((change["collector"], change["text"]) in heard) == change["has_ended"]
            heard ^= {(change["collector"], change["text"])}
        assert heard == {(name, text) for name in after for text in after[name].values()}
        before = after
