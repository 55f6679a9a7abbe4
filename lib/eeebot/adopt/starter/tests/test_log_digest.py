from scripts.log_digest import digest


def test_messages_that_differ_in_numbers_count_as_one():
    lines = ["10:01 ERROR disk 1 is full", "10:02 info all well", "10:03 ERROR disk 2 is full"]
    assert digest(lines) == {"ERROR disk N is full": 2}
