from datetime import UTC, datetime, timedelta

from eeebot.audit.report import seconds_while


def hour(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number)


def test_time_counts_once_when_the_clock_goes_back_and_not_at_all_in_the_future():
    marks = [(1, True), (4, False), (2, True), (5, False), (9, True), (99, False), (100, True)]
    assert seconds_while([(hour(at), is_so) for at, is_so in marks], hour(10)) == 5 * 3600
