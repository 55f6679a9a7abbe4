import runpy
from pathlib import Path


def test_every_script_loads_and_says_what_it_does():
    scripts = sorted((Path(__file__).parent.parent / "scripts").glob("[!_]*.py"))
    assert scripts
    for script in scripts:
        assert runpy.run_path(str(script))["__doc__"], f"{script.name} needs a docstring"
