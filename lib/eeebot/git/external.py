"""A repository other than the instance. Only its objects and refs are used, so it may be bare."""

from pathlib import Path

from dulwich.errors import NotGitRepository
from dulwich.repo import Repo, UnsupportedExtension, UnsupportedVersion

from eeebot.base.errors import EeebotError
from eeebot.git import location
from eeebot.git.config import load_own
from eeebot.git.repository import Repository


class ExternalRepository(Repository):
    def __init__(self, folder: Path, setting: str) -> None:
        """`setting` is the variable that names it."""
        self.root = folder.expanduser().resolve()
        self.git_dir = location.git_dir(self.root) if (self.root / ".git").exists() else self.root
        self.private = self.git_dir / "eeebot"
        try:
            self.raw = Repo(self.root)
        except (NotGitRepository, NotADirectoryError, UnsupportedExtension, UnsupportedVersion):
            raise EeebotError(
                f"{setting} is {folder}, which is not a Git repository that eeebot can read",
                "Set it to the folder of an ordinary or a bare one.",
            ) from None

    @property
    def is_bare(self) -> bool:
        return self.git_dir == self.root

    def remote_of(self, branch: str) -> str | None:
        """The one that the branch follows, or else `origin`, or else the first."""
        config = load_own(self.git_dir)
        names, followed = config.remotes(), config.get(f"branch.{branch}.remote")
        return next((name for name in (followed, "origin", *names) if name in names), None)
