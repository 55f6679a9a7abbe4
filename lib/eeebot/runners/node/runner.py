"""The runner for JavaScript and TypeScript. Each part is imported when it is first needed."""

import posixpath
import re
import shlex
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from eeebot.git.repository import Repository
from eeebot.runners import locating
from eeebot.runners.projects import Project, ProjectRunner, in_folder
from eeebot.runners.report import Report, TestResult, file_of
from eeebot.runners.runner import Lack, OtherTool, Read
from eeebot.sandbox.confinement import Toolchain

if TYPE_CHECKING:
    from eeebot.runners.inspection import Inspection, Work

ROUNDS = 3  # Each starts the tool anew, which costs as much as a small suite.
_TEST_MODULE = re.compile(
    r"(^|/)((__tests__|tests?)/.*|test|test-[^/]*|[^/]*[._-]test|[^/]*\.spec)\.[cm]?[jt]sx?$"
)
_RELATIVE_IMPORT = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*)["']""")
_NPMRC = ("etc/npmrc", "lib/node_modules/npm/npmrc")
_WRITTEN_TO = (".cache", ".vite", ".vite-temp", ".tmp")
_ENVIRONMENT = {
    "CI": "true",  # So that no snapshot is written, and nothing waits for a key.
    "NO_COLOR": "1",
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
}


class Node(ProjectRunner):
    program = "node"
    tool = "the JavaScript test tool"
    manifest = "package.json"
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    usual_places = ("~/.nvm/versions/node/*/bin", "~/.volta/bin")
    how_to_install = (
        "Install Node.js 20.11 or later, or set EEEBOT_NODE, and run `npm install` in the project. "
        "If the tests need a build, name it with `eeebot init --prepare`."
    )
    probe = "node --version"
    off_limits: ClassVar[dict[str, str]] = {
        "packaging configuration": "package.json package-lock.json npm-shrinkwrap.json yarn.lock "
        "pnpm-lock.yaml pnpm-workspace.yaml bun.lock bun.lockb binding.gyp",
        "test configuration": "jest.config.* jest.setup.* jest-setup.* setuptests.* vitest.* "
        "vite.config.* babel.config.* .babelrc* .swcrc tsconfig*.json jsconfig.json .mocharc* "
        "mocha.opts .taprc ava.config.* karma.conf.* jasmine.json .borp.* .nycrc* .c8rc* "
        "eslint.config.* .eslintrc* .eslintignore node.config.json",
        "interpreter configuration": "node_modules .npmrc .yarnrc* .yarn .pnp.* .pnpmfile.cjs "
        ".nvmrc .node-version .tool-versions mise.toml .mise*",
        "compiled code, which nobody can review": "*.node",
    }
    leftovers = ("node_modules", "*.tsbuildinfo", ".eslintcache")
    is_transpiled = chance_by_imports = True
    chance = (  # Any package but the test tool counts, and so does a computed import.
        r"\b(random|crypto|Date|Temporal|performance|process|fetch|Worker|WeakRef|import\.meta)\b"
        r"|\b(set(Timeout|Interval|Immediate)|require(Actual)?\(\s*[^\s'\"]|import\(\s*[^\s'\"])"
        r"""|\b(from|import|require)\s*\(?\s*["'](?!\.|node:test|(node:)?assert|vitest|@jest/)"""
    )
    routine_commands = r"(npm test|npx (jest|vitest)|node --test)( .*)?"
    definition = (
        r"([ \t]*)(?:export +)?(?:default +)?(?:async +)?"
        r"(?:function\*?|class|interface"
        r"|(?:const|let)(?= +\w+ *= *(?:async\b|function\b|\())) +(\w+)"
    )

    def toolchain(self, root: Path, chosen: Path | None) -> Toolchain | None:
        if not (found := self.locate()):
            return None
        node = found.resolve()
        if node.name not in ("node", "nodejs") or node.parent.name != "bin":  # A manager's shim.
            node = Path(locating.ask(found, "-p", "process.execPath", within=root)[0])
        prefix = node.parent.parent
        launchers = {"node": shlex.quote(str(node))}
        for name in ("npm", "npx"):
            if script := shutil.which(name, path=node.parent):
                launchers[name] = shlex.quote(str(Path(script).resolve()))
        has_libraries = any(prefix.glob("lib/libnode.*"))  # As conda builds it.
        return Toolchain(
            program=node,
            folders=locating.existing(prefix, "lib" if has_libraries else "lib/node_modules"),
            packages=[],
            launchers=launchers,
            environment=lambda scratch: _ENVIRONMENT,
            hidden=[each / name for each in (prefix, Path("/usr/local")) for name in _NPMRC],
            reserved_bytes=2**31,  # Node 26 maps 512 MiB for each thread's compiled code.
            cache="content",
        )

    def installed(self, toolchain: Toolchain, root: Path, paths: Collection[str]) -> Toolchain:
        committed = {path.partition("node_modules")[0] for path in paths if "node_modules" in path}
        homes = (folder for folder in self.folders(paths) if folder not in committed)
        folders = locating.existing(root, *(f"{folder}node_modules" for folder in homes))
        caches = [folder / name for folder in folders for name in _WRITTEN_TO]
        for cache in caches:
            with suppress(OSError):  # A mount needs a folder to cover.
                cache.mkdir()
        return toolchain._replace(
            installed=folders,
            throwaway=[cache for cache in caches if cache.is_dir()],
            packages=[folder / ".package-lock.json" for folder in folders],
        )

    def applies_to(self, paths: Collection[str]) -> bool:
        folders = tuple(self.folders(paths))
        return bool(folders) and any(
            p.startswith(folders) and self.is_test_module(p) for p in paths
        )

    def projects(self, paths: Collection[str], read: Read) -> list[str]:
        from eeebot.runners.node import tools

        return list(tools.by_folder(self, paths, read))

    def why_not_ready(self, root: Path, paths: Collection[str], read: Read) -> str | None:
        from eeebot.runners.node import tools

        for folder, tool in tools.by_folder(self, paths, read).items():
            around = (each for each in self.folders(paths) if folder.startswith(each))
            installed = (root / each / "node_modules" / tool.name for each in around)
            if tool.name != "node" and not any(each.exists() for each in installed):
                return f"{tool.name} is not installed in {root / folder}"
        return super().why_not_ready(root, paths, read)

    def is_test_module(self, path: str) -> bool:
        return path.endswith(self.suffixes) and bool(_TEST_MODULE.search(path))

    def imported_as(self, path: str) -> list[str]:
        """An import may leave out the suffix or `index`, or name what TypeScript compiles to."""
        stem = posixpath.splitext(path)[0] if path.endswith(self.suffixes) else path
        return [f"node:{stem}", *[f"node:{stem[:-6] or '.'}"] * f"/{stem}".endswith("/index")]

    def imports(self, path: str, text: str) -> list[str]:
        folder = posixpath.dirname(path)
        used = {
            posixpath.normpath(posixpath.join(folder, s)) for s in _RELATIVE_IMPORT.findall(text)
        }
        data = (posixpath.basename(each) for each in used if each.endswith(".json"))
        return sorted({*data, *(self.imported_as(each)[0] for each in used)})

    def test_commands(self, paths: Collection[str], read: Read) -> list[str]:
        from eeebot.runners.node import tools

        found = tools.by_folder(self, paths, read)
        return [in_folder(folder, tool.for_people) for folder, tool in found.items()]

    def other_tools(self, paths: Collection[str], read: Read) -> dict[str, OtherTool]:
        from eeebot.runners.node import tools

        found: dict[str, OtherTool] = {}
        known = self.projects(paths, read)
        for folder in self.folders(paths):
            is_covered = folder.startswith((*known, *found)) or any(
                each.startswith(folder) for each in known
            )
            script = tools.test_script(tools.manifest(read(folder + self.manifest)))
            if script and not is_covered:
                found[folder] = OtherTool(in_folder(folder, "npm test"), script)
        return found

    def places_for_tests(self, paths: Collection[str], report: Report) -> list[str]:
        """Tests that lie at the top get their new fellows there too."""
        files = filter(self.is_test_module, map(file_of, report.tests))
        return ["."] if any("/" not in path for path in files) else []

    def run_project(self, project: Project) -> Report:
        from eeebot.runners.node import running, tools

        tool = tools.by_folder(self, project.paths, project.read)[project.folder]
        return running.run(project, tool)

    def repeat_project(self, project: Project) -> list[dict[str, TestResult]]:
        from eeebot.runners.node import running, tools

        tool = tools.by_folder(self, project.paths, project.read)[project.folder]
        return [running.run(project, tool, records=False).tests for _ in range(ROUNDS)]

    def diagnose(
        self, repository: Repository, commit: str, report: Report, surface: Sequence[str]
    ) -> dict[str, Lack]:
        from eeebot.runners.node import diagnosis

        return diagnosis.lacks(self, repository, commit, report)

    def inspect(self, work: "Work") -> "Inspection":
        from eeebot.runners.node.inspection import NodeInspection

        return NodeInspection(self, work)
