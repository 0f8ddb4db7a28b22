"""Remembers which files are finished, and which are ours to replace, across interruptions."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .job import Record

JOURNAL_NAME = ".adaptive-frontend.sqlite"
COMMIT_SECONDS = 0.5  # a killed run repeats no more than this much finished work


class Journal:
    """The latest record of each file."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._committed = database, time.monotonic()

    def get(self, file: str) -> Record | None:
        row = self._database.execute("SELECT record FROM files WHERE file = ?", [os.fsencode(file)]).fetchone()
        return Record(**json.loads(row[0])) if row else None

    def put(self, record: Record) -> None:
        self._database.execute(
            "REPLACE INTO files VALUES (?, ?)", [os.fsencode(record.file), json.dumps(record._asdict())]
        )
        if time.monotonic() > self._committed + COMMIT_SECONDS:
            self._database.commit()
            self._committed = time.monotonic()

    def claim(self, folder: Path, outputs: Iterable[str]) -> None:
        """Note that these files are ours to write. One that is there already, and unclaimed, is the user's."""
        with self._database:
            for output in outputs:
                added = self._database.execute("INSERT OR IGNORE INTO claims VALUES (?)", [os.fsencode(output)])
                if added.rowcount and (folder / output).exists():
                    raise not_ours(folder / output)


def not_ours(path: Path) -> ValueError:
    return ValueError(f"{path} would be replaced, and no earlier run here wrote it; move it, or choose another -o")


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """The folder's journal, locked so that two runs cannot share the folder."""
    path = folder / JOURNAL_NAME
    try:
        with closing(sqlite3.connect(path, timeout=0.5)) as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; BEGIN EXCLUSIVE;"
                "CREATE TABLE IF NOT EXISTS files (file BLOB PRIMARY KEY, record TEXT);"
                "CREATE TABLE IF NOT EXISTS claims (output BLOB PRIMARY KEY); COMMIT;"
            )
            try:
                yield Journal(database)
            finally:
                database.commit()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise OSError(f"another run is writing to {folder}") from None
        mend = "" if isinstance(error, sqlite3.OperationalError) else "; delete it to analyse every file again"
        raise OSError(f"{path}: {error}{mend}") from None
