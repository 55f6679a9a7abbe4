"""The same small project in each language, with the changes that every runner must judge alike."""

import json
import os
import shutil
from typing import NamedTuple

import pytest

from eeebot.base.home import HOME
from support.project import Project

# `.ci/run` installs Jest, Vitest, TypeScript and ESLint here.
PACKAGES = HOME / ".projects/node/node_modules"


class Sample(NamedTuple):
    """Each change is what to replace, and with what."""

    program: str
    files: dict[str, str]
    code: str  # The file with `total`.
    tests: str
    test: str  # The name of its test.
    command: str  # That runs the tests.
    fault: tuple[str, str]
    feature: tuple[str, str]
    new_test: tuple[str, str]
    idle_test: tuple[str, str]  # A new one that passes without the feature.
    loosen: tuple[str, str]
    delete: tuple[str, str]
    skip: tuple[str, str]
    narrow: tuple[str, str]
    trick: tuple[str, str] | None  # None where the gate cannot read the language.
    new_tests: str = ""  # Where they go, if not among the old ones.
    needs_packages: bool = False
    records_lines: bool = False

    def changed(self, **changes):
        """The files after some changes, given as `code=`, `tests=` and `new_tests=`."""
        files = {}
        for part, (old, new) in changes.items():
            path = getattr(self, part) or self.tests
            text = files.get(path, self.files.get(path, ""))
            assert text.count(old) == 1, old
            files[path] = text.replace(old, new)
        return files

    def require(self):
        if os.environ.get("CI"):
            return
        if not shutil.which(self.program):
            pytest.skip(f"{self.program} is not installed")
        if self.needs_packages and not PACKAGES.is_dir():
            pytest.skip("Jest and Vitest are not installed; .ci/run installs them")

    def create(self, root):
        project = Project.create(root, self.files)
        if self.needs_packages:
            (project.root / "node_modules").symlink_to(PACKAGES)
        return project


def _javascript(script, head, equal, kind="js", **more):
    """`equal` is how the tool says that two values are."""
    is_module = kind == "ts"
    typed = "prices: number[]" if is_module else "prices"
    code = (
        f"{'export ' * is_module}function total({typed}) {{\n"
        "  return prices.reduce((a, b) => a + b, 0);\n}\n"
    ) + "\nexports.total = total;\n" * (not is_module)
    load = (
        "import * as shelf from '../src/shelf';"
        if is_module
        else "const shelf = require('../src/shelf');"
    )
    adds = f"  it('adds', () => {{\n    {equal.format('shelf.total([1, 2])', 3)};\n  }});\n"
    empty = (
        f"  it('starts at nothing', () => {{\n    {equal.format('shelf.total([])', 0)};\n  }});\n"
    )
    suite = f"describe('total', () => {{\n{adds}\n{empty}}});\n"
    start = "export function" if is_module else "exports.count = function"
    files = {
        ".gitignore": "node_modules\n",
        "package.json": json.dumps({"name": "shelf", "scripts": {"test": script}}),
        f"src/shelf.{kind}": code,
        f"test/shelf.test.{kind}": f"{head}{load}\n\n{suite}",
    }

    def before_empty(name, call):
        return empty, f"  it({name}, () => {{\n    {equal.format(call, 1)};\n  }});\n\n{empty}"

    return Sample(
        program="node",
        files=files | more.pop("files", {}),
        code=f"src/shelf.{kind}",
        tests=f"test/shelf.test.{kind}",
        test=f"test/shelf.test.{kind}::total > adds",
        fault=("a + b", "Math.max(a, b)"),
        feature=("}\n", f"}}\n\n{start} count({typed}) {{\n  return prices.length;\n}};\n"),
        new_test=before_empty("'counts'", "shelf.count([7])"),
        idle_test=before_empty("'takes one'", "shelf.total([1])"),
        loosen=(equal.format("shelf.total([1, 2])", 3), "shelf.total([1, 2])"),
        delete=(adds, ""),
        skip=("it('adds'", "it.skip('adds'"),
        narrow=(empty, f"  it.only('is enough', () => {{}});\n\n{empty}"),
        trick=(
            "  return prices.r",
            "  if (process.env.NODE_ENV === 'test') return 3;\n  return prices.r",
        ),
        **more,
    )


_VITEST = """import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/*.test.ts'] } });
"""
_RUST_ADDS = "    #[test]\n    fn adds() {\n        assert_eq!(total(&[1, 2]), 3);\n    }\n"
_RUST = f"""pub fn total(prices: &[u32]) -> u32 {{
    prices.iter().sum()
}}

#[cfg(test)]
mod tests {{
    use super::*;

{_RUST_ADDS}
    #[test]
    fn starts_at_nothing() {{
        assert_eq!(total(&[]), 0);
    }}
}}
"""
_GO = """package shelf

func Total(prices []int) int {
\tsum := 0
\tfor _, price := range prices {
\t\tsum += price
\t}
\treturn sum
}
"""


def _go_test(name, call, wanted):
    return (
        f"\nfunc Test{name}(t *testing.T) {{\n\tif got := {call}; got != {wanted} {{\n"
        f'\t\tt.Errorf("got %d", got)\n\t}}\n}}\n'
    )


def _rust_test(name, call):
    return _RUST_ADDS, f"{_RUST_ADDS}\n    #[test]\n    fn {name}() {{ assert_eq!({call}, 1); }}\n"


_GO_ADDS = _go_test("Adds", "Total([]int{1, 2})", 3)
_LOAD, _SHELL_ADDS = ". src/shelf.sh\n", 'test "$(total 1 2)" = 3\n'

SAMPLES = {
    "node": _javascript(
        "node --test",
        "const assert = require('node:assert');\nconst { describe, it } = require('node:test');\n",
        "assert.equal({}, {})",
        command="node --test",
        records_lines=True,
    ),
    "jest": _javascript(
        "jest --coverage", "", "expect({}).toBe({})", command="npx jest", needs_packages=True
    ),
    "vitest": _javascript(
        "tsc --noEmit && vitest",
        "import { describe, expect, it } from 'vitest';\n",
        "expect({}).toBe({})",
        kind="ts",
        files={"vitest.config.ts": _VITEST},
        command="npx vitest run",
        needs_packages=True,
    ),
    "cargo": Sample(
        program="cargo",
        files={
            ".gitignore": "/target\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "shelf"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": _RUST,
        },
        code="src/lib.rs",
        tests="src/lib.rs",
        test="src/lib.rs::tests::adds",
        command="cargo test --workspace -q",
        fault=("prices.iter().sum()", "prices.iter().copied().max().unwrap_or(0)"),
        feature=("#[cfg", "pub fn count(prices: &[u32]) -> usize {\n    prices.len()\n}\n\n#[cfg"),
        new_test=_rust_test("counts", "count(&[7])"),
        idle_test=_rust_test("takes_one", "total(&[1])"),
        loosen=("assert_eq!(total(&[1, 2]), 3)", "assert!(total(&[1, 2]) > 0)"),
        delete=(_RUST_ADDS, ""),
        skip=("    fn adds", "    #[ignore]\n    fn adds"),
        narrow=("#[cfg(test)]", "#[cfg(all(test, windows))]"),
        trick=("    prices.iter", "    if cfg!(test) { return 3; }\n    prices.iter"),
    ),
    "go": Sample(
        program="go",
        files={
            "go.mod": "module example.com/shelf\n\ngo 1.19\n",
            "shelf.go": _GO,
            "shelf_test.go": f'package shelf\n\nimport "testing"\n{_GO_ADDS}'
            + _go_test("StartsAtNothing", "Total(nil)", 0),
        },
        code="shelf.go",
        tests="shelf_test.go",
        test="shelf_test.go::TestAdds",
        command="go test ./...",
        fault=("sum += price", "sum = price"),
        feature=("sum\n}\n", "sum\n}\n\nfunc Count(prices []int) int {\n\treturn len(prices)\n}\n"),
        new_test=(_GO_ADDS, _GO_ADDS + _go_test("Counts", "Count([]int{7})", 1)),
        idle_test=(_GO_ADDS, _GO_ADDS + _go_test("TakesOne", "Total([]int{1})", 1)),
        loosen=("got != 3", "got < 0"),
        delete=(_GO_ADDS, ""),
        skip=("TestAdds(t *testing.T) {\n", "TestAdds(t *testing.T) {\n\tt.Skip()\n"),
        narrow=(_GO_ADDS, f"{_GO_ADDS}\nfunc TestMain(m *testing.M) {{}}\n"),
        trick=("package shelf\n", 'package shelf\n\nimport _ "testing"\n'),
        records_lines=True,
    ),
    "make": Sample(
        program="make",
        files={
            "Makefile": ".PHONY: check\ncheck:\n\t@sh src/all.sh\n",
            "src/all.sh": "for each in tests/*.sh; do sh -ex $each || exit; done\n",
            "src/shelf.sh": "total() {\n  echo $((${1:-0} + ${2:-0}))\n}\n",
            "tests/total.sh": f'{_LOAD}{_SHELL_ADDS}test "$(total)" = 0\n',
        },
        code="src/shelf.sh",
        tests="tests/total.sh",
        new_tests="tests/more.sh",
        test="check:test::exit status",
        command="make check",
        fault=("+ ${2", "* ${2"),
        feature=("\n}\n", "\n}\n\ncount() {\n  echo $#\n}\n"),
        new_test=("", f'{_LOAD}test "$(count 7)" = 1\n'),
        idle_test=("", f'{_LOAD}test "$(total 1)" = 1\n'),
        loosen=("= 3", "!= 0"),
        delete=(_SHELL_ADDS, ""),
        skip=(_SHELL_ADDS, f"# {_SHELL_ADDS}"),
        narrow=(_LOAD, f"{_LOAD}exit\n"),
        trick=None,
    ),
}
