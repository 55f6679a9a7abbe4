"""A small green project in which the survey finds work, and ways to put repairs to its gate."""

from eeebot.demand import queue
from eeebot.gate.judge import judge
from eeebot.gate.verdicts import explain, request_for
from eeebot.state.instance import open_instance
from eeebot.survey import job
from support.shop import Gate, code

PRICES, SEARCH, DATES = "till/prices.py", "till/search.py", "till/dates.py"
TEST, NEW_TEST, BENCH = "tests/test_till.py", "tests/test_more.py", "bench/steps.py"
STEPS = "Search-steps 2.0"  # With all that a name may hold.
FILES = {
    "eeebot.yaml": """
        surface: [till/, tests/, bench/]
        gate:
          proof: required
          checks: [{name: lint, run: sh lint.sh, format: lines}]
        initiative: {sources: [mutants, objectives, checks, warnings], per_day: 2}
        objectives:
          - name: Search-steps 2.0
            run: python -m bench.steps
            better: lower
            paths: [till/search.py]
        """,
    "lint.sh": "grep -n '== None' till/*.py | grep -v noqa | sed 's/: .*/: E711 use is/'\n",
    "till/__init__.py": "",
    "till/sample.txt": "the quick brown fox jumps",
    PRICES: """
        import logging


        def discount(price, percent):
            logging.debug("a discount of %s", percent + 0)
            if percent > 100:
                raise ValueError("more than all of it")
            return price - price * percent / 100


        def coins(amount):
            count = 0
            while amount >= 5:
                amount -= 5
                count += 1
            return count


        def label(name):
            if name == None:
                return "-"
            return name.title()


        def refund(price):
            return -price
        """,
    SEARCH: """
        def repeats(items):
            found = 0
            for place, item in enumerate(items):
                for other in items[:place]:
                    if other == item:
                        found += 1
                        break
            return found


        def length(items):
            total = 0
            for _ in items:
                total += 1
            return total
        """,
    DATES: """
        from vendor.old import legacy_year


        def year():
            return legacy_year()
        """,
    "vendor/old.py": """
        import warnings


        def this_year():
            return 2026


        def legacy_year():
            warnings.warn("use this_year", DeprecationWarning, stacklevel=2)
            return this_year()
        """,
    BENCH: """
        import sys

        from till.search import repeats

        steps, text = [], open("till/sample.txt").read()


        def trace(*_):
            steps.append(1)
            return trace


        sys.settrace(trace)
        for _ in range(3):
            repeats(text)
        sys.settrace(None)
        print("steps:", len(steps))
        """,
    TEST: """
        from till import dates, prices, search


        def test_discount():
            assert prices.discount(200, 10) == 180
            assert prices.discount(200, 100) == 0


        def test_coins():
            assert prices.coins(10) == 2


        def test_label():
            assert (prices.label(None), prices.label("tea")) == ("-", "Tea")


        def test_repeats():
            assert search.repeats((1, 2, 1, 1)) == 2


        def test_a_hot_loop():  # Before Python 3.12, its last line goes unrecorded.
            assert search.length(range(150_000)) == 150_000


        def test_year():
            assert dates.year() == 2026
        """,
}
FILES = {path: code(text) for path, text in FILES.items()}
TOO_MUCH = code("""
    import pytest

    from till import prices


    def test_too_much():
        with pytest.raises(ValueError):
            prices.discount(200, 101)
    """)


def swap(path, old, new):
    assert old in FILES[path], old
    return {path: FILES[path].replace(old, new)}


def survey(project):
    """What it prints, and its errors."""
    with open_instance(project.root) as instance:
        text, errors = job.run(instance)
    return "\n".join([text, *map(str, errors)])


def found(project):
    """The findings, by what each is about."""
    return {f["target"]["subject"]: f for f in project.state("findings.yaml")["findings"]}


def queued(project):
    with open_instance(project.root) as instance:
        return {item.demand["id"]: item for item in queue.everything(instance)}


def only(project, *sources, **more):
    project.configure(initiative={"sources": list(sources)} | more)


def gate_says(project, subject, files):
    """The verdict on `files` as work on a finding, or with no subject as work on nothing."""
    demand = {"kind": "priority", "evidence": "Change it"}
    if subject:
        demand = queued(project)[found(project)[subject]["id"]].demand
    with open_instance(project.root) as instance:
        gate = Gate(instance)
        return explain(judge(instance, request_for(demand, gate.base, gate.tree(files))))
