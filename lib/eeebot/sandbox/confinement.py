"""What bubblewrap lets a command see: system folders, the toolchains and the scratch tree."""

import os
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from eeebot.base.errors import EeebotError
from eeebot.base.text import one_line
from eeebot.sandbox import distributions

if TYPE_CHECKING:
    from eeebot.sandbox.scratch import Scratch

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
# The rest of /etc is where hosts keep their keys.
_ETC = (
    "alternatives",
    "group",
    "hosts",
    "ld.so.cache",
    "localtime",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "protocols",
    "services",
    "ssl/certs",
)
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
BUILD_CACHES = Path("/var/cache/build")
_WAY_OUT = "or, on a host that is itself a throwaway container, set EEEBOT_SANDBOX=none."


class Toolchain(NamedTuple):
    """What the sandbox must offer for one language."""

    program: Path  # Its folder goes on the PATH.
    folders: list[Path]  # Mounted read-only.
    packages: list[Path]  # The folders whose times change when a package is installed.
    launchers: dict[str, str]  # Further commands on the PATH, as shell words by name.
    environment: Callable[["Scratch"], dict[str, str]]
    hidden: Sequence[Path] = ()  # Credentials that lie within what is mounted.
    installed: Sequence[Path] = ()  # Packages within the checkout, shown read-only in the tree.
    throwaway: Sequence[Path] = ()  # Folders in those that a tool must be able to write to.
    reserved_bytes: int = 0  # Memory that a process may map beyond the cap, and never touches.
    cache: Literal["content", "times"] | None = None  # By what its build cache tells a change.


def bubblewrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    raise EeebotError(
        "bubblewrap is not installed, and eeebot runs no code outside it",
        f"Install it (`apt install bubblewrap`), {_WAY_OUT}",
    )


def require_working_bubblewrap() -> None:
    trial = subprocess.run(
        [bubblewrap(), *_ISOLATION, *_system_mounts(), "/bin/sh", "-c", ":"], capture_output=True
    )
    if trial.returncode:
        complaint = one_line(trial.stderr.decode(errors="replace"))
        raise EeebotError(
            f"bubblewrap cannot make a sandbox here ({complaint})",
            f"{distributions.how_to_allow_namespaces(complaint)}, {_WAY_OUT}",
        )


def confine(
    tree: Path,
    temp: Path,
    checkout: Path,
    toolchains: Collection[Toolchain],
    private: Sequence[Path] = (),
    caches: Path | None = None,
) -> list[str]:
    """The start of a command line. `tree` appears at `checkout`, and `temp` at /tmp.

    The `private` folders stay hidden even if they lie within a visible one.
    """
    visible = [folder for toolchain in toolchains for folder in toolchain.folders]
    shown = [*map(Path, _SYSTEM), *visible]
    # A folder that holds the checkout must be mounted first, or it would cover the scratch tree.
    below = [path for path in visible if checkout.is_relative_to(path)]
    return [
        bubblewrap(),
        *_ISOLATION,
        *_system_mounts(),
        *("--bind", str(temp), "/tmp"),
        *("--bind", str(temp), "/dev/shm"),
        *_read_only(below),
        *("--bind", str(tree), str(checkout)),
        *_read_only([path for path in visible if path not in below]),
        *(("--bind", str(caches), str(BUILD_CACHES)) if caches else ()),
        *(word for each in toolchains for word in _packages(each, tree, checkout)),
        *_covers(private, shown, checkout),
        *(word for each in toolchains for word in _hide(each.hidden, shown)),
        *(word for each in toolchains for word in _links_to(each.program, shown)),
        *("--remount-ro", "/dev", "--remount-ro", "/"),
        *("--chdir", str(checkout)),
    ]


def _system_mounts() -> Iterator[str]:
    for folder in _SYSTEM:
        if os.path.islink(folder):
            yield from ("--symlink", os.readlink(folder), folder)
        else:
            yield from ("--ro-bind-try", folder, folder)
    for name in _ETC:
        yield from ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")
    yield from ("--proc", "/proc", "--dev", "/dev")


def _read_only(paths: Sequence[Path]) -> Iterator[str]:
    for path in paths:
        yield from ("--ro-bind", str(path), str(path))


def _packages(toolchain: Toolchain, tree: Path, checkout: Path) -> Iterator[str]:
    for folder in toolchain.installed:
        place = tree / folder.relative_to(checkout)
        # An earlier command may have left a link on the way, which bubblewrap would follow.
        if place.resolve() == tree.resolve() / folder.relative_to(checkout):
            yield from _read_only([folder])
            for each in toolchain.throwaway:
                if each.is_relative_to(folder):
                    yield from ("--tmpfs", str(each))


def _hide(paths: Sequence[Path], visible: Sequence[Path]) -> Iterator[str]:
    for path in (each.resolve() for each in paths if each.exists()):
        if any(path.is_relative_to(folder) for folder in visible):
            yield from ("--tmpfs",) if path.is_dir() else ("--dev-bind", os.devnull)
            yield str(path)


def _covers(private: Sequence[Path], visible: Sequence[Path], checkout: Path) -> Iterator[str]:
    for folder in (each.resolve() for each in private if each.is_dir()):
        around = [each for each in visible if folder.is_relative_to(each)]
        is_needed = any(each.is_relative_to(folder) for each in (*visible, checkout))
        if around and not is_needed and not folder.is_relative_to(checkout):
            yield from ("--tmpfs", str(folder), "--remount-ro", str(folder))


def _links_to(program: Path, visible: Sequence[Path]) -> Iterator[str]:
    """Recreate each link on the way to a program, without showing the folder it is in."""
    real = program.resolve()
    while True:
        if not any(program.is_relative_to(folder) for folder in visible):
            yield from ("--symlink" if program != real else "--ro-bind", str(real), str(program))
            return
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / os.readlink(program)))
