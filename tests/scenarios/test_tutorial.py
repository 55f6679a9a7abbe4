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


def test_the_tutorials_commands_do_what_it_says(tmp_path, model):
    blocks = re.findall(r"```sh\n(.*?)```", (HOME / "docs/tutorial.md").read_text(), re.DOTALL)
    command = f'eeebot() {{ "{sys.executable}" -m eeebot "$@"; }}\n'
    for who in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{who}_NAME": "person", f"GIT_{who}_EMAIL": "person@localhost"})
    model.will(
        propose("Add an average", ["cart.py"]),
        write("cart.py", CART),
        write("tests/test_average.py", TEST),
        finish("Add an average"),
        write("tests/test_tax.py", "import cart\ndef test_tax(): assert cart.with_tax(4) == 5\n"),
        finish("Test the tax"),
    )

    printed = run("sh", "-ec", command + "".join(blocks), cwd=tmp_path).stdout

    shop = Project(tmp_path / "shop")
    assert sorted(record["outcome"] for record in shop.records()) == [
        "integrated",
        "integrated",
        "reverted",
    ]
    assert "+def average" in printed and "average" not in shop.read("cart.py")
    assert "Test cart.with_tax" in printed
    assert "now catch 1 seeded fault in with_tax" in printed
