"""What a runner can do for the survey. This class knows no language, so it finds nothing."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from eeebot.runners.faults import Fate, Fault, Function, Trial
from eeebot.sandbox.scratch import Scratch

# The usual ways to hide a warning, and to hide that a test is flaky.
FILTERING = (
    r"filterwarnings|simplefilter|catch_warnings|resetwarnings|showwarning|captureWarnings"
    r"|PYTHONWARNINGS|__warningregistry__|warnings\.(?:filters|warn *=)|recwarn|deprecated_call"
    r"|\.warns\(|assertWarns"
)
RETRYING = r"(?i)retry|retries|rerun|tenacity|mark\.flaky|@flaky|[.@]skip|skiptest|xfail|\.todo\b"


class Surveyor:
    reads_tests = False  # Whether `loosened` can vouch for an edit to a test.

    def functions(self, path: str, source: bytes) -> list[Function]:
        """With the faults in each that a test ought to catch."""
        return []

    def try_faults(
        self, scratch: Scratch, trials: Sequence[Trial], limits: Mapping[str, float], seconds: float
    ) -> list[Fate]:
        """The first so many that fit into `seconds`. A test that outlasts its limit has hung."""
        return [Fate("unknown")] * len(trials)

    def decoy(self, source: bytes, fault: Fault) -> bytes:
        """A file that reads like the faulty one, and behaves like `source`."""
        return source

    def source_of_test(self, source: bytes, name: str) -> str:
        return ""

    def unfit_tests(self, source: bytes, names: Collection[str]) -> Iterator[tuple[str, str]]:
        """Those that assert nothing or read code, each with words that follow its name."""
        return iter(())

    def loosened(self, old: bytes, new: bytes, name: str) -> str | None:
        """How an edit to a test file does more than steady the test `name`."""
        return None if old == new else "its file was changed"

    def is_own_warning(self, line: str) -> bool:
        """Whether this line warns on purpose."""
        return False

    def profiling(self, command: str) -> str | None:
        """The command that prints where this one spends its time."""
        return None

    def hot_spots(self, output: str) -> str:
        return ""

    def shortcuts(
        self, old: bytes, new: bytes, benchmarks: Sequence[bytes]
    ) -> Iterator[tuple[int, str]]:
        """New lines that may help only a benchmark that repeats its input, and how."""
        return iter(())
