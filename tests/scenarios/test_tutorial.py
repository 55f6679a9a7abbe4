import os
import re
import sys

from eeebot.base.home import HOME
from support.project import Project, run
from support.scripted_model import finish, propose, write

CART = """def total(prices): return sum(prices)
def average(prices): return total(prices) / len(prices)
"""
TEST = "import cart\ndef test_average(): assert cart.average([1, 3]) == 2\n"
LIMIT = """import cart, pytest
def test_limit():
    assert cart.discount(200, 100) == 0
    with pytest.raises(ValueError): cart.discount(200, 101)
"""


def test_the_tutorials_commands_do_what_it_says(tmp_path, model):
    page = (HOME / "docs/tutorial.md").read_text()
    blocks, shown = (re.findall(f"(?s)```{kind}\n(.*?)```", page) for kind in ("sh", "text"))
    command = f'eeebot() {{ "{sys.executable}" -m eeebot "$@"; }}\n'
    for who in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{who}_NAME": "person", f"GIT_{who}_EMAIL": "person@localhost"})
    model.will(
        propose("Add an average", ["cart.py"]),
        write("cart.py", CART),
        write("tests/test_average.py", TEST),
        finish("Add an average"),
        write("tests/test_limit.py", LIMIT),
        finish("Test the limit of a discount"),
    )

    printed = run("sh", "-ec", command + "".join(blocks), cwd=tmp_path).stdout

    shop = Project(tmp_path / "shop")
    assert sorted(record["outcome"] for record in shop.records()) == [
        "integrated",
        "integrated",
        "reverted",
    ]
    assert "+def average" in printed and "average" not in shop.read("cart.py")
    assert shown and all(line in printed for line in "".join(shown).splitlines()), printed
