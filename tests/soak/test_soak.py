import os

from soak import two_hosts
from soak.story import soak

# `make soak` sets both.
CYCLES = int(os.environ.get("SOAK_CYCLES", "8"))
SEED = int(os.environ.get("SOAK_SEED", "1"))


def test_the_promises_hold_among_kills_outages_cheats_and_a_person(project):
    happened = soak(project, CYCLES, SEED, lambda line: print(line, flush=True))

    print(", ".join(f"{number} {what}" for what, number in happened.items()))
    assert all(happened[what] for what in ("kills", "unavailable", "blocked", "integrated"))


def test_two_hosts_on_one_remote_lose_nothing(project):
    happened = two_hosts.soak(project, CYCLES // 2, SEED, lambda line: print(line, flush=True))

    print(", ".join(f"{number} {what}" for what, number in happened.items()))
    assert happened["kills"] and happened["integrated"]
