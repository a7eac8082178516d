"""Versioned SQLite files that survive a killed process and can be open in several processes."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import ReadError, describe_cause
from .migrations import MALFORMED_DOCUMENT_ERRORS, check_version

# An SQL script, or a function that takes the connection. Neither may begin or end a transaction.
type SqlMigration = str | Callable[[sqlite3.Connection], None]

_BUSY_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class DatabaseFormat:
    """A kind of SQLite file that stores its version in `PRAGMA user_version`.

    `name` appears in error messages. `schema` creates the current version in an empty file. `migrations[0]` converts
    version 1 to 2, `migrations[1]` 2 to 3, and so on. To change the format, update `schema` and append a migration.
    """

    name: str
    schema: str
    migrations: Sequence[SqlMigration] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def open_database(self, path: Path, create: bool = False) -> sqlite3.Connection:
        """Connect to `path` and migrate it in place. Raise ReadError if it is newer, or if a migration fails."""
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        with wrap_sqlite_errors(path):
            # With autocommit, executescript does not commit the transaction that encloses a migration.
            connection = sqlite3.connect(uri, timeout=_BUSY_TIMEOUT_SECONDS, uri=True, autocommit=True)
            try:
                self._migrate_database(connection, path, create)
            except BaseException:
                connection.close()  # Rolls back the open transaction.
                raise
        connection.autocommit = sqlite3.LEGACY_TRANSACTION_CONTROL
        return connection

    def _migrate_database(self, connection: sqlite3.Connection, path: Path, create: bool) -> None:
        while (stored_version := _read_version(connection)) != self.version:
            if stored_version == 0 and create:
                _enable_wal(connection)
                migration: SqlMigration = self.schema
                next_version = self.version
            else:
                check_version(path, self.name, stored_version, self.version)
                migration, next_version = self.migrations[stored_version - 1], stored_version + 1
            connection.execute("BEGIN IMMEDIATE")
            if _read_version(connection) == stored_version:  # Otherwise another process got the write lock first.
                try:
                    connection.executescript(migration) if isinstance(migration, str) else migration(connection)
                except MALFORMED_DOCUMENT_ERRORS as error:
                    raise ReadError(path, f"damaged {self.name} ({describe_cause(error)})") from error
                connection.execute(f"PRAGMA user_version = {next_version}")
            connection.execute("COMMIT")


def _read_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _enable_wal(connection: sqlite3.Connection) -> None:
    """Retry on SQLITE_BUSY: SQLite ignores the busy timeout when two processes change the journal mode at once."""
    deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def wrap_sqlite_errors(path: Path) -> Iterator[None]:
    """Convert sqlite3.Error, which does not name the file, to a ReadError for `path`. This includes a full disk."""
    try:
        yield
    except sqlite3.Error as error:
        raise ReadError(path, error) from error
