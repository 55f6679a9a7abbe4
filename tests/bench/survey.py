"""The survey's cost for each seeded fault, beside a run of the whole suite and beside mutmut."""

import json
import sys

from bench._measuring import Table, adopted, cost_of, installed, make, median, workshop
from projects.sources import fresh
from support.project import run

MUTMUT = "mutmut==3.10.0"
MODULES = {"schedule": "schedule/__init__.py", "semver": "src/semver/version.py"}
BESIDE_MUTMUT = "schedule"  # On semver as it is, mutmut finds no test for any mutant.


def ours(python, project, module):
    """From nothing, so the cost includes the run that records which test runs which line."""
    adopted(python, project).configure(surface=[module], initiative={"sources": ["mutants"]})
    (project.private / "cache.sqlite").unlink()
    cost = make(python, project, "survey")
    faults = project.state("findings.yaml")["faults"]
    assert faults["tried"] == faults["total"] > 100, faults
    return cost, faults


def whole_suite(project):
    """With no sandbox, no coverage and warm bytecode, which is as cheap as it gets."""
    command = [project.root / ".venv/bin/python", "-m", "pytest", "-q", "-o", "addopts="]
    runs = [cost_of(*command, cwd=project.root, PYTHONDONTWRITEBYTECODE="") for _ in range(3)]
    return median(runs[1:])


def mutmut(project, module):
    python = project.root / ".venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", MUTMUT)
    settings = f"source_paths = {BESIDE_MUTMUT}\nonly_mutate = {module}\n"
    settings += "pytest_add_cli_args =\n  -o\n  addopts=\n  --ignore=docs\n"
    with (project.root / "setup.cfg").open("a") as file:
        file.write(f"\n[mutmut]\n{settings}")
    command = [project.root / ".venv/bin/mutmut", "run", "--max-children", "1"]
    cost = cost_of(*command, cwd=project.root, PYTHONPATH="")
    results = json.loads(project.read(f"mutants/{module}.meta"))["exit_code_by_key"].values()
    assert None not in results, cost.output[-2000:]
    return cost, len(results), sum(status == 0 for status in results)


def main():
    python = installed()
    with workshop("") as (folder, _model), Table() as table:
        for name, module in MODULES.items():
            project = fresh(name, folder / name)
            cost, faults = ours(python, project, module)
            each, suite = cost.seconds / faults["tried"], whole_suite(project)
            print(
                f"{name}: {faults['tried']} faults, {faults['caught']} caught, {cost.seconds:.1f} s"
            )
            table.ratio(f"{name}, CPU a fault beside the suite", each, suite.seconds, "s", 0.2)
            table.figure(f"{name}, largest process", cost.mib, "MiB", 128)
        name = BESIDE_MUTMUT
        peer, tried, alive = mutmut(fresh(name, folder / "peer"), MODULES[name])
        print(
            f"{name}, {MUTMUT}: {tried} mutants, {alive} survive, {peer.seconds:.1f} s, "
            f"{peer.seconds / tried:.3g} s each, {peer.mib:.0f} MiB"
        )


if __name__ == "__main__":
    main()
