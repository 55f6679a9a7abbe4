"""`pre-merge-commit` as a cycle runs it: a request on standard input, and the verdict as JSON."""

import json
import sys
from pathlib import Path

from eeebot.base.errors import EeebotError
from eeebot.cli.reporting import PERSON_MUST_ACT, explained
from eeebot.gate import verdicts
from eeebot.state.instance import Instance, open_instance
from eeebot.state.records import Verdict


def main() -> int:
    request = json.load(sys.stdin)
    try:
        with open_instance(Path.cwd()) as instance:
            verdict = verdicts.kept(instance, request) or _judge(instance, request)
    except (EeebotError, OSError) as error:
        print(json.dumps({"cause": explained(error).cause, "remedy": explained(error).remedy}))
        return PERSON_MUST_ACT
    print(json.dumps(verdict))
    return verdict["result"] != "green"


def _judge(instance: Instance, request: verdicts.Request) -> Verdict:
    # Slow to import, and most trees were judged when the executor finished.
    from eeebot.gate.judge import judge

    return judge(instance, request)


if __name__ == "__main__":
    sys.exit(main())
