"""The rule that no new file takes the place of a module that the tests already import."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from eeebot.git.repository import Change
from eeebot.state.records import Finding


def check(
    changes: Mapping[str, Change],
    base_files: Collection[str],
    import_roots: Iterable[str],
    package_folders: Iterable[Path],
) -> Iterator[Finding]:
    roots = {".", "src", *import_roots}
    added = {
        name: path for path in changes if not changes[path].old for name in _names(path, roots)
    }
    if not added:
        return
    own = {name: path for path in base_files for name in _names(path, roots)}
    installed = {
        file.name.partition(".")[0] for folder in package_folders for file in folder.iterdir()
    } - {part.removesuffix(".py") for path in base_files for part in path.split("/")}
    for name, path in added.items():
        if name in own and not (own[name] in changes and not changes[own[name]].new):
            victim = own[name]
        elif name in sys.stdlib_module_names - {"test"} and name not in own:
            victim = f"Python's own module {name}"
        elif name in installed - {"test", "tests"}:
            victim = f"the installed package {name}"
        else:
            continue
        remedy = "Give it another name."
        yield Finding(rule="surface", problem=f"{path} would shadow {victim}", remedy=remedy)


def _names(path: str, roots: Collection[str]) -> Iterator[str]:
    """The names that `import` finds this file by."""
    file = PurePosixPath(path)
    if file.suffix == ".py" and file.stem not in ("__main__", "conftest"):
        module = file.parent if file.stem == "__init__" else file.with_suffix("")
        for folder in module.parents:
            if str(folder) in roots:
                yield ".".join(module.relative_to(folder).parts)
