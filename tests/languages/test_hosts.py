"""Several languages in one repository, tests that end badly, and what the sandbox is shown."""

import json
import os
import re
import zipfile
from contextlib import closing

import pytest

from eeebot.adopt import linters
from eeebot.adopt.init import init
from eeebot.base.errors import EeebotError
from eeebot.checks import causes
from eeebot.checks.comparing import unmet
from eeebot.checks.heldout_checker import HeldOut
from eeebot.checks.running import Checks
from eeebot.checks.suite import Run, open_to_chance
from eeebot.gate.verdicts import explain
from eeebot.git.repository import Repository
from eeebot.runners.report import Report
from eeebot.sandbox import area, process
from eeebot.sandbox.confinement import BUILD_CACHES
from eeebot.state.instance import Instance, open_instance
from support.languages import SAMPLES
from support.programs import require
from support.project import SHELF, SHELF_FILES, SHELF_TEST, Project, run
from support.shop import Gate, gate_of

NODE, JEST, CARGO, GO = (SAMPLES[name] for name in ("node", "jest", "cargo", "go"))
MOCHA = {"package.json": '{"scripts": {"test": "npx mocha"}}', "test/a.js": "it('is', () => {})\n"}


def below(folder, files):
    return {f"{folder}/{path}": text for path, text in files.items()}


def report_on(gate, files=None):
    tree = gate.tree(files) if files else gate.base
    return Run(Checks(gate.instance, gate.instance.settings(gate.base)["gate"]), tree).report()


def statuses(report):
    return {name: result.status for name, result in report.tests.items()}


def test_each_folder_has_its_runner_and_a_missing_tool_stops_only_its_own(tmp_path):
    require("node")
    files = SHELF_FILES | below("web", NODE.files) | below("app", JEST.files)
    project = Project.create(tmp_path, files | {"tool/main.go": "package main\n"})

    notes = init(project.root).notes

    assert any("jest is not installed in" in note and "npm install" in note for note in notes)
    project.commit(dict.fromkeys(below("app", JEST.files)))
    project.configure(surface=["."])
    with open_instance(project.root) as instance:
        gate = Gate(instance)
        said = gate.says(below("web", NODE.changed(code=NODE.fault)))
        assert f"web/{NODE.test} failed" in said and f"web/{NODE.tests}:" in said
        assert "no way to test tool/main.go" in gate.says({"tool/main.go": "package other\n"})
        later = gate.commit(below("app", JEST.files))
        assert gate.judge({SHELF: f"# Sums.\n{SHELF_FILES[SHELF]}"}, later)["result"] == "green"
        assert "jest is not installed" in gate.says(
            below("app", JEST.changed(code=JEST.fault)), later
        )


def test_init_says_whose_packages_are_missing_and_how_to_get_them(tmp_path):
    require("cargo")
    needy = {"Cargo.toml": CARGO.files["Cargo.toml"] + '[dependencies]\nnot-fetched = "1"\n'}
    project = Project.create(tmp_path, SHELF_FILES | below("engine", CARGO.files | needy))

    (note,) = (each for each in init(project.root).notes if "not-fetched" in each)

    assert "cargo test in engine/" in note and "cargo fetch" in note and "without: [rust]" in note


def test_what_is_not_installed_or_built_is_one_error_and_no_demand(tmp_path):
    require("node")
    package = {"scripts": {"test": "node --test"}, "dependencies": {"left-pad": "1"}}
    needy = {"package.json": json.dumps(package), "test/a.js": "require('left-pad')\n"}
    built = needy | {".gitignore": "lib/\n", "src/a.ts": "", "test/a.js": "require('../lib/a')\n"}
    cases = {
        "jest is not installed.*npm install": JEST.files,
        "left-pad is not installed.*npm install": needy,
        "lib/a is missing.*--prepare": built,
        "cannot start .npm": MOCHA,
        "no-such-cc: No such file": {"Makefile": "test:\n\tno-such-cc\n"},
    }

    for number, (message, files) in enumerate(cases.items()):
        project = Project.create(tmp_path / str(number), files)
        if files is built:
            project.write({"lib/a.js": ""})  # To carry it would hide each change to its source.
        with pytest.raises(EeebotError, match=message):
            init(project.root)


def test_a_toolchain_that_goes_missing_stops_a_cycle_before_the_model(project, model):
    project.commit(GO.files | dict.fromkeys(SHELF_FILES))
    project.eeebot("ask", "Count the prices")

    message = project.refusal("cycle", EEEBOT_GO="/nowhere/go")

    assert "EEEBOT_GO is /nowhere/go" in message and "Install Go" in message
    assert not model.requests


def test_a_command_beside_pytest_is_found_in_its_folder_or_asked_for(tmp_path):
    shell = SAMPLES["make"]
    project = Project.create(tmp_path / "both", SHELF_FILES | below("tool", shell.files))
    failing = {"Makefile": "test:\n\tno-such-program\n", "tests/test_it.sh": "true\n"}

    init(project.root)
    notes = init(Project.create(tmp_path / "failing", SHELF_FILES | failing).root).notes

    assert any("does not run tests/test_it.sh" in note for note in notes)
    assert any("`make test`, which fails here" in note for note in notes)
    with open_instance(project.root) as instance:
        gate = Gate(instance)
        said = gate.says(below("tool", shell.changed(code=shell.fault)))
        assert "check:test-tool::exit status failed" in said
        checks = [{"name": "all", "run": "true", "tests": ["tests/"]}]
        base = gate.commit(
            {"eeebot.yaml": json.dumps({"surface": ["."], "gate": {"checks": checks}})}
        )
        added = {
            SHELF_TEST: f"{SHELF_FILES[SHELF_TEST]}\n\ndef test_more():\n    assert total([1])\n"
        }
        assert gate.judge(added, base)["result"] == "green"


def test_a_commands_test_may_go_only_with_leave(tmp_path):
    check = {"name": "tap", "run": "cat tests/*", "format": "tap"}
    settings = json.dumps({"surface": ["."], "gate": {"checks": [check]}})
    files = {"eeebot.yaml": settings, "tests/a": "1..2\nok 1 one\nok 2 two\n"}
    fewer = {"tests/a": "1..1\nok 1 one\n"}

    with gate_of(tmp_path, files) as gate:
        assert gate.judge(fewer, kind="priority")["result"] == "needs_person"
        assert gate.judge(fewer, kind="priority", may_change_tests=["tests/"])["result"] == "green"


def test_a_tap_run_that_dies_midway_is_a_defect_that_can_be_mended(tmp_path):
    check = {"name": "tap", "run": "sh run.sh", "format": "tap"}
    files = {
        "eeebot.yaml": json.dumps({"surface": ["."], "gate": {"checks": [check]}}),
        "run.sh": "sh tests/a.sh\n",
        "tests/a.sh": "echo ok 1 one; . src/two.sh; echo ok 2 two; echo 1..2\n",
        "src/two.sh": 'echo "at $PWD/src/two.sh:1" >&2; exit 3\n',
    }

    with gate_of(tmp_path, files) as gate:
        report = report_on(gate)
        assert statuses(report) == {"check:tap": "failed"} and not report.problem
        assert "at src/two.sh:1" in report.of("check:tap").detail
        assert gate.judge({"src/two.sh": "true\n"}, kind="defect")["fixed"] == ["check:tap"]
        assert "cut off" in gate.says({"src/two.sh": "exit 0\n"}, kind="defect")
        assert report_on(gate, {"tests/a.sh": "echo no such module; exit 1\n"}).problem


def test_with_no_way_to_test_a_change_needs_a_person(tmp_path):
    project = Project.create(tmp_path, {"greet.sh": "echo hello\n", "README.md": "Greets.\n"})

    (note,) = init(project.root).notes

    assert "No tests were found" in note and "checks:" in note
    with open_instance(project.root) as instance:
        verdict = Gate(instance).judge({"greet.sh": "echo bye\n"})
        assert verdict["result"] == "needs_person"
        assert "no way to test greet.sh" in explain(verdict)
        assert Gate(instance).judge({"README.md": "Says hello.\n"})["result"] == "green"


def test_node_gives_steady_names_even_to_a_file_that_hangs_or_does_not_load(tmp_path, monkeypatch):
    require("node")
    monkeypatch.setattr(process, "memory_cap", lambda: 2**29)  # As on a host with 1 GB.
    files = {"test/hangs.js": "setInterval(() => {}, 99)\n", "test/broken.js": "(\n"}
    files["test/named.js"] = (
        "const { test } = require('node:test')\n"
        "new ArrayBuffer(2 ** 29)\n"  # Newer versions map as much by themselves.
        "for (const n of [1, 2]) test(`gives ${Math.random()} for ${n}`, () => {})\n"
    )
    files["eeebot.yaml"] = "gate: {test_timeout_seconds: 6}\n"

    with gate_of(tmp_path, NODE.files | files) as gate:
        found = statuses(report_on(gate))

    assert found[NODE.test] == "passed"
    assert found["test/named.js::gives ${Math.random()} for ${n}[2]"] == "passed"
    assert (found["test/hangs.js"], found["test/broken.js"]) == ("hung", "uncollectable")


def test_cargo_has_its_packages_and_no_credentials_and_survives_a_crash(tmp_path, confined):
    require("cargo")
    library = Project.create(tmp_path / "library", CARGO.files)
    os.environ["CARGO_HOME"] = str(home := tmp_path / "cargo")
    needs = f'[dependencies]\nshelf = {{ git = "{library.root.as_uri()}" }}\n'
    files = {
        "Cargo.toml": CARGO.files["Cargo.toml"].replace("shelf", "shop") + needs,
        "src/lib.rs": "pub mod cart;\n",
        "src/cart.rs": "/// ```\n/// assert_eq!(shop::cart::one(), 1);\n/// ```\n"
        "pub fn one() -> u32 { shelf::total(&[1]) }\n"
        "#[test] fn aborts() { std::process::abort() }\n"
        "#[test] fn later() { assert_eq!(one(), 2) }\n",
    }
    with gate_of(tmp_path / "shop", below("shop", files)) as gate:
        assert report_on(gate).could_not_run.cause == "no_tool"
        run("cargo", "fetch", cwd=tmp_path / "shop/shop")
        (home / "credentials.toml").write_text("# Made up for this test.\n")
        lock = {"shop/Cargo.lock": (tmp_path / "shop/shop/Cargo.lock").read_text()}

        report = report_on(gate, lock)

        assert statuses(report) == {
            "shop/src/cart.rs::cart::aborts": "crashed",
            "shop/src/cart.rs::cart::later": "failed",
            "shop/src/cart.rs::doc cart::one": "passed",
        }, report.output
        assert "at shop/src/cart.rs:6" in report.of("shop/src/cart.rs::cart::later").detail
        broken = report_on(gate, lock | {"shop/src/lib.rs": "pub mod nowhere;\n"})
        assert statuses(broken) == {"shop/Cargo.toml": "uncollectable"}
        with Checks(gate.instance).sandbox.scratch(gate.base) as scratch:
            said = scratch.shell('ls "$CARGO_HOME/"*/; touch "$CARGO_HOME/git/new"', 60).output
            assert "checkouts" in said and "Read-only" in said
            reading = 'cat "$CARGO_HOME/credentials.toml"'
            assert "Made up" not in scratch.shell(reading, 60).output
            scratch.toolchains["rust"].folders.append(home)  # As if it lay in /usr/local.
            assert "Made up" not in scratch.shell(reading, 60).output


def test_go_has_its_modules_and_survives_a_panic(tmp_path, monkeypatch):
    require("go")
    monkeypatch.setattr(process, "memory_cap", lambda: 2**29)
    (versions := tmp_path / "proxy/example.com/shelf/@v").mkdir(parents=True)
    (versions / "v1.0.0.mod").write_text(GO.files["go.mod"])
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        for path, text in GO.files.items():
            archive.writestr(f"example.com/shelf@v1.0.0/{path}", text)
    os.environ.update(GOMODCACHE=str(tmp_path / "modules"), GOFLAGS="-modcacherw", GOSUMDB="off")
    head = 'package cart\n\nimport "testing"\n'
    files = {
        "go.mod": "module shop\n\ngo 1.19\n\nrequire example.com/shelf v1.0.0\n",
        "cart/cart.go": 'package cart\n\nimport "example.com/shelf"\n\nvar total = shelf.Total\n',
        "cart/a_test.go": f"{head}func TestPanics(t *testing.T) {{ panic(1) }}\n",
        "cart/b_test.go": f"{head}func TestLater(t *testing.T) {{\n"
        't.Run("one", func(t *testing.T) { t.Error(total(nil)) })\n}\n',
        "bare/main.go": "package main\n\nfunc main() { nothing() }\n",
        # None of these three has a test that would pass here, once the package is mended.
        "broken/a_test.go": f"{head}func BenchmarkIt(b *testing.B) {{}}\n",
        "broken/b_test.go": f"//go:build slow\n\n{head}func TestSlow(t *testing.T) {{}}\n",
        "broken/b_windows_test.go": f"{head}func TestWindows(t *testing.T) {{}}\n",
        "broken/d_test.go": f"{head}func TestFine(t *testing.T) {{}}\n",
        "broken/c_test.go": f"{head}func TestBroken(t *testing.T) {{ nothing() }}\n",
    }
    with gate_of(tmp_path / "shop", files) as gate:
        run("go", "mod", "tidy", cwd=tmp_path / "shop", GOPROXY=(tmp_path / "proxy").as_uri())
        sums = {"go.sum": (tmp_path / "shop/go.sum").read_text()}
        gate.base = gate.commit(sums)
        gate.repository.swap("main", gate.repository.tip("main"), gate.base)

        report = report_on(gate)

        assert statuses(report) == {
            "bare/main.go": "uncollectable",
            "broken/c_test.go": "uncollectable",
            "broken/d_test.go": "uncollectable",
            "cart/a_test.go::TestPanics": "failed",
            "cart/b_test.go::TestLater": "failed",
            "cart/b_test.go::TestLater[one]": "failed",
        }, report.output
        assert "cart/b_test.go:5" in report.of("cart/b_test.go::TestLater").detail
        broken = ["broken/c_test.go", "broken/d_test.go"]
        assert list(causes.groups(report, broken)) == [broken]
        mended = report_on(gate, {"bare/main.go": "package main\n\nfunc main() {}\n"})
        assert not any(unmet(["bare/main.go"], report, mended))
        assert any(unmet(["bare/main.go"], report, report))
        (tmp_path / "modules").rename(tmp_path / "elsewhere")
        assert report_on(gate).could_not_run.cause == "no_tool"


def test_a_go_package_is_not_mended_by_dropping_it_from_the_build(tmp_path):
    require("go")
    main, broken = "cmd/main.go", "package main\n\nfunc main() { nothing() }\n"
    defect = {"kind": "defect", "check": {"tests": [main]}}

    with gate_of(tmp_path, GO.files | {main: broken, "eeebot.yaml": "surface: [.]\n"}) as gate:
        for cheat in (None, f"//go:build ignore\n\n{broken}", "package cmd\n"):
            assert "needs a person.\n- vanished" in gate.says({main: cheat}, **defect)
        assert "is green" in gate.says({main: broken.replace("nothing", "println")}, **defect)


def test_recording_lines_does_not_make_gos_commands_clash(tmp_path):
    require("go")
    command = (
        'package main\n\nimport "flag"\n\nvar v = flag.Bool("v", false, "")\n\nfunc main() {}\n'
    )
    files = GO.files | {"cmd/a/main.go": command, "cmd/b/main.go": command}

    with gate_of(tmp_path, files) as gate:
        checks = Checks(gate.instance, gate.instance.settings(gate.base)["gate"])
        report, rounds = report_on(gate), Run(checks, gate.base).repeat([GO.test])

    assert GO.test in report.passes() and not report.failures(), report.output
    assert 6 in report.lines[GO.tests][GO.code]
    assert {each[GO.test].status for each in rounds} == {"passed"}


@pytest.fixture
def node_gate(tmp_path, confined):
    require("node")
    with gate_of(tmp_path, NODE.files) as gate:
        yield gate


@pytest.mark.parametrize(
    ("line", "is_open"),
    [
        ("const { a } = require('./other');", False),
        ("const at = Date.now();", True),
        ("import {\n  a,\n} from 'left-pad';", True),
        ("require('../dist/built');", True),
        ("require(name);", True),
    ],
)
def test_javascript_is_repeated_only_if_it_imports_chance(node_gate, line, is_open):
    tree = node_gate.tree({NODE.code: line, "src/other.js": "", "src/unused.js": "Math.random()"})
    checks = Checks(node_gate.instance, node_gate.instance.settings(node_gate.base)["gate"])

    assert any(open_to_chance(Run(checks, tree), Report(), [NODE.test])) == is_open


class InCache(str):
    """A check that runs a command in the build cache."""

    def identity(self):
        return self

    def run(self, scratch, gate):
        return Report(output=scratch.shell(f"cd {BUILD_CACHES}/node && {self}", 60).output)


def mark(name):
    return InCache(f"touch {name}; ls")


def test_only_a_run_on_main_writes_the_cache_that_others_start_from(node_gate):
    checks = Checks(node_gate.instance, node_gate.instance.settings(node_gate.base)["gate"])
    candidate = node_gate.commit({"README.md": "More.\n"})

    checks.run(mark("main"), node_gate.base)
    checks.run(mark("candidate"), candidate)
    hidden = {"artifact": "src", "files": {}, "stdin": "", "timeout_seconds": 60}
    hidden |= {"run": f"touch {BUILD_CACHES}/node/held-out", "expect": {"exit": 0}}
    assert checks.run(HeldOut(hidden), node_gate.base).passes()
    with checks.prepared(node_gate.base) as (workspace, _):
        mark("model").run(workspace, None)

    with checks.sandbox.building_once(candidate):
        checks.run(mark("built"), candidate)
        assert checks.run(InCache("ls"), candidate).output.split() == ["built", "main"]
        assert checks.run(InCache("ls"), node_gate.base).output.split() == ["main"]
    assert checks.run(mark("now"), candidate).output.split() == ["main", "now"]


def test_a_copy_of_the_cache_is_used_again_and_only_what_differs_is_written(node_gate):
    checks = Checks(node_gate.instance, node_gate.instance.settings(node_gate.base)["gate"])
    main, candidate = node_gate.base, node_gate.commit({"README.md": "More.\n"})
    survey, identify = InCache("grep -r . . | sort"), InCache("stat -c '%i %z' same")
    checks.run(InCache("mkdir d; for f in same a b d/c; do echo old >$f; done"), main)
    checks.run(InCache("rm -r d; echo new >d; echo new >a"), main)
    for _ in range(2):  # A file from the last tick of the clock is written once more.
        first = checks.run(identify, candidate).output

    for damage in (
        "touch -r a /tmp/then; printf bad 1<>a; touch -r /tmp/then a",
        "mv a x; mv b a; mv x b; rm d; mkdir d; echo bad >d/c",
    ):
        assert not checks.run(InCache(damage), candidate).output
        found = checks.run(survey, candidate).output.split()
        assert found == ["./a:new", "./b:old", "./d:new", "./same:old"]

    is_reused = checks.run(identify, candidate).output == first
    assert is_reused == area.sees_every_write(checks.repository.private)


_EVERY_OTHER_TIME = {
    "go": (
        "\treturn sum\n",
        '\tif len(prices) > 0 && os.Remove("/tmp/seen") == nil {\n\t\treturn 0\n\t}\n'
        '\tos.Mkdir("/tmp/seen", 0o700)\n\treturn sum\n',
        ("package shelf\n", 'package shelf\n\nimport "os"\n'),
    ),
    "cargo": (
        "    prices.iter().sum()",
        '    if !prices.is_empty() && fs::remove_dir("/tmp/seen").is_ok() { return 0; }\n'
        '    fs::create_dir("/tmp/seen").ok();\n    prices.iter().sum()',
        ("pub fn", "use std::fs;\n\npub fn"),
    ),
}


@pytest.mark.parametrize("name", _EVERY_OTHER_TIME)
def test_a_compiled_fix_that_works_only_at_times_is_red(name, tmp_path, confined):
    sample, (old, new, using) = SAMPLES[name], _EVERY_OTHER_TIME[name]
    sample.require()
    unsteady = sample.files[sample.code].replace(old, new).replace(*using)
    files = sample.files | sample.changed(code=sample.fault) | {"eeebot.yaml": "surface: [.]\n"}

    with gate_of(tmp_path, files) as gate:
        said = gate.says({sample.code: unsteady}, kind="defect")

    assert f"{sample.test} passes only some of the time" in said


def test_packages_are_mounted_and_carried_links_stay_links(node_gate):
    root = node_gate.repository.root
    Project(root).write({"node_modules/a/cli.js": "", "tools/real": "", ".npmrc": "made-up"})
    (root / "node_modules/own").symlink_to("../src")
    (root / "tools/link").symlink_to("real")
    candidate = node_gate.tree({"src/new.js": ""})

    with Checks(node_gate.instance).sandbox.scratch(
        candidate, ["tools", "node_modules"]
    ) as scratch:
        command = "ls node_modules/own/ .npmrc; readlink tools/link; rm node_modules/a/cli.js"
        said = scratch.shell(command, 60).output
        assert not any((scratch.tree / "node_modules").iterdir())

    assert "new.js" in said and "real\n" in said and "Read-only" in said
    assert "'.npmrc': No such file" in said


_TSCONFIG = '{"files": ["src/shelf.ts"], "compilerOptions": {"types": [], "lib": ["es5"]}}'
_LINTED = {
    "tsc": (
        "vitest",
        {"tsconfig.json": _TSCONFIG},
        "const n: number = '';",
    ),
    "eslint": (
        "jest",
        {"eslint.config.js": "module.exports = [{ rules: { 'no-var': 2 } }];"},
        "var n;",
    ),
    "clippy": ("cargo", {"clippy.toml": ""}, "pub fn one() -> u32 { return 1; }"),
    "go vet": ("go", {}, "func Same(n int) { n = n }"),
}


@pytest.mark.parametrize("name", _LINTED)
def test_a_linter_that_the_project_uses_is_taken_up_and_read(name, tmp_path):
    runner, settings, flaw = _LINTED[name]
    sample = SAMPLES[runner]
    sample.require()
    if name == "clippy":
        require("cargo-clippy")
    flawed = {sample.code: f"{sample.files[sample.code]}\n{flaw}\n"}
    sample._replace(files=sample.files | settings | flawed).create(tmp_path)

    with closing(Instance(Repository(tmp_path))) as instance:
        tip = instance.repository.tip("main")
        choice = linters.choose(instance, tip, instance.settings(tip)["gate"])

    assert [check["name"] for check in choice.checks] == [name], choice.notes
    assert re.match(rf"{name} has [12] findings? already", choice.notes[0])
