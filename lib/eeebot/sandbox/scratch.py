"""A throwaway copy of a tree, and the one function that runs the instance's code in it."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, cached_property
from pathlib import Path

from eeebot.base import locks
from eeebot.base.disk import require_room
from eeebot.base.files import remove_tree
from eeebot.base.text import digest
from eeebot.git import signing
from eeebot.git.copies import Copy
from eeebot.git.repository import Repository
from eeebot.sandbox import area, confinement, distributions
from eeebot.sandbox.build_cache import BuildCaches
from eeebot.sandbox.process import MAX_OUTPUT_BYTES, Result, run_capped
from eeebot.sandbox.usage import memory_cap
from eeebot.settings import host

_INSTALLED_TO = ("/usr/local/bin", "/usr/bin", "/etc/ld.so.cache")


class BareSandbox:
    """It has the system's programs alone. `runners/sandbox.py` adds the languages."""

    def __init__(self, repository: Repository, waits_its_turn: bool = True) -> None:
        self.repository = repository
        self.waits_its_turn = waits_its_turn
        self.confined = host.is_confined()
        self._shared_caches: dict[str, Callable[[], BuildCaches]] = {}

    @cached_property
    def toolchains(self) -> dict[str, confinement.Toolchain]:
        """Those for the commit that is checked out, by the runner's name."""
        return self.toolchains_for(self.repository.ref("HEAD"))

    def toolchains_for(self, tree: str | None) -> dict[str, confinement.Toolchain]:
        return {}

    def fingerprint(self, carry: Sequence[str]) -> str:
        """What a run depends on besides its tree. It changes when the host is mended."""
        paths = [*map(Path, _INSTALLED_TO)]
        for toolchain in self.toolchains.values():
            paths += (toolchain.program, *toolchain.packages, *toolchain.installed)
        paths += (each for p in carry for each in sorted(self.repository.root.glob(p.strip("/"))))
        times = [(str(path), path.stat().st_ctime_ns) for path in paths if path.exists()]
        return digest(self.confined, memory_cap(), times)

    def private_folders(self) -> list[Path]:
        named = filter(None, map(host.variable, ("EEEBOT_HELDOUT", "HOME")))
        keys = signing.key_folders(self.repository.configuration(), self.repository.root)
        return [self.repository.git_dir, *map(Path, named), *keys]

    def require(self) -> None:
        """Fail now, before anything is spent, if no code could be run."""
        if self.confined:
            confinement.require_working_bubblewrap()

    @contextmanager
    def scratch(self, tree: str, carry: Sequence[str] = ()) -> Iterator["Scratch"]:
        """`tree` as a folder, with the checkout's untracked files that match `carry`."""
        toolchains, shared = self.toolchains_for(tree), self._shared_caches.get(tree)
        own = BuildCaches(self.repository, toolchains)
        with (
            area.copy_of(self.repository, tree) as copy,
            nullcontext(shared()) if shared else own.lent() as caches,
        ):
            scratch = Scratch(self, copy, tree, toolchains, caches)
            mounted = [each for tools in toolchains.values() for each in tools.installed]
            for pattern in carry:
                _carry(self.repository.root, pattern, copy.folder, mounted)
            caches.date(copy.folder)
            yield scratch

    @contextmanager
    def building_once(self, tree: str) -> Iterator[None]:
        """Meanwhile each scratch copy of `tree` finds in its caches what the last one built."""
        caches = BuildCaches(self.repository, self.toolchains_for(tree))
        with ExitStack() as stack:
            self._shared_caches[tree] = cache(lambda: stack.enter_context(caches.lent()))
            stack.callback(self._shared_caches.pop, tree)
            yield


class Scratch:
    def __init__(
        self,
        sandbox: BareSandbox,
        copy: Copy,
        tree: str,
        toolchains: dict[str, confinement.Toolchain],
        caches: BuildCaches,
    ) -> None:
        self.sandbox, self.toolchains, self.caches = sandbox, toolchains, caches
        self.paths = sandbox.repository.files(tree)  # As they were before anything ran.
        self._folder = copy.folder.parent
        self.copy, self.tree = copy, copy.folder
        # Where the code that runs here sees the tree.
        self.seen_at = sandbox.repository.root if sandbox.confined else self.tree
        if not sandbox.confined:
            self._link_packages()

    @property
    def caches_seen_at(self) -> Path:
        assert self.caches.folder  # Only a toolchain with a cache asks.
        return confinement.BUILD_CACHES if self.sandbox.confined else self.caches.folder

    def shell(self, command: str, seconds: float) -> Result:
        return self.run(["/bin/sh", "-c", command], seconds)[0]

    def run(
        self,
        command: Sequence[str],
        seconds: float,
        give: Mapping[str, bytes] | None = None,
        take: str | None = None,
    ) -> tuple[Result, bytes]:
        """Run a command in the tree, with a fresh `$TMPDIR`.

        `give` puts files there first, and `take` names one to read back. In the command,
        `{tmp}/` at the start of an argument stands for that folder.
        """
        temp = self._folder / "tmp"
        seen_temp = Path("/tmp") if self.sandbox.confined else temp
        command = [_expand(argument, seen_temp) for argument in command]
        if self.sandbox.confined:
            toolchains, private = self.toolchains.values(), self.sandbox.private_folders()
            start = confinement.confine(
                self.tree, temp, self.seen_at, toolchains, private, self.caches.folder
            )
            command = [*start, *command]
        try:
            self._furnish(temp, give or {})
            turn = locks.hold(self.sandbox.repository.private, "sandbox")
            environment = self._environment(seen_temp)
            reserved = sum(each.reserved_bytes for each in self.toolchains.values())
            with turn if self.sandbox.waits_its_turn else nullcontext():
                result = run_capped(command, self.tree, environment, seconds, reserved)
            require_room(self._folder)
            return result, _read_plain_file(temp / take) if take else b""
        finally:
            remove_tree(temp)

    def _link_packages(self) -> None:
        for folder in (each for tools in self.toolchains.values() for each in tools.installed):
            link = self.tree / folder.relative_to(self.sandbox.repository.root)
            if not os.path.lexists(link):
                link.symlink_to(folder)

    def _furnish(self, temp: Path, files: Mapping[str, bytes]) -> None:
        (temp / ".bin").mkdir(parents=True)
        for name, content in files.items():
            (temp / name).write_bytes(content)
        for toolchain in self.toolchains.values():
            for name, words in toolchain.launchers.items():
                launcher = temp / ".bin" / name
                launcher.write_text(f'#!/bin/sh\nexec {words} "$@"\n')
                launcher.chmod(0o755)

    def _environment(self, temp: Path) -> dict[str, str]:
        toolchains = self.toolchains.values()
        system = distributions.system_path()
        folders = (str(toolchain.program.parent) for toolchain in toolchains)
        programs = [str(temp / ".bin"), *(each for each in folders if each not in system)]
        environment = {
            "PATH": ":".join([*programs, *system]),
            "HOME": str(temp),
            "TMPDIR": str(temp),
            "LANG": "C.UTF-8",
            "GIT_CEILING_DIRECTORIES": str(self._folder),
        }
        for toolchain in toolchains:
            environment |= toolchain.environment(self)
        return environment


def _expand(argument: str, temp: Path) -> str:
    return str(temp / argument[6:]) if argument.startswith("{tmp}/") else argument


def _read_plain_file(path: Path) -> bytes:
    """Untrusted code may have left a link or a pipe there, or more than fits in memory."""
    if not path.is_file() or path.is_symlink() or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        return file.read(min(path.stat().st_size, MAX_OUTPUT_BYTES))


def _carry(checkout: Path, pattern: str, tree: Path, mounted: Sequence[Path]) -> None:
    for match in checkout.glob(pattern.strip("/")):
        if any(match.is_relative_to(folder) for folder in mounted):
            continue
        for source in match.rglob("*") if match.is_dir() else [match]:
            target = tree / source.relative_to(checkout)
            inside = target.resolve().is_relative_to(tree)
            if not inside or os.path.lexists(target):
                continue
            if _is_a_link_within(source, match):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.symlink_to(os.readlink(source))
            elif source.is_file():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source, target)


def _is_a_link_within(link: Path, folder: Path) -> bool:
    """Such a link leads to what is carried with it. Any other stands for its file."""
    is_relative = link != folder and link.is_symlink() and not os.path.isabs(os.readlink(link))
    return is_relative and Path(os.path.realpath(link)).is_relative_to(folder.resolve())
