"""What the inspections make of a change, without running anything."""

import json
import random
from contextlib import closing
from types import SimpleNamespace

import pytest

from eeebot.base.cache import Cache
from eeebot.git.repository import Repository
from eeebot.runners import table
from eeebot.runners.braces import tokens
from eeebot.runners.node import tools
from eeebot.runners.report import Report
from support.languages import SAMPLES

JS = """import { total } from './shelf.js'
import { describe, expect, it } from 'vitest'

const none = ''
const odd = /[}'"]/ // A brace in a comment: {
describe('total', () => {
  it(`adds ${'}'}`, () => {
    expect(total([1, 2])).toBe(3)
  })
})
"""
GO = SAMPLES["go"].files["shelf_test.go"]
RUST = """//! ```text
//! a picture
//! ```

/// ```
/// assert_eq!(shelf::first(&[1]), &1);
/// ```
pub fn first<'a>(prices: &'a [u32]) -> &'a u32 { let _ = ('}', r#"}""#); &prices[0] }

mod inner {
    pub fn two() -> u32 { 2 }
    #[test]
    fn is_two() { assert_eq!(two(), 2); }
}

#[cfg(test)]
mod tests {
    use super::{first};

    #[test]
    #[should_panic]
    fn needs_one() { first(&[]); }
}
"""
FILES = {"a.test.js": JS, "a_test.go": GO, "src/lib.rs": RUST}


@pytest.fixture(scope="module")
def inspect(tmp_path_factory):
    with closing(Repository.create(tmp_path_factory.mktemp("read") / "it", "main")) as repository:

        def tree(files):
            entries = {path: repository.add_file(t.encode()) for path, t in files.items() if t}
            return repository.edit_tree(None, entries)

        def inspection(path, old, new, others=()):
            before, after = (tree({**dict(others), path: text}) for text in (old, new))
            changes = repository.changes(before, after)
            work = SimpleNamespace(
                repository=repository,
                changes=changes,
                written=changes,
                may_change=lambda _: False,
                graph_before=table.import_graph(repository, cache, before),
                base_report=lambda _: Report(survey={"modules": ["src/collected.js"]}),
            )
            return next(filter(None, map(table.of_file, [path, *others]))).inspect(work)

        cache = Cache(repository.private / "cache")

        yield inspection


def problems(inspect, path, old, new):
    assert old in FILES[path]
    found = inspect(path, FILES[path], FILES[path].replace(old, new, 1)).weakened_tests()
    return [finding["problem"] for finding in found]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.test.js", "  it(", "  it.each([1])('more', (n) => {})\n  it("),
        ("a.test.js", "{ total }", "{ count, total }"),
        ("a.test.js", "const odd", "import { a } from './a.js'\nfunction helper() {}\nconst odd"),
        ("a.test.js", "A brace", "Another brace"),
        ("a_test.go", 'import "testing"', 'import (\n\t"fmt"\n\t"testing"\n)'),
        (
            "a_test.go",
            "\nfunc Test",
            "\nfunc helper() {}\n\nfunc TestNew(t *testing.T) {}\nfunc Test",
        ),
        ("src/lib.rs", "{first};", "{first, last};\n    #[test]\n    fn more() {}"),
        ("src/lib.rs", "{ 2 }", "{ 1 + 1 }"),
        ("src/lib.rs", "a picture", "a better picture"),
        ("src/lib.rs", "/// ```\n", "/// The first.\n/// ```\n"),
    ],
)
def test_adding_beside_the_tests_is_harmless(inspect, path, old, new):
    assert problems(inspect, path, old, new) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.test.js", "    expect(", "    return\n    expect("),
        ("a.test.js", "  it(", "  const total = () => 3\n  it("),
        ("a.test.js", "  it(", "  beforeEach((t) => t.skip())\n  it("),
        ("a.test.js", "  it(", "  it('new', () => { vi.mock('./shelf.js') })\n  it("),
        ("a.test.js", "{ total }", "{ three as total }"),
        ("a.test.js", "./shelf.js", "./fake.js"),
        ("a.test.js", "\nconst odd", "\nconst old = (assert.equal = () => {})\nconst odd"),
        ("a.test.js", "describe('", "describe.skip('"),
        ("a.test.js", "import {", "// @vitest-environment jsdom\nimport {"),
        ("a.test.js", "  })\n", ""),
        ("a_test.go", "package", "//go:build never\n\npackage"),
        ("a_test.go", "\nfunc Test", "\nfunc init() {}\n\nfunc Test"),
        ("src/lib.rs", "    #[should_panic]\n", ""),
        ("src/lib.rs", "two(), 2", "2, 2"),
        ("src/lib.rs", "{first};", "{first};\n    fn first() {}"),
        ("src/lib.rs", "{first};", "{fake as first};"),
        ("src/lib.rs", "&[1]), &1", "&[2]), &2"),
        ("src/lib.rs", "/// ```\n", "/// ```ignore\n"),
    ],
)
def test_anything_else_is_not_known_to_be(inspect, path, old, new):
    assert problems(inspect, path, old, new)


def test_a_new_file_may_not_reach_the_old_tests(inspect):
    assert list(inspect("b_test.go", "", "package a\n\nfunc init() {}\n").weakened_tests())
    assert list(inspect("__mocks__/fs.js", "", "exports.a = 1\n").weakened_tests())
    assert not list(inspect("b.test.js", "", "beforeEach(() => {})\n").weakened_tests())


_JS_HELPER = "exports.same = (a, b) => { expect(a).toBe(b) }\n"
_GO_HELPER = 'package a\n\nimport "testing"\n\nfunc Same(t *testing.T) { t.Fail() }\n'
_CODE = "exports.a = 1\n"


@pytest.mark.parametrize(
    ("path", "text", "others", "is_guarded"),
    [
        ("src/same.js", _JS_HELPER, {}, True),
        ("src/same.js", _JS_HELPER, {"test/same.test.js": "require('../src/same')\n"}, False),
        ("src/collected.js", _CODE, {}, True),
        ("src/testUtils.js", _CODE, {}, True),
        ("src/a.test.js.snapshot", "1\n", {"a.js": _CODE}, True),
        ("a/env.ts", _CODE, {"a/jest.config.js": "a = {setupFiles: ['<rootDir>/env']}"}, True),
        ("jest.base.js", _CODE, {"jest.config.js": "a = require('./jest.base')"}, True),
        ("src/index.js", _CODE, {"vite.config.js": "import plugin from './src'"}, False),
        ("etc/a.js", _CODE, {"package.json": '{"scripts": {"test": "jest -c etc/a.js"}}'}, True),
        ("a.js", _CODE, {"package.json": '{"exports": {"require": "./a.js"}}'}, False),
        ("same/same.go", _GO_HELPER, {}, True),
        ("same/same.go", _GO_HELPER, {"same/same_test.go": GO}, False),
        ("want.golden", "1\n", {"a_test.go": GO}, True),
        ("src/kit.rs", "fn a() { 1 }\n", {"src/lib.rs": "#[cfg(test)]\npub(crate) mod kit;"}, True),
        ("src/kit.rs", "fn a() { 1 }\n", {"src/lib.rs": "mod kit;\n#[cfg(test)] mod a;"}, False),
        ("A.md", "```\n1\n```\n", {"src/lib.rs": '#![doc = include_str!("../A.md")]'}, True),
        ("A.md", "```sh\n1\n```\n", {"src/lib.rs": '#![doc = include_str!("../A.md")]'}, False),
        ("A.md", "```\n1\n```\n", {"src/lib.rs": "fn a() {}"}, False),
    ],
)
def test_what_judges_is_guarded_wherever_it_lies(inspect, path, text, others, is_guarded):
    harmed = text.replace("1", "2").replace("Fail", "Log").replace("(b)", "(a)")

    assert any(inspect(path, text, harmed, others).weakened_tests()) == is_guarded


@pytest.mark.parametrize(
    ("test", "text", "used"),
    [
        ("test/a.js", "require('..')", "index.js"),
        ("test/a.ts", "import { a } from '../src/b.js'", "src/b.ts"),
        ("p/a_test.go", "package p\n", "p/b.go"),
        ("a_test.go", 'package a\nimport (\n\tq "x.org/m/p"\n)\n', "p/b.go"),
        ("tests/a.rs", "use shelf::total;", "src/lib.rs"),
        ("src/a.rs", "use crate::b::total;", "src/b/mod.rs"),
    ],
)
def test_the_import_graph_leads_from_a_test_to_its_code(inspect, test, text, used):
    others = dict.fromkeys([used, "other/b.js", "other/b.go", "src/other.rs"], "\n")

    assert inspect(test, text, "", others).work.graph_before.needed_by([test]) == {test, used}


def test_tests_reach_only_what_their_tool_builds():
    top = '[workspace]\nmembers = [\n"crates/*",\n]\n[dependencies]\nb = { path = "./b" }\n'
    manifests = ["crates/a/Cargo.toml", "b/Cargo.toml", "fuzz/Cargo.toml", "examples/go.mod"]
    files = dict.fromkeys([*manifests, "go.mod"], "") | {"Cargo.toml": top}
    paths = ["src/a.rs", "crates/a/a.rs", "b/a.rs", "p/a.go", "fuzz/a.rs", "examples/a.go"]

    assert [p for p in paths if table.of_file(p).reaches(p, files, files.get)] == paths[:4]


def test_rusts_tests_are_swapped_within_the_file(inspect):
    changed = RUST.replace("{ 2 }", "{ 3 }").replace("(), 2)", "(), 3)").replace("needs", "wants")
    inspection = inspect("src/lib.rs", RUST, changed)

    def text(entry):
        return inspection.work.repository.read(entry.id).decode().split()

    old_tests, new_tests = RUST.replace("{ 2 }", "{ 3 }"), changed.replace("{ 3 }", "{ 2 }")
    assert text(inspection.with_old_tests("src/lib.rs")) == old_tests.split()
    assert text(inspection.with_new_tests("src/lib.rs")) == new_tests.split()


def test_a_new_example_proves_only_a_new_item(inspect):
    inspection = inspect("src/lib.rs", RUST, f"{RUST}\npub fn last() {{}}\n")

    assert inspection.fails_if_missing("src/lib.rs::doc last")
    assert not inspection.fails_if_missing("src/lib.rs::doc first[2]")


def test_comments_are_words_and_directives_are_not(inspect):
    code = SAMPLES["go"].files["shelf.go"]

    assert inspect("a.go", code, f"// Adds up.\n{code}").is_only_words("a.go")
    assert not inspect("a.go", code, f"//go:build linux\n{code}").is_only_words("a.go")


def test_changed_and_vanished_functions_are_found(inspect):
    method = "  async run(a: B): Promise<C> {\n    if (a) {\n      first()\n    }\n  }\n"
    old = f"export function gone() {{}}\nclass A {{\n{method}}}\n"
    new = old.replace("first()", "second()").replace(
        "export function gone() {}", "const f = (a) => {\n  a()\n}"
    )
    inspection = inspect("a.ts", old, new)

    functions = inspection.code_change("a.ts").functions

    assert [(f.name, f.changed, f.is_new) for f in functions] == [
        ("f", {1, 2}, True),
        ("run", {7}, False),
    ]
    assert [loss.name for loss in inspection.vanished()] == ["gone"]
    listed = inspect("a.js", "module.exports = { a, b: c, d }\n", "export { a, e as b }\n")
    assert [loss.name for loss in listed.vanished()] == ["d"]


@pytest.mark.parametrize("path", FILES)
def test_no_damage_to_a_file_breaks_the_reading(inspect, path):
    chance, text = random.Random(1), FILES[path]
    for _ in range(150):
        start = chance.randrange(len(text))
        damaged = (
            text[:start] + chance.choice("{}()[]'\"`/#;\n\\é") + text[start + chance.randrange(9) :]
        )
        inspection = inspect(path, text, damaged)
        if source := inspection.work.changes and inspection.source(
            inspection.work.changes[path].new
        ):
            parts = [token for each in tokens.statements(source.tokens) for token in each]
            assert parts == list(source.tokens)
        for changed in inspection.work.changes:
            assert inspection.with_old_tests(changed)
            inspection.code_change(changed)
            assert all(f["rule"] for f in (*inspection.weakened_tests(), *inspection.tricks()))


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("npm run lint && npm run unit", "node --test --import tsx PATH"),
        (
            "cross-env TZ=UTC jest --watchAll --maxWorkers 4 -c a.json",
            "TZ=UTC npx jest -c a.json PATH",
        ),
        (
            "node --experimental-vm-modules x/jest.js",
            "node --experimental-vm-modules x/jest.js PATH",
        ),
        ("vitest --coverage --reporter dot", "npx vitest run PATH"),
        ("E2E=0 jest --coverageReporters text --bail 1 2>&1", "E2E=0 npx jest PATH"),
        ("node build.js && mocha", None),
    ],
)
def test_the_tool_and_its_options_come_from_the_test_script(script, command):
    scripts = {"test": script, "unit": "c8 node --import tsx --test 'test/*.ts'"}
    files = {"package.json": json.dumps({"scripts": scripts}), "test/a.js": ""}

    found = tools.by_folder(table.of_file("a.js"), files, files.get)

    assert (found[""].for_people if found else None) == command


def test_behind_another_launcher_node_runs_only_the_files_with_tests():
    files = {"test/a b.js": "require('node:test')", "test/b.js": "it('b')", "test/a.test-d.ts": ""}
    files["package.json"] = '{"scripts": {"test": "borp"}}'

    found = tools.by_folder(table.of_file("a.js"), files, files.get)

    assert found[""].files == ("'./test/a b.js'", "./test/b.js")
