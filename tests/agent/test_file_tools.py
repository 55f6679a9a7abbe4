"""The file tools change only what the model meant to change."""

import codecs
import random

import pytest

from eeebot.agent.toolbox import ToolError
from eeebot.agent.workspace import Workspace
from eeebot.gate.rules.lost_text import elision
from eeebot.runners.sandbox import Sandbox
from eeebot.state.instance import open_instance

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
OTHER_TOKEN = "ghp_" + "f6G7h8J9k0" * 4
KEY_LINES = ["MIIEow" + "q1W2e3R4t5" * 3, "Zm9vYm" + "y6U7i8O9p0" * 3]
CODE = b'def total(prices):\n    """Add them."""\n    return sum(prices)\n'


class Files:
    """The tools, and the bytes behind them."""

    def __init__(self, space, root):
        self.space, self.root = space, root / "scripts"

    def put(self, name, content):
        (self.root / name).write_bytes(content)

    def get(self, name):
        return (self.root / name).read_bytes()

    def read(self, name):
        """The text, as a model would copy it from the answer."""
        _, *lines = self.space.read_file(f"scripts/{name}").split("\n")
        return "".join(line.partition("\t")[2] + "\n" for line in lines)

    def write(self, name, text):
        return self.space.write_file(f"scripts/{name}", text)

    def edit(self, name, old, new):
        return self.space.edit_file(f"scripts/{name}", old, new)


@pytest.fixture(scope="module")
def files(adopted_shelf):
    with open_instance(adopted_shelf) as instance:
        repository, tip = instance.repository, instance.tip()
        with Sandbox(repository).scratch(tip) as scratch:
            yield Files(Workspace(repository, tip, scratch, instance.settings()), scratch.tree)


def test_any_read_and_then_an_edit_or_a_write_changes_only_the_bytes_that_were_meant(files):
    rng = random.Random(13)
    odd = [
        "",
        " ",
        "\t",
        "\x0c",
        "\r ",
        "\x1b[31m",
        "\xa0",
        "€",
        "“q”",
        "$& \\1",
        "[secret]",
        f" {TOKEN} ",
    ]
    for _ in range(400):
        encoding = rng.choice(["utf-8", "utf-8-sig", "cp1252", "undeclared"])
        pieces = [
            piece.encode("cp1252" if encoding in ("cp1252", "undeclared") else "utf-8")
            for piece in odd
        ]
        pieces += {"utf-8": ["\u2028".encode(), "\ufffd".encode()], "cp1252": [b"\x81"]}.get(
            encoding, []
        )
        ends = rng.choice([[b"\n"], [b"\r\n"], [b"\n", b"\r\n"]])
        words = [f"word{n}x" for n in range(rng.randrange(2, 9))]
        lines = [
            b"# " + rng.choice(pieces) + word.encode() + rng.choice(pieces) + rng.choice(ends)
            for word in words
        ]
        head = {"utf-8-sig": codecs.BOM_UTF8, "cp1252": b"# coding: cp1252" + ends[0]}
        before = head.get(encoding, b"") + b"".join(lines)
        before = before.rstrip(b"\r\n") if rng.random() < 0.3 else before
        files.put("any.py", before)
        old, new = rng.choice(words), rng.choice(["new", "$& \\g<0> $$", "a\tb"])
        seen = files.read("any.py")
        line = next(each for each in seen.split("\n") if old in each)
        assert TOKEN not in seen

        match rng.randrange(3):
            case 0:
                files.write("any.py", seen.replace(old, new))
            case 1:
                files.edit("any.py", old, new)
            case 2:
                files.edit("any.py", line, line.replace(old, new))

        assert files.get("any.py") == before.replace(old.encode(), new.encode())


@pytest.mark.parametrize(
    ("before", "written", "after"),
    [
        (b"a\r\nb\nc\r\n", "a\nx\ny\nc\nd\n", b"a\r\nx\ny\nc\r\nd\r\n"),
        (b"a\r\nb", "a\nb\nc\n", b"a\r\nb\r\nc"),
        (b"a\nb\n", "a\r\nc", b"a\nc\n"),
        ("it\u2019s\xa0so  \nb\n".encode(), "it's so\nc\n", "it\u2019s\xa0so  \nc\n".encode()),
        (b"a  \nb", "a\nb\n", b"a\nb\n"),  # Here they are all that it changes.
        (
            b"# coding: cp1252\n# \x80\n",
            "# coding: cp1252\n# €\n# 2 €\n",
            b"# coding: cp1252\n# \x80\n# 2 \x80\n",
        ),
        (b"# coding: cp1252\n# \x80\n", "# €\n", "# €\n".encode()),
        (b"", "# coding: latin-1\n# é\n", b"# coding: latin-1\n# \xe9\n"),
        (b"a = 1\n", "a = '[secret]'\n", b"a = '[secret]'\n"),
    ],
)
def test_a_rewrite_keeps_the_files_conventions(files, before, written, after):
    files.put("kept.py", before)

    files.write("kept.py", written)

    assert files.get("kept.py") == after


def test_secrets_stay_with_their_lines_when_those_move(files):
    key = "\n".join(["-----BEGIN PRIVATE " + "KEY-----", *KEY_LINES])
    one, two = f'A = "{TOKEN}"\n', f'B = "{OTHER_TOKEN}"\n'
    files.put("keys.py", f'{one}{two}K = """{key}"""\n'.encode())
    first, second, rest = files.read("keys.py").split("\n", 2)
    assert rest.count("[secret]\n") == 1 and KEY_LINES[1] not in rest

    files.write("keys.py", f"{rest}{second}\n{first}\n")

    assert files.get("keys.py").decode() == f'K = """{key}"""\n{two}{one}'


@pytest.mark.parametrize(
    ("before", "written", "why"),
    [
        (CODE, f"```python\n{CODE.decode()}```\n", "Markdown fence"),
        (CODE, CODE.decode().replace("\n", "\\n"), "line breaks"),
        (CODE, "1\tdef total(prices):\n2\t    return 1\n", "line numbers"),
        (CODE, "def total(prices) -&gt; int:\n    return 1\n", "HTML entities"),
        (CODE, "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n", "markers"),
        (CODE, f"{CODE.decode()}</parameter>\n", "markup"),
        (CODE, "a = 1\n[… 900 characters cut …]\nb = 2\n", "a tool's answer"),
        (CODE, "a = '\0'\n", "NUL"),
        (CODE, "a = '\ud83d'\n", "has no"),
        ("# café\na = 1\n".encode(), "# cafÃ©\na = 2\n", "decoded wrongly"),
        (b"if a:\n\tb = 1\n", "if a:\n    b = 2\n", "tabs"),
        (b"# coding: ascii\n", "# coding: ascii\n# €\n", "is in ascii"),
        (b"# caf\xe9\n", "# caf\ufffd\n# €\n", "only ASCII"),
        (f'A = "{TOKEN}"\n'.encode(), "KEYS = ['[secret]']\n", "stands for text"),
        ("a = 1\n".encode("utf-16"), "a = 2\n", "binary"),
    ],
)
def test_text_that_would_damage_a_file_is_sent_back(files, before, written, why):
    files.put("sound.py", before)

    with pytest.raises(ToolError, match=why):
        files.write("sound.py", written)

    assert files.get("sound.py") == before


def test_an_edit_may_not_take_a_secret_for_a_word(files):
    files.put("key.py", f'A = "{TOKEN}"\n'.encode())

    with pytest.raises(ToolError, match="hides text"):
        files.edit("key.py", "secret", "token")


@pytest.mark.parametrize(
    "new",
    [
        '"\\n    ".join(prices)',
        '"&lt;" + str(prices)  # Or &quot;',
        'f"""\n```\n{prices}\n```\n"""',
    ],
)
def test_code_that_only_looks_mangled_is_written(files, new):
    files.put("odd.py", CODE)

    files.edit("odd.py", "sum(prices)", new)

    assert files.get("odd.py") == CODE.replace(b"sum(prices)", new.encode())


def test_an_escaped_line_break_is_sent_back_unless_it_lands_in_a_string(files):
    files.put("lines.py", b'a = "one two"\n')

    files.edit("lines.py", "one two", "one\\n    two")
    with pytest.raises(ToolError, match="line breaks"):
        files.edit("lines.py", "a = ", "if b:\\n    a = ")

    assert files.get("lines.py") == b'a = "one\\n    two"\n'


def test_a_script_stays_executable(files):
    files.put("tool.sh", b"echo 1\n")
    (files.root / "tool.sh").chmod(0o755)

    files.write("tool.sh", "echo 2\n")

    assert (files.root / "tool.sh").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    ("note", "is_elision"),
    [
        ("# (other helpers as before)", True),
        ("    // ... existing code ...", True),
        ("<!-- rest of the file unchanged -->", True),
        ("[Remaining sections omitted for brevity]", True),
        ("# ... rest of file ...", True),
        ("# Other currencies round the same way.", False),
        ("# Existing callers pass a list.", False),
        ("...", False),
    ],
)
def test_a_note_in_place_of_text_is_told_from_a_comment(note, is_elision):
    assert bool(elision("a\nb\nc\n", f"a\n{note}\n")) == is_elision
    assert not elision("a\nb\nc\n", f"a\nb\nc\n{note}\n")
    assert not elision("a\nb\n1\n2\n3\n4\n", f"A\nB\n1\n2\n3\n4\n{note}\n")
