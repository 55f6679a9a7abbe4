"""`init`: makes a starter instance in an empty folder, or adopts a repository. Safe to repeat."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from eeebot.adopt import advice, detection, linters
from eeebot.base import clock
from eeebot.base.errors import EeebotError
from eeebot.base.files import remove_tree, write_atomic
from eeebot.checks import defects, failing_tests
from eeebot.demand import findings
from eeebot.fitness import scorecard
from eeebot.git import branches
from eeebot.git.checkout import checkouts
from eeebot.git.own_commits import commit_files
from eeebot.git.repository import EXECUTABLE, FILE, Change, Entry, Repository
from eeebot.githooks import hooks
from eeebot.runners import table
from eeebot.runners.report import Report
from eeebot.runners.sandbox import Sandbox
from eeebot.settings.instance import SETTINGS_FILE, load_priorities
from eeebot.state import standings
from eeebot.state.instance import INSTANCE_FILE, Instance
from eeebot.state.store import BRANCH, FOLDER, Edit

_STARTER = Path(__file__).with_name("starter")
_IGNORE_LINE = f"/{FOLDER}/".encode()


class Setup(NamedTuple):
    choices: dict[str, str]  # By label.
    notes: list[str]
    has_defects: bool


def init(folder: Path, prepare: str | None = None, python: Path | None = None) -> Setup:
    """Whatever can be refused is refused before the first commit."""
    with _repository_in(folder) as repository, closing(Instance(repository)) as instance:
        instance.python = python
        sandbox = Sandbox(repository, python=python)
        sandbox.require()
        instance.pick_up_state()
        main = _main_branch(instance)
        is_new = repository.tip(main) is None
        tree = repository.tip(main) or repository.edit_tree(None, _starter_files(repository))
        load_priorities(repository, instance.cache, tree)
        if not is_new:
            _require_fit(instance, main, tree)
            for runner in table.of_tree(repository.files(tree)):
                runner.require_fit(sandbox, repository.files(tree))
        trial = _try_tests(instance, tree, prepare)

        commit_files(
            repository,
            main,
            lambda tip: (
                _adoption_files(repository, tip, trial) if tip else _starter_files(repository)
            ),
            "Start an eeebot instance\n" if is_new else "Adopt eeebot\n",
        )
        _exclude_state(repository)
        _start_state(instance, main, trial.report)
        choices = _choices(instance, sandbox, trial.report, is_new)
        choices["hooks"] = hooks.install(instance).describe()
        feed = failing_tests.latest(instance)
        return Setup(choices, list(advice.notes(instance, trial)), bool(feed and feed["defects"]))


def _try_tests(instance: Instance, tree: str, prepare: str | None) -> detection.Trial:
    gate = instance.settings(tree)["gate"]
    has_settings = instance.repository.entry(tree, SETTINGS_FILE)
    if not has_settings:
        gate = gate | {"timeout_seconds": detection.FIRST_RUN_SECONDS}
        gate = gate | {"prepare": prepare} if prepare else gate
    elif prepare and prepare != gate.get("prepare"):
        raise EeebotError(
            f"--prepare is for a project that has no {SETTINGS_FILE} yet",
            "Commit the command there, as gate.prepare.",
        )
    trial = detection.try_tests(instance, tree, gate)
    if not has_settings:
        trial = detection.with_own_commands(instance, tree, trial)
    if has_settings and trial.fails_without:
        raise EeebotError("the tests need ignored files", advice.how_to_carry(trial))
    defects.as_feed(instance, tree, trial.report, [])  # Refuses a broken environment.
    if has_settings:
        return trial
    gate = trial.gate
    chosen = linters.choose(instance, tree, gate | {"carry": gate["carry"] + trial.to_carry})
    return trial._replace(
        gate=gate | {"checks": chosen.checks}, notes=(*trial.notes, *chosen.notes)
    )


def _require_fit(instance: Instance, main: str, tip: str) -> None:
    repository = instance.repository
    if (
        "remote" in instance.settings(tip)["integrate"]
        and (repository.git_dir / "shallow").exists()
    ):
        raise EeebotError(
            "a shallow clone cannot be kept in step with a remote",
            "Run `git fetch --unshallow` in it.",
        )
    # Asked again at the commit, but the tests may take long.
    is_due = {
        SETTINGS_FILE: not repository.entry(tip, SETTINGS_FILE),
        ".gitignore": _with_ignore_line(repository.read_path(tip, ".gitignore") or b""),
    }
    entries = {path: repository.entry(tip, path) for path in is_due if is_due[path]}
    changes = {path: Change(entry, entry) for path, entry in entries.items()}
    if changes and (obstacle := branches.obstacle(repository, main, changes)):
        raise EeebotError(obstacle, "Commit or undo that first, then run this again.")


@contextmanager
def _repository_in(folder: Path) -> Iterator[Repository]:
    """The folder's repository, made if the folder is empty. A failure leaves it as it was."""
    if (folder / ".git").exists():
        repository = Repository(folder)
        made = None if repository.tip(BRANCH) else repository.private
    elif not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
        made = folder / ".git" if folder.exists() else folder
        repository = Repository.create(folder, "main")
    elif not folder.is_dir():
        raise EeebotError(f"{folder} is not a folder", "Name a repository, or a new folder.")
    else:
        raise EeebotError(
            f"{folder} is neither empty nor the top of a Git repository",
            "To adopt it, run `git init && git add -A && git commit -m Start` there first. "
            "For a starter instance, name a new folder.",
        )
    try:
        yield repository
    except EeebotError:
        if made:
            remove_tree(made)
        raise


def _main_branch(instance: Instance) -> str:
    repository = instance.repository
    if repository.tip(BRANCH):
        instance.tip()
        return instance.main
    branch = next(checkouts(repository)).branch
    if branch is None or branch == BRANCH:
        raise EeebotError(
            "no branch of the project is checked out",
            "Check out the one that eeebot should improve.",
        )
    if not repository.tip(branch) and set(os.listdir(repository.root)) != {".git"}:
        raise EeebotError(f"{branch} has no commit yet", "Commit the project's files first.")
    if repository.tip("eeebot") or os.path.lexists(instance.store.folder):
        raise EeebotError(
            f"eeebot needs the folder {FOLDER} and the branch {BRANCH}, and a name is taken",
            f"Rename your folder `{FOLDER}` or your branch `eeebot`.",
        )
    return branch


def _starter_files(repository: Repository) -> dict[str, Entry]:
    files = {}
    for file in _STARTER.rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts:
            content = file.read_bytes()
            # Under its real name it would apply to the harness's own repository.
            path = str(file.relative_to(_STARTER)).replace("gitignore", ".gitignore")
            files[path] = repository.add_file(content, EXECUTABLE if content[:2] == b"#!" else FILE)
    return files


def _adoption_files(repository: Repository, tip: str, trial: detection.Trial) -> dict[str, Entry]:
    files = {}
    if not repository.entry(tip, SETTINGS_FILE):
        files[SETTINGS_FILE] = repository.add_file(
            detection.settings_file(repository.files(tip), trial)
        )
    if ignores := _with_ignore_line(repository.read_path(tip, ".gitignore") or b""):
        files[".gitignore"] = repository.add_file(ignores)
    return files


def _exclude_state(repository: Repository) -> None:
    """On a branch from before the adoption, `git add --all` would otherwise take it."""
    file = repository.git_dir / "info/exclude"
    if rules := _with_ignore_line(file.read_bytes() if file.is_file() else b""):
        write_atomic(file, rules)


def _with_ignore_line(rules: bytes) -> bytes | None:
    """None if they have it already."""
    if _IGNORE_LINE.strip(b"/") in (line.strip(b"/ ") for line in rules.splitlines()):
        return None
    line_end = b"\r\n" if b"\r\n" in rules else b"\n"
    gap = line_end if rules and not rules.endswith(b"\n") else b""
    return rules + gap + _IGNORE_LINE + line_end


def _start_state(instance: Instance, main: str, report: Report) -> None:
    failing_tests.note(instance, instance.repository.tip(main) or "", report)

    def change(edit: Edit) -> str:
        edit.put(INSTANCE_FILE, edit.read(INSTANCE_FILE) or {"main": main})
        standings.write(edit, standings.read(edit))
        failing_tests.publish(instance, edit)
        scorecard.update(instance, edit, clock.now())
        return f"init: improving {main}, with {failing_tests.summary(instance)}\n"

    instance.store.update(change, instance.repository.person())


def _choices(instance: Instance, sandbox: Sandbox, report: Report, is_new: bool) -> dict[str, str]:
    settings = instance.settings()
    runners = table.of_tree(instance.repository.files(instance.tip()), settings["gate"])
    toolchains = sandbox.toolchains_for(instance.tip())
    programs = {
        each.name: toolchains[each.name].program for each in runners if each.name in toolchains
    }
    selects = any(table.of_test(name).selects_by_lines for name in report.passes())
    no_core = "no test file is quick enough" if selects else ""
    choices = {
        "created" if is_new else "adopted": f"{instance.root}, on branch {instance.main}",
        **{name: str(program) for name, program in programs.items()},
        "sandbox": "bubblewrap" if sandbox.confined else "none, since EEEBOT_SANDBOX=none",
        "surface": " ".join(settings["surface"]),
        "core": " ".join(settings["gate"]["core_tests"]) or no_core,
        "carry": " ".join(settings["gate"]["carry"]),
        "prepare": settings["gate"].get("prepare", ""),
        "tests": f"{report.found} in {report.seconds:.1f} s; {failing_tests.summary(instance)}",
        "survey": findings.what_it_may_cost(settings),
        "checks": ", ".join(check["name"] for check in settings["gate"]["checks"]),
        "state": f"{FOLDER}/, on branch {BRANCH}",
    }
    return {label: text for label, text in choices.items() if text}
