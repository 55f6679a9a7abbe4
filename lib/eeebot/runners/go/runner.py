"""The runner for Go. Each part is imported when it is first needed."""

import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from eeebot.runners import locating
from eeebot.runners.projects import Project, ProjectRunner, in_folder
from eeebot.runners.report import Report, TestResult
from eeebot.runners.runner import Read
from eeebot.sandbox.confinement import Toolchain
from eeebot.sandbox.scratch import Scratch

if TYPE_CHECKING:
    from eeebot.runners.inspection import Inspection, Work

_IMPORTS = re.compile(r"^import\s*(\([^)]*\)|.*)", re.MULTILINE)


class Go(ProjectRunner):
    program = "go"
    tool = "go test"
    manifest = "go.mod"
    suffixes = (".go",)
    usual_places = ("/usr/local/go/bin", "~/sdk/go*/bin", "/usr/lib/go-*/bin")
    how_to_install = (
        "Install Go, or set EEEBOT_GO to a `go` that is new enough, "
        "and run `go mod download` in the project."
    )
    probe = "go version"
    off_limits: ClassVar[dict[str, str]] = {
        "packaging configuration": "go.mod go.sum go.work go.work.sum modules.txt",
        "test configuration": ".golangci.*",
        "compiled code, which nobody can review": "*.syso",
    }
    routine_commands = r"go (test|build|vet)( .*)?"
    definition = r"()(?:func(?: \([^)]*\))?|type) (\w+)"

    def toolchain(self, root: Path, chosen: Path | None) -> Toolchain | None:
        if not (found := self.locate()):
            return None
        home, modules = map(Path, locating.ask(found, "env", "GOROOT", "GOMODCACHE"))

        def environment(scratch: Scratch) -> dict[str, str]:
            return {
                "GOROOT": str(home),
                "GOMODCACHE": str(modules),
                "GOCACHE": str(scratch.caches_seen_at / self.name),
                "GOFLAGS": "-p=2 -buildvcs=false",
                "GOPROXY": "off",
                "GOTOOLCHAIN": "local",
            }

        return Toolchain(
            program=home / "bin/go",
            folders=[home, *locating.existing(modules, ".")],
            packages=[modules, modules / "cache/download"],
            launchers={},
            environment=environment,
            hidden=[modules / "cache/vcs"],  # Clones, whose addresses may hold a login.
            cache="content",
        )

    def is_test_module(self, path: str) -> bool:
        return path.endswith("_test.go")

    def imported_as(self, path: str) -> list[str]:
        folder = posixpath.dirname(path)
        names = [f"go:/{folder}", f"go:{posixpath.basename(folder)}"]
        return [] if self.is_test_module(path) else names

    def imports(self, path: str, text: str) -> list[str]:
        """Its own package, and the others by the last part of their names."""
        packages = re.findall(r'/([^/"]+)"', "".join(_IMPORTS.findall(text)))
        return [f"go:/{posixpath.dirname(path)}", *(f"go:{name}" for name in packages)]

    def need_only_compile(self, name: str) -> bool:
        return "::" not in name and not self.is_test_module(name)

    def test_commands(self, paths: Collection[str], read: Read) -> list[str]:
        return [in_folder(folder, "go test ./...") for folder in self.folders(paths)]

    def places_for_tests(self, paths: Collection[str], report: Report) -> list[str]:
        """Tests lie beside their code, so a package at the top needs all of the top."""
        return ["."] if any("/" not in p and p.endswith(".go") for p in paths) else []

    def run_project(self, project: Project) -> Report:
        from eeebot.runners.go import running

        return running.run(project)

    def repeat_project(self, project: Project) -> list[dict[str, TestResult]]:
        from eeebot.runners.go import running

        return running.repeat(project)

    def inspect(self, work: "Work") -> "Inspection":
        from eeebot.runners.go.inspection import GoInspection

        return GoInspection(self, work)
