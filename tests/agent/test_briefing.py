import re

import pytest

from eeebot.adopt.init import init
from eeebot.agent import briefing, excerpts
from eeebot.agent.related import Related
from eeebot.state.instance import open_instance
from support.project import SHELF, SHELF_FILES, SHELF_TEST, Project

TILL, CHECKOUT_TEST = "scripts/till.py", "tests/test_checkout.py"
FILES = SHELF_FILES | {
    TILL: '"""Count the total in the drawer."""\n\n\ndef change():\n    return 0\n',
    CHECKOUT_TEST: "from scripts import shelf\n\n\ndef test_empty():\n    assert shelf\n",
    "tests/test_all.py": "import pkgutil\n\n\ndef test_all():\n    assert pkgutil.iter_modules\n",
    "docs/guide.md": "# Opening hours\n",
    "scripts/stock.py": "# Padding.\n" * 400 + "def reorder():\n    return 1\n",
    "scripts/door.py": "def shut(grace_minutes):\n    return 'We are closed.'\n",
    "tests/test_words.py": "def test_words():\n    assert 'We are closed.'\n",
    "web/sign.js": "exports.text = 'Back soon.';\n",
    "scripts/van.py": "# Padding.\n" * 1400 + "class Route:\n    stops = 2\n\n\nLAST = 1\n",
}


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("shop"), FILES)
    init(project.root)
    with open_instance(project.root) as opened:
        yield opened


@pytest.mark.parametrize(
    ("task", "files"),
    [
        (f"Rename total in {SHELF}", [SHELF, SHELF_TEST, CHECKOUT_TEST]),
        ("Rename total in shelf.py", [SHELF, SHELF_TEST, CHECKOUT_TEST]),
        (f"{SHELF_TEST}::test_total fails", [SHELF_TEST, SHELF]),
        ("Add scripts/uptime.py, a script that prints the days since boot", []),
        ("Speed up shelf.total()", [SHELF, SHELF_TEST, CHECKOUT_TEST]),
        ("Say more than 'We are closed.'", ["scripts/door.py", "tests/test_words.py"]),
        ("Say more than 'Back soon.'", ["web/sign.js"]),
        ("Have scripts/door.py say 'Back soon.'", ["scripts/door.py"]),
        ("Rename grace_minutes", ["scripts/door.py"]),
        ("Describe the drawer in docs/guide.md", ["docs/guide.md", TILL]),
    ],
)
def test_the_related_files_are_those_that_a_task_leads_to(instance, task, files):
    assert Related(instance, instance.tip()).to(task) == files


def test_a_file_that_is_not_shown_is_outlined(instance):
    demand = {"id": "priority-1", "kind": "priority", "title": "", "evidence": "Tidy stock.py"}
    proposal = {"title": "Tidy it", "plan": "Tidy it.", "paths": []}

    _, file = briefing.for_executor(instance, instance, instance.tip(), demand, proposal)

    assert file.endswith("It defines: reorder (line 401)")
    assert briefing.for_proposer(instance, [demand]).endswith("scripts/stock.py defines: reorder")


def test_of_a_long_file_that_the_plan_names_the_class_that_it_names_is_shown(instance):
    demand = {"id": "priority-1", "kind": "priority", "title": "", "evidence": "Go further"}
    proposal = {"title": "Go", "plan": "Extend Route in scripts/van.py.", "paths": []}

    _, file = briefing.for_executor(instance, instance, instance.tip(), demand, proposal)

    assert file == "## scripts/van.py, lines 1401-1402\n```\nclass Route:\n    stops = 2\n```"


CLASSES = "".join(
    f"class Van{n}:\n    def drive(self):\n        say('Van {n} left')\n" for n in range(20)
)


@pytest.mark.parametrize(
    ("path", "text", "subject", "headings"),
    [
        ("v.py", CLASSES, "Tidy v.Van7.drive", ["lines 23-24"]),
        ("v.py", CLASSES, "Tidy Van7, and how all drive", ["lines 22-24"]),
        ("v.py", CLASSES, "Reword 'Van 7 left'", ["lines 20-25"]),
        ("v.py", "def far():\n" + " go()\n" * 99, "far", ["lines 1-60 (it goes on to 100)"]),
        ("NEWS.md", "- Fixed\n" * 99, "Add an entry", ["lines 1-30"]),
    ],
    ids=["member", "common name", "quotation", "cut", "change log"],
)
def test_the_parts_of_a_long_file_that_are_shown(path, text, subject, headings):
    assert re.findall("## .*, (.*)", excerpts.section(path, text, subject, 500)) == headings


def test_the_one_file_that_a_task_may_change_comes_whole_and_alone(instance):
    demand = {"id": "priority-1", "kind": "priority", "title": "", "evidence": "Count the drawer"}
    demand["harness_files"] = ["scripts/stock.py"]
    proposal = {"title": "Go", "plan": "Go.", "paths": []}

    _, file = briefing.for_executor(instance, instance, instance.tip(), demand, proposal)

    assert file.startswith("## scripts/stock.py (whole file)")


def test_an_outline_says_when_it_stops():
    assert excerpts.outline("v.py", CLASSES, "Van19").endswith("Van13, and 5 more")
