"""A real project in each of the other languages, from npm or from Debian's packages of source."""

import os
import shutil
import tarfile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from projects.sources import CACHE
from support.project import Project, run


class Source(NamedTuple):
    version: str
    package: str
    command: str  # That runs its tests.
    within: str = ""  # Where a Debian package has the source.
    for_tests: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # Tests whose data the package does not ship.


SOURCES = {
    "fastify-error": Source("4.2.0", "@fastify/error", "node --test"),
    "entities": Source(
        "6.0.1",
        "entities",
        "npx vitest run",
        for_tests=("vitest@2.1.9",),
        left_out=("src/index.spec.ts", "dist"),
    ),
    "strsim": Source(
        "from Debian", "librust-strsim-dev", "cargo test -q", "usr/share/cargo/registry/strsim-*"
    ),
    "uuid": Source(
        "from Debian",
        "golang-github-google-uuid-dev",
        "go test ./...",
        "usr/share/gocode/src/github.com/google/uuid",
    ),
}


def fresh(name, folder):
    """A Git repository in the new `folder`, with its packages installed, and not yet adopted."""
    area = CACHE / f"{name}-{SOURCES[name].version.split()[-1]}"
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / f"{name}.lock"):
        if not (area / "project").exists():
            shutil.rmtree(area, ignore_errors=True)
            area.mkdir()
            _prepare(SOURCES[name], area).rename(area / "project")
    return Project(shutil.copytree(area / "project", Path(folder).resolve(), symlinks=True))


def _prepare(source, area):
    root = _from_debian(source, area) if source.within else _from_npm(source, area)
    for path in source.left_out:
        run("rm", "-r", root / path)
    with (root / ".gitignore").open("a") as ignores:
        ignores.write("\n/node_modules\n/target\n/Cargo.lock\n")
    run("git", "init", "-q", "-b", "main", root, GIT_CONFIG_GLOBAL=os.devnull)
    Project(root).git("add", "--all", GIT_CONFIG_GLOBAL=os.devnull)
    Project(root).git("commit", "-qm", "Start", GIT_CONFIG_GLOBAL=os.devnull)
    return root


def _from_debian(source, area):
    run("apt-get", "download", source.package, cwd=area)
    run("dpkg-deb", "--extract", next(area.glob("*.deb")), area / "unpacked")
    return next((area / "unpacked").glob(source.within))


def _from_npm(source, area):
    run("npm", "pack", f"{source.package}@{source.version}", cwd=area)
    with tarfile.open(next(area.glob("*.tgz"))) as archive:
        archive.extractall(area, filter="data")
    if source.for_tests:
        run("npm", "install", "--no-audit", "--prefix", area / "tools", *source.for_tests)
        (area / "tools/node_modules").rename(area / "package/node_modules")
    return area / "package"
