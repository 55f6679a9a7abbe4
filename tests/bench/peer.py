"""A cycle beside mini-swe-agent's ungated fix of the same line, and an idle one beside nothing."""

import json
import os
import sys

from bench import _measuring as measuring
from bench._measuring import WORK, Table, cost_of, in_turns, packages_of
from support.project import SHELF, SHELF_FILES, SHELF_TEST, Project, run
from support.remotes import share
from support.scripted_model import call

PEER = "mini-swe-agent==2.4.6"
OFFLINE = {
    "OPENAI_API_KEY": "none",
    "MSWEA_CONFIGURED": "true",
    "MSWEA_COST_TRACKING": "ignore_errors",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
}
IN_EVERY_ENVIRONMENT = ("pip", "setuptools", "pkg_resources", "_distutils_hack")


def install_peer():
    if not (WORK / "peer/ready").exists():
        print(f"Installing {PEER} in {WORK} ...", flush=True)
        run(sys.executable, "-m", "venv", WORK / "peer")
        run(WORK / "peer/bin/pip", "install", "--quiet", PEER)
        (WORK / "peer/ready").touch()


def installed_mib(environment):
    own = (p for p in packages_of(environment).iterdir() if not is_given(p.name))
    files = (file for top in own for file in (top, *top.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) / 2**20


def is_given(name):
    return name.partition("-")[0] in IN_EVERY_ENVIRONMENT


def peer_fix(python, project, model):
    measuring.break_it(project)
    commands = (
        f"cat {SHELF}",
        f"sed -i s/max/sum/ {SHELF}",
        f"{python} -m pytest -q {SHELF_TEST}",
        "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
    )
    model.will(*(call("bash", command=command) for command in commands))
    mini = [WORK / "peer/bin/mini", "-m", "openai/scripted", "-y", "--exit-immediately"]
    home = {"HOME": str(project.root.parent), "OPENAI_API_BASE": model.url, "PYTHONPATH": ""}
    cost = cost_of(*mini, "-t", "Make the tests pass.", cwd=project.root, **OFFLINE, **home)
    assert not model.replies and " passed" in model.heard()[-1], cost.output
    project.commit({SHELF: project.read(SHELF)}, "Keep the fix")
    return cost


def idle(python, project, unchanged):
    if not unchanged:
        (project.private / "idle.json").unlink(missing_ok=True)
    cost = measuring.make(python, project, "cycle")
    assert "idle" in cost.output, cost.output
    return cost


def by_the_command(python, project):
    cost = cost_of(python.with_name("eeebot"), "-C", project.root, "cycle", PYTHONPATH="")
    assert "idle" in cost.output, cost.output
    return cost


def measure(python):
    with measuring.workshop(python) as (folder, model), Table() as table:
        ours = measuring.adopted(python, Project.create(folder / "ours", SHELF_FILES))
        theirs = Project.create(folder / "theirs", SHELF_FILES)
        peer, cycle, finding = in_turns(
            lambda: peer_fix(python, theirs, model),
            lambda: measuring.fix(python, ours, model),
            lambda: measuring.fix(python, ours, model, is_known=False),
        )
        table.ratio("a cycle beside the peer, CPU", cycle.seconds, peer.seconds, "s", 0.40)
        table.ratio("one that must find its defect", finding.seconds, peer.seconds, "s", 0.40)
        table.ratio("its largest process", cycle.mib, peer.mib, "MiB", 0.15)
        table.ratio(
            "installed size", *map(installed_mib, (WORK / "eeebot", WORK / "peer")), "MiB", 0.05
        )
        request = model.requests[-1]
        fixed = len(json.dumps([request["messages"][0], request["tools"]]))
        table.figure("the executor's instructions and tools", fixed, "bytes", 4000)

        nothing, looking, quiet, by_command = in_turns(
            lambda: cost_of(python, "-c", "pass"),
            lambda: idle(python, ours, unchanged=False),
            lambda: idle(python, ours, unchanged=True),
            lambda: by_the_command(python, ours),
            rounds=21,
        )
        table.ratio("an idle cycle beside Python, CPU", quiet.seconds, nothing.seconds, "s", 4)
        table.ratio("by the installed command", by_command.seconds, nothing.seconds, "s", 6)
        print(f"one that looks at all demand: {looking.seconds / nothing.seconds:.1f} times")
        share(ours)
        nothing, looking, fetching = in_turns(
            lambda: cost_of(python, "-c", "pass"),
            lambda: idle(python, ours, unchanged=False),
            lambda: idle(python, ours, unchanged=True),
        )
        print(f"one with a remote: {fetching.seconds / nothing.seconds:.1f} times")
        print(f"and with no note: {looking.seconds / nothing.seconds:.1f} times")


if __name__ == "__main__":
    if sys.argv[1:] == ["--offline"]:
        measure(WORK / "eeebot/bin/python")
    else:
        measuring.installed()
        install_peer()
        loopback_only = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
        os.execvp("bwrap", [*loopback_only, sys.executable, "-m", "bench.peer", "--offline"])
