import sqlite3
from contextlib import closing

import pytest

from hccr_desktop import ReadError
from hccr_desktop.storage.database import DatabaseFormat
from hccr_desktop.storage.migrations import JsonFormat

JSON_FORMAT = JsonFormat("note", [lambda note: {"size": note["width"] + 1}, lambda note: {"size": note["size"] * 10}])
ADD_COLUMN = "ALTER TABLE notes ADD COLUMN size; UPDATE notes SET size = length(text)"


@pytest.mark.parametrize(
    ("document", "expected_size"),
    [
        ({"width": 1}, 20),
        ({"format": 1, "width": 1}, 20),
        ({"format": 2, "size": 1}, 10),
        ({"format": 3, "size": 1}, 1),
    ],
)
def test_json_migrations_run_in_order_from_stored_version(document, expected_size):
    assert JSON_FORMAT.migrate_document(document, "a.json") == {"format": 3, "size": expected_size}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"format": 4}, r"needs a newer version .*format version 4; the latest supported is 3"),
        ({"format": 0}, "not a valid note"),
        ({"format": True}, "not a valid note"),
        ({"format": "1"}, "not a valid note"),
        ({"format": 1}, "damaged note .*width"),
        ([], "must be a JSON object, got list"),
    ],
)
def test_newer_or_malformed_json_is_rejected(document, message):
    with pytest.raises(ReadError, match=rf"a\.json: .*{message}"):
        JSON_FORMAT.migrate_document(document, "a.json")


@pytest.fixture
def version_1_path(tmp_path):
    database_format = DatabaseFormat("notebook", "CREATE TABLE notes (text)")
    with closing(database_format.open_database(tmp_path / "a.sqlite", create=True)) as connection, connection:
        connection.execute("INSERT INTO notes VALUES ('abc')")
    return tmp_path / "a.sqlite"


def read_version_and_rows(path):
    with closing(sqlite3.connect(path)) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        return version, connection.execute("SELECT * FROM notes").fetchall()


def double_sizes(connection):
    connection.executescript("UPDATE notes SET size = 2 * size")


def test_sql_migrations_run_in_order_and_once(version_1_path):
    for _ in range(2):
        DatabaseFormat("notebook", "", [ADD_COLUMN, double_sizes]).open_database(version_1_path).close()
    assert read_version_and_rows(version_1_path) == (3, [("abc", 6)])


def test_new_database_gets_current_schema_without_migrations(tmp_path):
    database_format = DatabaseFormat("notebook", "CREATE TABLE notes (text, size)", [ADD_COLUMN])
    database_format.open_database(tmp_path / "a.sqlite", create=True).close()
    assert read_version_and_rows(tmp_path / "a.sqlite") == (2, [])


@pytest.mark.parametrize("error", [sqlite3.OperationalError("disk full"), ValueError("invalid JSON")])
def test_failed_sql_migration_is_rolled_back(version_1_path, error):
    def fail_after_update(connection):
        double_sizes(connection)
        raise error

    with pytest.raises(ReadError, match=rf"a\.sqlite: .*{error}"):
        DatabaseFormat("notebook", "", [ADD_COLUMN, fail_after_update]).open_database(version_1_path)
    assert read_version_and_rows(version_1_path) == (2, [("abc", 3)])


def test_newer_database_is_rejected_unchanged(version_1_path):
    DatabaseFormat("notebook", "", [ADD_COLUMN]).open_database(version_1_path).close()
    with pytest.raises(ReadError, match="this notebook needs a newer version"):
        DatabaseFormat("notebook", "").open_database(version_1_path, create=True)
    assert read_version_and_rows(version_1_path) == (2, [("abc", 3)])


def test_connection_rolls_back_failed_with_block(version_1_path):
    connection = DatabaseFormat("notebook", "").open_database(version_1_path)
    with closing(connection), pytest.raises(KeyError), connection:
        connection.execute("DELETE FROM notes")
        raise KeyError
    assert read_version_and_rows(version_1_path) == (1, [("abc",)])
