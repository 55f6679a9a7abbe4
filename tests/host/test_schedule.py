from eeebot.cli import make
from eeebot.host import schedule


def test_the_units_have_the_promised_cadences():
    assert {job.name: job.cadence for job in schedule.jobs()} == {
        "cycle": "4 min after boot, every 15 min",
        "reflect": "25 min after boot, every 30 min",
        "curate": "daily 00:00",
        "strategize": "daily 03:00",
        "verify-promotions": "5 min after boot, every 15 min",
        "validators": "20 min after boot, every 6 h",
        "skill-evals": "daily 04:30",
        "survey": "daily 00:45",
        "local-ci": "every 4 h from 00:15",
        "action-index": "daily 00:05",
        "archive": "10 min after boot, every 1 h",
        "host-metrics": "10 min after boot, every 6 h",
        "host-capabilities": "10 min after boot, daily 01:00",
        "publish": "every 15 min, and after a cycle",
        "heartbeat": "every 30 min",
        "serve": "always on",
    }


def test_the_makefiles_jobs_are_exactly_the_units():
    stages = {"demand", "propose", "dedup", "execute", "gate", "integrate", "scorecard"}
    by_hand = {"channel-app"}
    assert make.targets().keys() - stages - by_hand == {job.name for job in schedule.jobs()}


def test_every_timed_job_has_a_time_out_and_catches_up_after_a_power_off():
    for job in filter(lambda job: job.period, schedule.jobs()):
        timer = schedule.read_unit(schedule.UNITS / job.unit(""))
        assert job.timeout
        assert timer.get("Persistent") == "true" if "OnCalendar" in timer else job.after_boot
