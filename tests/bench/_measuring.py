"""What the measures share."""

import os
import shutil
import statistics
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from eeebot.base.home import HOME
from support.project import FIX, SHELF, SHELF_FILES, SHELF_TEST, run
from support.scripted_model import ScriptedModel, call

ROUNDS = int(os.environ.get("ROUNDS", 5))
WORK = HOME / ".bench"
PROPOSE, MEND, FINISH = FIX


class Cost(NamedTuple):
    seconds: float  # Of CPU, in all processes.
    mib: float  # The peak of the largest.
    own_seconds: float  # Outside the sandbox.
    output: str = ""


def cost_of(*command, **options):
    done = run(
        sys.executable, "-I", "-S", Path(__file__).with_name("_meter.py"), *command, **options
    )
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    return Cost(*map(float, figures.split()), output)


def median(costs):
    *figures, _ = zip(*costs, strict=True)
    return Cost(*map(statistics.median, figures))


def in_turns(*measures, rounds=ROUNDS):
    """The median of each. They take turns, so that the host's moods hit all alike."""
    warm = [[measure() for measure in measures] for _ in range(1 + rounds)][1:]
    return [median(costs) for costs in zip(*warm, strict=True)]


class Table:
    """Prints each figure beside its target, and fails at the end if any has missed it."""

    def __enter__(self):
        self._missed = False
        return self

    def __exit__(self, error, *_):
        if self._missed and not error:
            sys.exit(1)

    def ratio(self, name, ours, other, unit, most):
        self.figure(name, ours / other, "times", most, f" ({ours:.3g} beside {other:.3g} {unit})")

    def figure(self, name, value, unit, most, detail=""):
        self._missed |= value > most
        verdict = "MISSED" if value > most else "met"
        print(f"{name}: {value:.4g} {unit}{detail}; target {most:,}, {verdict}", flush=True)


def installed(libyaml=True):
    """The interpreter of a fresh `pip install .`, with no development tools beside it."""
    folder = WORK / "eeebot"
    if not (folder / "bin/pip").exists():
        run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "--quiet", HOME)
    for compiled in packages_of(folder).glob("yaml/_yaml.*"):
        on = compiled.with_name(compiled.name.removesuffix(".off"))
        compiled.rename(on if libyaml else f"{on}.off")
    return folder / "bin/python"


def packages_of(environment):
    return next(environment.glob("lib/python3*/site-packages"))


def make(python, project, goal):
    """As a timer runs it."""
    home = packages_of(python.parents[1]) / "eeebot/home"
    command = ["make", "--no-print-directory", "-C", home, goal, f"INSTANCE={project.root}"]
    return cost_of(*command, EEEBOT_RUNTIME=str(python), PYTHONPATH="")


def break_it(project):
    """In a way that no earlier round has seen, so that no verdict is known and it is no revert."""
    fault = SHELF_FILES[SHELF].replace("sum(prices)", f"max(prices)  # {os.urandom(8).hex()}")
    project.commit({SHELF: fault}, "Break it")


def fix(python, project, model, is_known=True):
    """The cycle that mends one line: read, edit, test, finish. It may have to find it first."""
    make(python, project, "cycle")  # An idle one, which sees that main is green.
    break_it(project)
    if is_known:
        make(python, project, "local-ci")
    testing = call("run", command=f"python -m pytest -q {SHELF_TEST}")
    model.will(PROPOSE, call("read_file", path=SHELF), MEND, testing, FINISH)
    cost = make(python, project, "cycle")
    assert " integrated: " in cost.output and not model.replies, cost.output
    assert " passed" in model.heard()[-1], model.heard()[-1]
    return cost


@contextmanager
def workshop(python):
    """A folder and a scripted model, with none of the developer's own settings."""
    for name in [name for name in os.environ if name.startswith(("EEEBOT_", "MAKE", "GIT_"))]:
        del os.environ[name]
    folder = Path(tempfile.mkdtemp()).resolve()
    with ScriptedModel() as model:
        os.environ.update(
            EEEBOT_GATEWAY_URL=model.url, EEEBOT_MODEL="scripted", EEEBOT_PYTHON=str(python)
        )
        try:
            yield folder, model
        finally:
            shutil.rmtree(folder)


def adopted(python, project):
    run(python, "-m", "eeebot", "init", project.root, PYTHONPATH="")
    return project
