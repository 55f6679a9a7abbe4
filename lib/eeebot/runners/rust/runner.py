"""The runner for Rust. Each part is imported when it is first needed."""

import os
import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from eeebot.runners import locating
from eeebot.runners.projects import Project, ProjectRunner, in_folder, innermost
from eeebot.runners.report import Report, TestResult
from eeebot.runners.runner import Read
from eeebot.sandbox.confinement import Toolchain
from eeebot.sandbox.scratch import Scratch

if TYPE_CHECKING:
    from eeebot.runners.inspection import Inspection, Work

_TEST_MODULE = re.compile(r"(^|/)(tests/.*|tests?|\w+_tests?)\.rs$")
_SETTINGS = ("credentials.toml", "credentials", "config.toml", "config")
_CRATES = re.compile(r'(?:^members|\bpath) *= *(\[[^\]]*\]|"[^"]*")', re.MULTILINE)


class Rust(ProjectRunner):
    program = "cargo"
    tool = "cargo test"
    manifest = "Cargo.toml"
    suffixes = (".rs",)
    usual_places = ("~/.cargo/bin", "/usr/local/cargo/bin")
    how_to_install = "Install Rust or set EEEBOT_CARGO, and run `cargo fetch` in the project."
    probe = "cargo --version"
    off_limits: ClassVar[dict[str, str]] = {
        "packaging configuration": "cargo.toml cargo.lock",
        "a build script": "build.rs",
        "test configuration": ".cargo rust-toolchain rust-toolchain.toml clippy.toml .clippy.toml",
    }
    leftovers = ("Cargo.lock",)  # A library that keeps none gets one with each build.
    routine_commands = r"cargo (test|build|check)( .*)?"
    definition = (
        r"([ \t]*)(?:pub(?:\([^)]*\))? +)?(?:(?:const|async|unsafe) +)*"
        r"(?:fn|struct|enum|trait|type) +(\w+)"
    )

    def toolchain(self, root: Path, chosen: Path | None) -> Toolchain | None:
        if not (found := self.locate()):
            return None
        # Asked in the checkout, so that rustup goes by its rust-toolchain.toml.
        home = Path(locating.ask(found.with_name("rustc"), "--print", "sysroot", within=root)[0])
        packages = Path(os.environ.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))

        def environment(scratch: Scratch) -> dict[str, str]:
            return {
                "CARGO_HOME": str(packages),
                "CARGO_TARGET_DIR": str(scratch.caches_seen_at / self.name),
                "CARGO_NET_OFFLINE": "true",
                "CARGO_BUILD_JOBS": "2",
                "CARGO_PROFILE_DEV_DEBUG": "0",  # The cache is copied, and this halves it.
            }

        return Toolchain(
            program=home / "bin/cargo" if (home / "bin/cargo").exists() else found,
            folders=[
                *locating.existing(home, "bin", "lib", "libexec"),
                *locating.existing(packages, "registry", "git"),
            ],
            packages=[*packages.glob("registry/src/*"), packages / "git/checkouts"],
            launchers={},
            environment=environment,
            # For a CARGO_HOME within a system folder, such as /usr/local/cargo.
            hidden=[packages / name for name in _SETTINGS],
            cache="times",
        )

    def folders(self, paths: Collection[str]) -> list[str]:
        """A workspace answers for the crates below it."""
        found = super().folders(paths)
        return [f for f in found if not any(f != other and f.startswith(other) for other in found)]

    def reaches(self, path: str, paths: Collection[str], read: Read) -> bool:
        """Of the crates below a project, cargo builds only its members and what it depends on."""
        top, crate = innermost(path, self.folders(paths)), innermost(path, self.marked(paths))
        if top is None or crate is None:
            return False
        named = "".join(_CRATES.findall(read(top + self.manifest)))
        places = map(posixpath.normpath, re.findall(r'"([^"]+)"', named))
        return crate == top or any(fnmatchcase(crate[len(top) : -1], each) for each in places)

    def is_test_module(self, path: str) -> bool:
        return path.endswith(".rs") and bool(_TEST_MODULE.search(path))

    def imported_as(self, path: str) -> list[str]:
        return [f"rust:{module_of(path)}"]

    def imports(self, path: str, text: str) -> list[str]:
        """By the modules' own names. What lies outside `src/` uses the library."""
        names = set(re.findall(r"\b(?:mod +|crate::|super::)(\w+)", text))
        names.update(() if "src" in path.split("/") else ["lib"])
        return [f"rust:{name}" for name in sorted(names)]

    def covered_by(self, name: str) -> str:
        """A build that fails goes by the name of the manifest."""
        return name.removesuffix(self.manifest) if name.endswith(self.manifest) else f"{name}/"

    def test_commands(self, paths: Collection[str], read: Read) -> list[str]:
        return [in_folder(folder, "cargo test --workspace -q") for folder in self.folders(paths)]

    def places_for_tests(self, paths: Collection[str], report: Report) -> list[str]:
        return ["tests/"] if self.manifest in paths else []

    def gist(self, detail: str) -> str:
        found = re.search(r"panicked at .*\n(.*)|^(error.*)", detail, re.MULTILINE)
        return found[1] or found[2] or "" if found else super().gist(detail)

    def run_project(self, project: Project) -> Report:
        from eeebot.runners.rust import running

        return running.run(project)

    def repeat_project(self, project: Project) -> list[dict[str, TestResult]]:
        from eeebot.runners.rust import running

        return running.repeat(project)

    def inspect(self, work: "Work") -> "Inspection":
        from eeebot.runners.rust.inspection import RustInspection

        return RustInspection(self, work)


def module_of(path: str) -> str:
    return path.removesuffix("/mod.rs").rpartition("/")[2].removesuffix(".rs")
