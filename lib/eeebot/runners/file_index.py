"""A full-text index of the files on main: their names, what they say they are, what they define."""

import re
from collections.abc import Sequence

from eeebot.base.text import keywords
from eeebot.runners import table
from eeebot.state.instance import Instance

_INDEXED = (".sh", ".md", ".rst", ".txt", *(s for each in table.RUNNERS for s in each.suffixes))
_MAX_WORDS = 40
# The first line with a word in it, be it a docstring, a comment or a heading.
_SUMMARY = re.compile(r"""\A(?:#!.*\n)?\s*(?:[ru]?"{3}|'{3}|#+)\s*(.{0,200})""")


class FileIndex:
    def __init__(self, instance: Instance) -> None:
        self._database = instance.cache.database
        self._bring_up_to(instance, instance.tip())

    def likely(self, text: str, most: int) -> list[str]:
        """The files that best match any words of `text`."""
        return self._match(" OR ".join(_quoted(keywords(text))), most)

    def described_by(self, words: Sequence[str]) -> list[str]:
        """The files whose name and summary hold all these words."""
        return self._match(f"{{path summary}}: ({' AND '.join(_quoted(words))})", 10)

    def _match(self, query: str, most: int) -> list[str]:
        if '"' not in query:
            return []
        rows = self._database.execute(
            "SELECT path FROM files WHERE files MATCH ?"
            " ORDER BY bm25(files, 4, 2, 1), path LIMIT ?",
            (query, most),
        )
        return [path for (path,) in rows]

    def _bring_up_to(self, instance: Instance, tip: str) -> None:
        repository = instance.repository
        with self._database as database:
            database.execute(
                "CREATE VIRTUAL TABLE IF NOT EXISTS files USING"
                " fts5(path, summary, names, blob UNINDEXED, tokenize = 'porter unicode61')"
            )
            wanted = {
                (path, entry.id)
                for path, entry in repository.files(tip).items()
                if entry.is_file and path.endswith(_INDEXED) and path.isprintable()
            }
            rows = database.execute("SELECT rowid, path, blob FROM files")
            indexed = {(path, blob): row for row, path, blob in rows}
            for gone in indexed.keys() - wanted:
                database.execute("DELETE FROM files WHERE rowid = ?", (indexed[gone],))
            for path, blob in wanted - indexed.keys():
                text = repository.read(blob).decode("utf-8-sig", errors="replace")
                summary = found[1] if (found := _SUMMARY.match(text)) else ""
                names = " ".join(table.definitions(path, text, nested=True))
                database.execute("INSERT INTO files VALUES (?,?,?,?)", (path, summary, names, blob))


def _quoted(words: Sequence[str]) -> list[str]:
    """Keywords hold only letters and digits, and in quotes none of them is an operator."""
    return [f'"{word}"' for word in words[:_MAX_WORDS]]
