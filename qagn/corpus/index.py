"""A corpus indexed once, in SQLite: its texts, its titles, and the links between its documents."""

import hashlib
import os
import sqlite3
import threading
from array import array
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import filelock
import platformdirs

from qagn import _core
from qagn.corpus.documents import read_documents, text_files
from qagn.corpus.titles import TitleFinder, plain_title
from qagn.errors import InputError
from qagn.records.files import StrPath, display_name, file_states, require_readable

# Raise it when the tables or the link rules change. An index is only a cache, so an old one is rebuilt.
_INDEX_VERSION = 1


class Document(NamedTuple):
    number: int
    title: str
    text: str
    links: list[int]  # in text order
    anchors: list[int]  # where in the text each link starts


class Corpus:
    """Safe to share between threads. The index lives in the user's cache folder, and is rebuilt when stale."""

    def __init__(self, path: StrPath) -> None:
        require_readable([path])
        folder = platformdirs.user_cache_path("qagn") / "corpora"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds a copy of the user's texts
        index = folder / (hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32] + ".sqlite")
        files = file_states(text_files(path) or [path])
        state = hashlib.sha256(repr((_INDEX_VERSION, files)).encode()).hexdigest()
        with filelock.FileLock(index.with_suffix(".lock")):
            if files is None or _state_of(index) != state:
                _write_index(path, index, state)
            self._database = sqlite3.connect(index, check_same_thread=False)
        self._lock = threading.Lock()

    def document(self, number: int) -> Document:
        ((title, text, packed),) = self._select("SELECT title, text, links FROM documents WHERE id = ?", number)
        links = array("i", packed).tolist()
        return Document(number, title, text, links[: len(links) // 2], links[len(links) // 2 :])

    def find(self, title: str) -> int | None:
        """The document with this title, in any case or spacing, or else the only one that it names less a qualifier."""
        key = _core.name_hash(title)
        if found := self._select("SELECT id, title FROM documents WHERE title_key = ? ORDER BY id", key):
            return int(next((number for number, spelled in found if spelled == title), found[0][0]))
        found = self._select("SELECT id FROM documents WHERE plain_key = ? LIMIT 2", key)
        return int(found[0][0]) if len(found) == 1 else None

    def namesakes(self, name: str) -> list[str]:
        """A few of the titles that are this name with a qualifier."""
        return [
            title
            for (title,) in self._select("SELECT title FROM texts WHERE plain_key = ? LIMIT 4", _core.name_hash(name))
        ]

    def close(self) -> None:
        self._database.close()

    def _select(self, query: str, value: int) -> list[tuple]:
        with self._lock:
            return self._database.execute(query, (value,)).fetchall()


def _state_of(index: Path) -> str | None:
    try:
        with closing(sqlite3.connect(index)) as database:
            return str(database.execute("SELECT state FROM corpus").fetchone()[0])
    except sqlite3.DatabaseError:
        return None


def _write_index(corpus: StrPath, index: Path, state: str) -> None:
    draft = index.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as database:
        database.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE TABLE corpus (state TEXT);
            CREATE TABLE texts (id INTEGER PRIMARY KEY, title TEXT, title_key INTEGER, plain_key INTEGER, text TEXT);
            CREATE TABLE links (id INTEGER PRIMARY KEY, links BLOB);
            CREATE VIEW documents AS SELECT * FROM texts JOIN links USING (id);
        """)
        database.executemany(
            "INSERT INTO texts VALUES (?, ?, ?, ?, ?)",
            (
                (number, title, _core.name_hash(title), _core.name_hash(plain_title(title)[0]), text)
                for number, (title, text) in enumerate(read_documents(corpus))
            ),
        )
        titles = [title for (title,) in database.execute("SELECT title FROM texts ORDER BY id")]
        if not titles:
            raise InputError(f"{display_name(corpus)}: the corpus has no documents")
        finder = TitleFinder(titles)
        found = (
            (number, finder.links(number, text)) for number, text in database.execute("SELECT id, text FROM texts")
        )
        database.executemany(
            "INSERT INTO links VALUES (?, ?)",
            ((number, array("i", [*links, *links.values()]).tobytes()) for number, links in found),
        )
        database.execute("CREATE INDEX by_title ON texts (title_key)")
        database.execute("CREATE INDEX by_plain_title ON texts (plain_key)")
        database.execute("INSERT INTO corpus VALUES (?)", (state,))
        database.commit()
    draft.replace(index)
