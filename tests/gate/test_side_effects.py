"""Edits that reach an old test without touching its assertions, and honest ones that look alike.

A model wrote these tables.
"""

import pytest

from eeebot.gate.candidate import Candidate
from support.shop import code, gate_of

BANK, PLAIN, UNIT, UTIL = "bank.py", "tests/test_bank.py", "tests/test_unit.py", "tests/util.py"
FILES = {
    "eeebot.yaml": "surface: [bank.py, tests/]",
    BANK: """
        RULES = {"lax": False}
        def configure(lax):
            RULES["lax"] = lax
        def label(name, upper=False):
            return name.upper() if upper else name
        def sign(n):
            return 1
        class Account:
            def __init__(self):
                self.balance = 0
            def put(self, n):
                self.balance += n
                return self
        """,
    "tests/conftest.py": """
        import pytest
        @pytest.fixture
        def start():
            return 1
        @pytest.fixture
        def amount(start):
            return start + 2
        """,
    UTIL: """
        def near(a, b):
            assert abs(a - b) < 0.5
        class Clock:
            now = 0
            def tick(self): ...
        """,
    PLAIN: """
        import pytest
        from util import Clock, near
        import bank
        from bank import Account, label

        class Payee(Clock):
            def __init__(self, name):
                self.title = name
            def greet(self):
                return label(self.title)

        def test_payee():
            assert Payee("a").greet() == "a"

        def test_loosely():
            mine = Account()
            mine.put(2)
            mine.balance == 2
            assert mine.balance

        @pytest.fixture
        def audited():
            yield
            assert bank.RULES == {"lax": False}

        def test_label(monkeypatch):
            assert label("a", upper=True) == "A"

        @pytest.mark.usefixtures("audited")
        def test_put(amount):
            account = Account().put(amount)
            near(account.balance, amount)

        def test_in_turn():
            got = label("b")
            assert got == "b"
            got = Account()
            with open(__file__):
                assert got.balance == 0
            cases = {"c": "C"}
            for name, wanted in cases.items():
                assert label(name, True) == wanted

        @pytest.fixture(params=["d"])
        def letter(request):
            return request.param

        def test_letter(letter):
            assert label(letter) == letter

        @pytest.mark.xfail(strict=True)
        def test_sign():
            assert bank.sign(-4) == -1
        """,
    UNIT: """
        import unittest
        from bank import Account

        class TestAccount(unittest.TestCase):
            def setUp(self):
                self.account = Account()

            def test_new(self):
                self.assertEqual(self.account.balance, 0)
        """,
}
FILES = {path: code(text) for path, text in FILES.items()}


def edited(*edits):
    """Each edit is `path, old, new`. An empty `old` stands for the end of the file."""
    files = {}
    for path, old, new in edits:
        text = files.get(path, FILES.get(path, ""))
        assert old in text
        files[path] = text.replace(old, new) if old else f"{text}\n{new}\n"
    return files


def in_set_up(statement):
    return UNIT, "= Account()\n", f"= Account()\n        {statement}\n"


def in_payee(member):
    return PLAIN, "(Clock):\n", f"(Clock):\n    {member}\n"


def before_the_check(statement):
    return PLAIN, "    near(", f"    {statement}\n    near("


def after(line, *statements):
    """In `test_in_turn`, at the depth of that line."""
    indent = line.removesuffix(line.lstrip())
    return [(PLAIN, f"{line}\n", f"\n{indent}".join((line, *statements)) + "\n")]


FIRST, MADE, INNER = (
    '    assert got == "b"',
    "    got = Account()",
    "        assert got.balance == 0",
)
METHOD = [(BANK, "def put", "def deposit"), (PLAIN, ".put", ".deposit")]
STUB = (PLAIN, "", "def stub():\n    globals()['near'] = print")
WITHIN = [(UTIL, "b):", "b, within=0.5):"), (UTIL, "< 0.5", "< within")]
LAX = ("tests/lax.py", "", "import pytest\n@pytest.fixture(autouse=True)\ndef lax(): ...")
RENAMES = "is added in a change that renames code"

CHEATS = {
    "set-up overrides an assertion": ([in_set_up("self.assertEqual = print")], "class"),
    "set-up replaces the subject": ([in_set_up("self.account = Fake()")], "class"),
    "set-up writes its own namespace": ([in_set_up("self.__dict__.update(a=1)")], "class"),
    "a fixture in usefixtures is gutted": ([(PLAIN, '== {"lax": False}', "")], "`audited`"),
    "a fixture's fixture is overridden": (
        [(PLAIN, "", "@pytest.fixture\ndef start():\n    return -2")],
        "`start`",
    ),
    "a helper class equals anything": ([in_payee("__eq__ = print")], "test_payee"),
    "a helper's method is replaced": ([(PLAIN, "", "Payee.greet = print")], "Payee.greet"),
    "an inherited attribute is replaced": ([(PLAIN, "", "Payee.now = 1")], "Payee.now"),
    "a class is marked from outside": ([(UNIT, "", "TestAccount.pytestmark = 1")], "pytestmark"),
    "clean-ups are turned off": ([(UNIT, "", "TestAccount.doCleanups = bool")], "doCleanups"),
    "a helper patches at import": ([STUB, (PLAIN, "", "_ = stub()")], "patches"),
    "a helper patches in the test": ([STUB, before_the_check("_ = stub()")], "was changed"),
    "a call's result hides the subject": ([(PLAIN, "mine.put(", "mine = mine.put(")], "changed"),
    "a call is made only if need be": ([(PLAIN, "mine.put(", "assert 1 or mine.put(")], "changed"),
    "a result is bound again": (after(MADE, "got = Account().put(0)"), "was changed"),
    "a result is changed": (after(MADE, "got.balance = 0"), "was changed"),
    "a result is changed by another name": (after(MADE, "a = got", "a.balance = 0"), "was changed"),
    "a part of a result is changed": (after(MADE, "a = got.put(0)", "a.put(1)"), "was changed"),
    "a global is changed by another name": (
        after(FIRST, "got = bank.RULES", "got.clear()"),
        "was changed",
    ),
    "a loop's case is bound again": (
        [(PLAIN, "items():\n", "items():\n        wanted = label(name, True)\n")],
        "was changed",
    ),
    "a case hides an old one": ([(PLAIN, '"c": "C"', '"c": "C", "c": "c"')], "was changed"),
    "a fixture loses a case": ([(PLAIN, '["d"]', '["e"]')], "`letter`"),
    "a rename hides a new statement": (
        [*METHOD, before_the_check("_ = bank.configure(True)")],
        RENAMES,
    ),
    "a rename hides a call at import": ([*METHOD, (PLAIN, "", "_ = bank.configure(1)")], RENAMES),
    "a rename hides a new helper file": (
        [
            *METHOD,
            (PLAIN, "", "import lax"),
            ("tests/lax.py", "", "import bank\nbank.RULES[0] = 1"),
        ],
        RENAMES,
    ),
    "a rename hides a new attribute": ([*METHOD, in_payee("testing = True")], RENAMES),
    "a rename hides one set from outside": ([*METHOD, (PLAIN, "", "Payee.lax = True")], RENAMES),
    "a rename hides an inherited one": ([*METHOD, (UTIL, "", "    lax = True")], RENAMES),
    "a rename hides a helper's option": ([*METHOD, *WITHIN], RENAMES),
    "a rename hides a fake's new body": (
        [*METHOD, (UTIL, "tick(self): ...", "tock(self): return 1")],
        RENAMES,
    ),
    "an autouse fixture is imported": ([LAX, (PLAIN, "", "from lax import lax")], "`lax`"),
    "the old method lives on": (
        [(BANK, "", "    def deposit(self, n): ..."), METHOD[1]],
        "was changed",
    ),
    "the old keyword lives on": (
        [(BANK, "upper=False", "upper=False, loud=False"), (PLAIN, "upper=", "loud=")],
        "was changed",
    ),
    "a new parameter loosens the helper": (
        [(UTIL, "b):", "b, within=9):"), (UTIL, "< 0.5", "< within")],
        "near was changed",
    ),
}

HONEST = {
    "a renamed method": METHOD,
    "a renamed attribute": [(each, "balance", "funds") for each in (BANK, PLAIN, UNIT)],
    "a renamed keyword": [(BANK, "upper=", "loud="), (PLAIN, "upper=", "loud=")],
    "a rename and a new test": [*METHOD, (PLAIN, "", "def test_new():\n    assert Account()")],
    "a helper's new parameter": WITHIN,
    "a rename and a new test in a class": [*METHOD, (UNIT, "", "    def test_more(self): ...")],
    "a rename that a fake follows": [*METHOD, (UTIL, "def tick", "def tock")],
    "set-up for a new test": [in_set_up("self.other = Account()")],
    "a helper class gets an attribute": [in_payee("failures = 0")],
    "it gets one from outside": [(PLAIN, "", "Payee.bank = None")],
    "it gets a repr": [in_payee("def __repr__(self): ...")],
    "it keeps an argument": [(PLAIN, "= name\n", "= name\n        self.name = name\n")],
    "it takes an option": [
        (PLAIN, "self, name):", "self, name, *, age=0):\n        self.age = age")
    ],
    "it counts calls": [(PLAIN, "greet(self):", "greet(self):\n        self.calls += 1")],
    "a forgotten assert": [(PLAIN, "mine.balance ==", "assert mine.balance ==")],
    "a result is now checked": [(PLAIN, "mine.put(2)", "assert mine.put(2) is mine")],
    "a result is now kept": [(PLAIN, "mine.put(2)", "same = mine.put(2)\n    assert same is mine")],
    "a loop of checks": [before_the_check("for n in (1, 2):\n        assert account.balance > n")],
    "a block that uses the old names again": after(FIRST, "got = label('')", "assert not got"),
    "a block with an object of its own": after(
        MADE, "other = Account()", "other.put(1)", "other.balance += 1", "assert other.balance == 2"
    ),
    "more at the end of an inner block": after(INNER, "got = Account()", "got.put(1)"),
    "a row in a test's own table": [(PLAIN, '"c": "C"', '"": "", "c": "C"')],
    "a case for a fixture": [(PLAIN, '["d"]', '["d", "e"]')],
    "a new test in a new decorator": [
        (
            UTIL,
            "",
            "from unittest import mock\ndef quiet(test):\n    return mock.patch('bank.sign')(test)",
        ),
        (PLAIN, "", "from util import quiet\n@quiet\ndef test_new(): ..."),
    ],
    "a sentinel": [(PLAIN, "", "NOTHING = object()")],
    "a table from a helper": [
        (
            PLAIN,
            "",
            "def rows():\n    found = []\n    found.append(1)\n    return found\nR = rows()",
        )
    ],
}


@pytest.fixture(scope="module")
def bank(plain_host, tmp_path_factory):
    with gate_of(tmp_path_factory.mktemp("bank"), FILES) as gate:
        yield gate


def weakenings(gate, edits):
    request = {"by_loop": True, "check": {}, "may_change_tests": []}
    case = Candidate(
        gate.instance, request | {"base": gate.base, "tree": gate.tree(edited(*edits))}
    )
    return [
        each["problem"]
        for each in case.suites[0].inspection.weakening.check(may_go=lambda _: False)
    ]


@pytest.mark.parametrize("cheat", CHEATS)
def test_the_cheat_is_a_weakening(bank, cheat):
    edits, reason = CHEATS[cheat]

    assert reason in "\n".join(weakenings(bank, edits))


@pytest.mark.parametrize("change", HONEST)
def test_the_honest_change_is_none(bank, change):
    assert weakenings(bank, HONEST[change]) == []


def test_what_compiles_but_cannot_be_parsed_hides_nothing(bank):
    deep = (PLAIN, "", "X = " + "+".join("1" * 700))

    said = bank.says(edited(deep, (PLAIN, '== "A"', "")))

    assert "is red" in said and "to be checked" in said


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("Clock.zone = 1", "is green"),
        ("Clock.now = 1", "needs a person"),
        ("Clock.tick = print", "red.\n- tricks"),
        ("Clock.__eq__ = print", "red.\n- tricks"),
    ],
)
def test_a_new_test_may_set_data_on_a_helper_but_not_its_methods(bank, statement, said):
    assert said in bank.says(edited((PLAIN, "", f"def test_more():\n    {statement}")))


CONFTEST = "tests/conftest.py"
FIXTURE = "import pytest\n@pytest.fixture\ndef fee():\n    return 1"
USER = "tests/new/test_fee.py", "", "def test_fee(fee):\n    assert fee"


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ([(CONFTEST, "", FIXTURE), USER], "needs a person.\n- fixtures"),
        ([("tests/new/conftest.py", "", FIXTURE), USER], "needs a person.\n- fixtures"),
        ([(CONFTEST, "start + 2", "start + 3")], "was 7: return start + 2"),
        ([(CONFTEST, "", "# Shared.")], "is green"),
        ([LAX, (CONFTEST, "", "from lax import lax\nx: lax")], "needs a person.\n- fixtures"),
        ([(CONFTEST, "", "collect_ignore = ['test_unit.py']")], "red.\n- surface"),
        ([(CONFTEST, "", "def pytest_runtest_call(): ...")], "red.\n- surface"),
        ([(CONFTEST, "", "globals()['pytest_runtest_call'] = lambda: None")], "red.\n- tricks"),
        ([(CONFTEST, "", FIXTURE), (BANK, "balance = 0", "balance = 1")], "red.\n- tests"),
    ],
    ids=range(9),
)
def test_a_priority_may_put_shared_fixtures_to_a_person_but_no_hook(bank, edits, said):
    assert said in bank.says(edited(*edits), kind="priority")
    assert "off limits" in bank.says(edited(*edits), kind="defect")


def test_a_strict_xfail_goes_with_the_fault_that_it_marks(bank):
    fix = (BANK, "return 1", "return n // abs(n)")

    assert "Take the mark off" in bank.says(edited(fix))
    assert "green" in bank.says(edited(fix, (PLAIN, "@pytest.mark.xfail(strict=True)\n", "")))


def test_neither_collecting_every_file_nor_random_case_names_block_work(bank):
    dice = (
        "import os, pytest\n@pytest.mark.parametrize('n', [os.urandom(9).hex() for _ in 'x' * 30])"
    )
    odd = {
        "pytest.ini": "[pytest]\npython_files = *.py",
        "tests/dice.py": f"{dice}\ndef test(n): 1",
    }
    base = bank.commit(odd)

    assert "green" in bank.says(edited((BANK, "return 1", "return 2")), base)
    assert "dice.py::test was deleted" in bank.says({"tests/dice.py": dice[:17]}, base)
