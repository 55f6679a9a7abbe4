"""The commands `init`, `clone`, `uninstall` and `validate`."""

import os
import shlex
import sys
from argparse import Namespace

from eeebot.adopt import init as initialising
from eeebot.audit import validate as validating
from eeebot.base.text import count, printable
from eeebot.cli.reporting import PERSON_MUST_ACT
from eeebot.git import location
from eeebot.githooks.hook_files import NAMES, HookFiles
from eeebot.settings import host
from eeebot.settings.instance import SETTINGS_FILE
from eeebot.state.store import BRANCH, FOLDER


def init(arguments: Namespace) -> None:
    folder = arguments.folder / arguments.target
    setup = initialising.init(folder, arguments.prepare)
    for label, text in [*setup.choices.items(), *(("note", note) for note in setup.notes)]:
        print(f"{label:<9} {printable(text)}")
    eeebot = f"eeebot -C {shlex.quote(str(folder))}"
    print("\nNext:")
    if not host.variable("EEEBOT_GATEWAY_URL"):
        print("  export EEEBOT_GATEWAY_URL=http://localhost:11434/v1 EEEBOT_MODEL=your-model")
    if not setup.has_defects:
        print(f'  {eeebot} ask "what you want done"')
    if "survey" in setup.choices:
        print(f"  {eeebot} survey   # see the first findings now")
    print(f"  {eeebot} cycle\n  {eeebot} status")


def clone(arguments: Namespace) -> None:
    from eeebot.adopt import cloning  # The network clients are slow to import.

    folder = arguments.folder / arguments.target
    if not cloning.clone(arguments.url, folder):
        return
    print(printable(f"Cloned into {folder}."))
    if advice := cloning.what_is_missing(folder):
        print(printable(advice))


def uninstall(arguments: Namespace) -> None:
    root = location.working_tree(arguments.folder)
    files = HookFiles(root)
    if not files.is_wanted() and len(files.missing()) == len(NAMES):
        print("eeebot has no hooks here.")
        return
    files.uninstall()
    private = os.path.relpath(location.private_folder(root), root)
    print(
        "The hooks are as they were before `eeebot init`, which installs them again.",
        "Stop any timer that runs cycles here. The settings and the records stay. To remove them:",
        f"  cd {shlex.quote(str(root))}",
        f"  git worktree remove --force {FOLDER} && git branch -D {BRANCH}",
        f"  git rm {SETTINGS_FILE} && rm -r {shlex.quote(private)}",
        sep="\n",
    )


def validate(arguments: Namespace) -> int:
    checked, errors = validating.validate(arguments.folder)
    for error in errors:
        print(f"eeebot: {printable(str(error))}", file=sys.stderr)
    if not errors:
        print(f"{count(checked, 'file')} checked, all valid.")
    return PERSON_MUST_ACT if errors else 0
