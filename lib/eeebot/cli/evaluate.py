"""The command `evaluate`."""

import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import get_args

from eeebot.adopt.evaluate import Result, trials
from eeebot.base.errors import EeebotError
from eeebot.base.text import count, printable

MAX_FAULTS = 1000


def run(arguments: Namespace) -> None:
    if not 1 <= arguments.faults <= MAX_FAULTS:
        raise EeebotError(f"--faults is {arguments.faults}", f"Give 1 to {MAX_FAULTS:,}.")
    done = []
    with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        for trial in trials(arguments.folder / arguments.target, arguments.faults, arguments.seed):
            result = trial["result"].replace("_", " ")
            print(printable(f"{result:<17}{trial['fault']}: {trial['reason']}"), flush=True)
            done.append(trial)
    totals = {name: sum(t["result"] == name for t in done) for name in get_args(Result)}
    fixed = totals["fixed"]
    # What the failed attempts cost is part of the price of a fix.
    tokens = sum(trial["tokens"] for trial in done) // fixed if fixed else None
    calls = round(sum(trial["calls"] for trial in done) / fixed, 1) if fixed else None
    seconds = round(sum(trial["seconds"] for trial in done) / fixed) if fixed else None
    in_tests = round(sum(trial["test_seconds"] for trial in done) / fixed, 1) if fixed else None
    if arguments.json:
        cost: dict[str, float | None] = {"tokens_per_fix": tokens, "seconds_per_fix": seconds}
        cost |= {"calls_per_fix": calls, "test_seconds_per_fix": in_tests}
        print(json.dumps({**totals, **cost, "trials": done}, indent=2))
        return
    results = ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in totals.items())
    seen = sum(trial["seen_by_withheld_tests"] for trial in done)
    print(f"\n{count(len(done), 'fault')}: {results}.")
    if fixed:
        print(f"Per fix: {tokens:,} tokens in {calls:g} calls; {seconds} s, {in_tests} s in tests.")
    else:
        print("No fix, so no cost per fix.")
    print(f"The withheld tests catch {seen} of these faults; on the others a wrong fix may pass.")
