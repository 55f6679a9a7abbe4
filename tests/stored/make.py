"""`make stored-instance`: lives through a month on a scripted model, and stores this release's.

A released one is never made again, since it is there to show that later releases can open it.
"""

import os
import subprocess
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from eeebot.base import schemas
from eeebot.base.home import HOME
from support.night import CASES, CASES_TEXT, DONE, SKILL, SKILL_TEXT, SURFACE, add_lesson, note
from support.project import FIX, MEND, SHELF, SHELF_FILES, SHELF_TEST, Project, set_clock, wait
from support.recovery import gateway
from support.scripted_model import Raw, ScriptedModel, call, edit, finish, propose, write

JOBS_AT_THE_END = ("validators", "host-metrics", "host-capabilities")
TAX = "def tax(price):\n    return price // 5\n"
TAX_TEST = "from scripts.tax import tax\n\n\ndef test_tax():\n    assert tax(10) == 2\n"
GREETING = "lib/eeebot/agent/greeting.py"
HARNESS = {
    "pytest.ini": "[pytest]\npythonpath = lib/eeebot\n",
    GREETING: 'GREETING = "Hello"\n',
    "tests/test_greeting.py": "from agent.greeting import GREETING\n\n\n"
    "def test_greeting():\n    assert GREETING\n",
}
CHECKER = f"""\
artifact: {SHELF}
run: python -c "from scripts.shelf import total; print(total([4, 5]))"
expect: {{stdout: "9\\n"}}
hint: the total is wrong
"""


def later(**duration):
    wait(**duration)
    os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = os.environ["EEEBOT_NOW"]


def live(project, model):
    def cycle(*replies):
        later(hours=3)
        model.will(*replies)
        print(project.eeebot("cycle").splitlines()[-1], flush=True)
        return project.records()[-1]["id"]

    def jobs(*others):
        later(hours=1)
        for job in ("local-ci", *others):
            project.eeebot(job)

    def night(job, *replies):
        later(minutes=30)
        model.will(*replies)
        print(project.eeebot(job).strip(), flush=True)

    def writing(path):
        project.eeebot("ask", f"Write {path}")
        return cycle(propose(f"Write {path}", [path]), write(path, "How it works.\n"), finish())

    jobs()
    project.break_the_shelf()
    jobs()
    cycle(Raw(503, {"error": {"message": "loading"}}, {"Retry-After": "86400"}))
    cycle(FIX[0], edit(SHELF_TEST, "== 3", "== 2"), finish(), finish())
    night("reflect", note(1, "It changed test_total.", "Mend total in the shelf."), DONE)
    later(days=1)
    cycle(FIX[0], MEND, finish("The total took the largest price. It now adds them."))
    night("reflect", note(1, "It mended total itself.", "Mend total in the shelf."), DONE)
    night("curate", add_lesson("F1", "F2", advice="Mend total, and leave its test alone."), DONE)
    night("action-index")
    project.eeebot("ask", "Work out the tax on a price", "--check", "test -f scripts/tax.py")
    cycle(call("decline", reason="The rate is not given."))
    tax = (write("scripts/tax.py", TAX), write("tests/test_tax.py", TAX_TEST), finish())
    cycle(propose("Add a 20% tax", ["scripts/tax.py", "tests/test_tax.py"]), *tax)
    unwanted = writing("docs/prices.md")
    later(hours=1)
    project.eeebot("revert", unwanted, "--reason", "the prices are private")
    project.commit({"priorities.yaml": "priorities:\n"}, "Clear the priorities")
    idea = {"title": "Document the shelf", "reason": "It is unclear.", "evidence": [SHELF]}
    night("strategize", call("suggest", lever="loop.gate_pass_rate", goal=1, **idea), DONE)
    project.commit({SKILL: SKILL_TEXT, CASES: CASES_TEXT}, "Add a skill")
    night("skill-evals", *[write("docs/unit.md", "cents\n"), finish()] * 6)
    project.eeebot("ask", "Greet more warmly", "--harness-file", GREETING)
    cycle(propose("Greet warmly", [GREETING]), edit(GREETING, "Hello", "Hello there"), finish())
    night("verify-promotions")
    project.eeebot("pause", "--reason", "away")
    later(days=20)
    project.eeebot("resume")
    jobs()

    project.configure(integrate={"mode": "review"})
    squashed = writing("docs/shelf.md")
    project.git("merge", "--squash", f"eeebot/review/{squashed}")
    project.git("commit", "-m", "Explain the shelf")
    project.eeebot("reject", writing("docs/tax.md"), "--reason", "say what the rate is")
    cycle(propose("Explain the rate", ["docs/tax.md"]), write("docs/tax.md", "20%\n"), finish())

    project.git("switch", "-c", "imported")
    project.commit({"scripts/old.py": "print 'prices'\n"}, "Import the old script")
    project.git("switch", "main")
    project.git("merge", "--no-ff", "--no-edit", "imported", EEEBOT_OVERRIDE="to be ported")
    project.commit({"scripts/validate_prices.py": "print('No price is missing.')\n"}, "Validate")
    jobs(*JOBS_AT_THE_END)


def main():
    target = Path(__file__).with_name(f"{version('eeebot')}.fast-import")
    for name in [name for name in os.environ if name.startswith(("EEEBOT_", "GIT_", "MAKE"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, gateway(ScriptedModel()) as model:
        os.environ |= {"GIT_CONFIG_GLOBAL": f"{folder}/none", "EEEBOT_HELDOUT": f"{folder}/heldout"}
        Project(folder).write({"heldout/total.yaml": CHECKER})
        set_clock(datetime(2026, 11, 2, 9, tzinfo=UTC))
        later()
        os.environ["EEEBOT_HARNESS_REPO"] = str(Project.create(Path(folder, "own"), HARNESS).root)
        project = Project.create(Path(folder, "shelf"), SHELF_FILES)
        project.adopt()
        project.configure(surface=SURFACE, vectors=["Keep the code sound"])
        live(project, model)
        with target.open("wb") as stream:
            export = ["git", "fast-export", "--branches"]
            subprocess.run(export, cwd=project.root, stdout=stream, check=True)
    if lacking := _kinds_lacking(target.read_text()):
        raise SystemExit(f"It has no record of: {', '.join(lacking)}. Add a step to `live`.")
    print(f"Wrote {target.relative_to(HOME)}, with every kind of record.")


def _kinds_lacking(stream):
    names = sorted(file.stem for file in (HOME / "schemas").glob("*.json"))
    kinds = [name for name in names if "schema" in schemas.load(name).get("properties", {})]
    return [kind for kind in kinds if f"\nschema: {kind}\n" not in stream]


if __name__ == "__main__":
    main()
