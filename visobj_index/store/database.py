"""Opening and migrating the database, and taking turns to write to it."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from ..errors import NoIndex, VisobjError
from . import repacking

POLL_SECONDS = 0.002  # a waiting writer asks this often, so that it finds the gap between another's batches
READERS_SECONDS = 30
WAL_LIMIT = 64 * 2**20
CHECKPOINT_PAGES = 8000  # 32 MB. Each checkpoint waits for the disk, and SQLite's default makes one a batch
CHOSEN = "in (select value from json_each(?))"


def migrations() -> list[str]:
    scripts = sorted((file for file in files("visobj_index.schema").iterdir() if file.name.endswith(".sql")), key=str)
    return [script.read_text(encoding="utf-8") for script in scripts]


def _statements(script: str) -> Iterator[str]:
    """Each ends a line. sqlite3's `executescript` would commit, and that of sqlite-utils tries every character."""
    statement = ""
    for line in script.splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            yield statement
            statement = ""
    yield statement


def among(values: Iterable[int]) -> str:
    """The parameter for CHOSEN, which takes any number of ids."""
    return json.dumps(sorted(values))


class Store:
    """One connection. The modules beside this one hold the queries."""

    def __init__(self, database: str | os.PathLike[str] | Database, create: bool) -> None:
        self._borrowed = isinstance(database, Database)
        self.db = database if isinstance(database, Database) else _open(Path(database).expanduser(), create)
        try:
            with self.explaining():
                file = self.rows("select cast(file as blob) from pragma_database_list where name = 'main'")[0][0]
                self.path = Path(os.fsdecode(file)) if file else None
                self._migrate(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if not self._borrowed:
            self.db.close()

    def run(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        cursor = self.db.conn.cursor()
        cursor.row_factory = None  # a borrowed connection may have another
        return cursor.execute(sql, parameters)

    def run_many(self, sql: str, rows: Iterable[tuple[Any, ...]]) -> None:
        self.db.conn.executemany(sql, rows)

    def insert(self, sql: str, *parameters: Any) -> int:
        return self.run(sql, *parameters).lastrowid or 0

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        return self.run(sql, *parameters).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.run(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def meta(self, key: str) -> Any:
        return json.loads(self.value("select value from visobj_meta where key = ?", key) or "null")

    def set_meta(self, key: str, value: Any) -> None:
        self.run("insert or replace into visobj_meta values (?, ?)", key, json.dumps(value))

    def state(self) -> int:
        """A number that changes whenever another connection commits."""
        return self.value("pragma data_version")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries on one state of the database."""
        with self.explaining(), self.db.atomic():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, after waiting for as long as another writer takes."""
        if self.db.conn.in_transaction:
            with self.reading():
                yield
            return
        with self.explaining():
            try:
                self._when_free("begin immediate")
                yield
                self.db.conn.commit()
            except BaseException:
                self.db.conn.rollback()
                raise

    def checkpoint(self, truncate: bool = False) -> None:
        """Move the log into the database file, so that a copy of that file alone is whole.

        With `truncate`, wait for readers and empty the log, which still holds what was just deleted.
        """
        if not self.db.conn.in_transaction:
            with self.explaining():
                deadline = time.monotonic() + READERS_SECONDS
                self.rows("pragma wal_checkpoint(passive)")
                while (
                    truncate
                    and self._when_free("pragma wal_checkpoint(truncate)")[0][0]
                    and time.monotonic() < deadline
                ):
                    time.sleep(POLL_SECONDS)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a full disk, a read-only file or a damaged one into a message."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise
            raise VisobjError(f"cannot use the database: {error}") from error

    def _when_free(self, sql: str) -> list[Any]:
        """Wait here and not in SQLite, which backs off for too long, gives up, and is deaf to Ctrl-C."""
        timeout = self.value("pragma busy_timeout")
        self.run("pragma busy_timeout = 0")
        try:
            while True:
                try:
                    return self.rows(sql)
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                        raise
                    time.sleep(POLL_SECONDS)
        finally:
            self.run(f"pragma busy_timeout = {timeout}")

    def _schema_version(self) -> int:
        return self.meta("schema_version") if self.rows("select 1 from sqlite_master where name = 'visobj_meta'") else 0

    def _migrate(self, create: bool) -> None:
        scripts, version = migrations(), self._schema_version()
        if version > len(scripts):
            raise VisobjError(f"{self.path} was written by a newer release of visobj-index; upgrade to open it")
        if version == 0 and not create:
            raise NoIndex(f"{self.path or 'the database'} holds no index; `visobj add` makes one")
        if version == 0 and not self.db.conn.in_transaction:
            self._when_free("pragma journal_mode = wal")  # so that readers never wait for the writer
        if version < len(scripts):
            with self.writing():
                repacking.register(self.db.conn)
                for script in scripts[self._schema_version() :]:  # another process may have been first
                    for statement in _statements(script):
                        self.run(statement)
                self.set_meta("schema_version", len(scripts))
        self.run("pragma secure_delete = on")  # so that a removed photo leaves nothing in free pages
        if not self._borrowed:
            self.run("pragma synchronous = normal")  # with WAL, a power cut loses the last batches but damages nothing
            self.run(f"pragma journal_size_limit = {WAL_LIMIT}")
            self.run(f"pragma wal_autocheckpoint = {CHECKPOINT_PAGES}")


def _open(path: Path, create: bool) -> Database:
    if not create and not path.exists():
        raise NoIndex(f"{path} does not exist; `visobj add` makes an index")
    if path.is_dir():
        raise VisobjError(f"{path} is a folder; the database file comes first")
    try:
        # Plugins of sqlite-utils are for the user's own queries, and loading them takes time.
        return Database(sqlite3.connect(path, timeout=60), execute_plugins=False)
    except sqlite3.Error as error:
        raise VisobjError(f"cannot open {path}: {error}; check that its folder exists and is writable") from error
