"""The migration of batches from format 1. The release that wrote format 1 also wrote batch-v1.sqlite."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from hccr_desktop import ReadError
from hccr_desktop.batch.result_format import RESULT_STORE_FORMAT
from hccr_desktop.batch.result_store import BatchSummary, ResultStore
from hccr_desktop.batch.results import Result
from hccr_desktop.errors import ERROR_MESSAGES, ErrorCode
from tests.support.paths import FIXTURE_DIRECTORY

UNCHANGED_COLUMNS = "id, source, page, row, column, box, milliseconds, correction, best, confidence, label"


@pytest.fixture
def version_1_path(tmp_path):
    return shutil.copyfile(FIXTURE_DIRECTORY / "batch-v1.sqlite", tmp_path / "batch.sqlite")


def query_rows(path, query):
    with closing(sqlite3.connect(path, autocommit=True)) as database:
        return database.execute(query).fetchall()


def test_migration_preserves_every_row_correction_and_thumbnail(version_1_path):
    queries = ["SELECT * FROM batch", f"SELECT {UNCHANGED_COLUMNS} FROM results", "SELECT * FROM details"]
    expected_tables = [query_rows(version_1_path, query) for query in queries]
    assert query_rows(version_1_path, "PRAGMA user_version") == [(1,)]
    with closing(ResultStore(version_1_path)) as store:
        results = [store.get_result(result_id) for result_id, *_ in expected_tables[1]]
        assert store.get_summary() == BatchSummary(9, 0, 2, 9, 2, 1, [("人", "书", 1)])
    assert query_rows(version_1_path, "PRAGMA user_version") == [(RESULT_STORE_FORMAT.version,)]
    assert [query_rows(version_1_path, query) for query in queries] == expected_tables
    assert [(result.source, result.box is None, result.correction) for result in results if result.correction] == [
        ("a.png", True, "水"),
        ("sheet.png", False, "泳"),
    ]
    assert all(result.normalized_image.any() for result in results if result.candidates)


def test_migration_replaces_known_messages_with_codes(version_1_path):
    with closing(ResultStore(version_1_path)) as store:
        errors = {result.source: (result.error_code, result.message) for result in store.iter_results("errors")}
        assert store.has_page_errors()
    assert errors.pop("gone.png") == (ErrorCode.OTHER, "No such file or directory")
    expected_codes = {
        "page.png": ErrorCode.PAGE_IMAGE,
        "empty.png": ErrorCode.EMPTY_FILE,
        "text.png": ErrorCode.NOT_AN_IMAGE,
        "damaged.pdf": ErrorCode.DAMAGED_PDF,
        "encrypted.pdf": ErrorCode.ENCRYPTED_PDF,
        "a.zip/encrypted.png": ErrorCode.ENCRYPTED_ZIP,
        "a.zip/nested.zip": ErrorCode.NESTED_ZIP,
        "empty": ErrorCode.NO_INPUTS,
    }
    assert errors == {source: (code, ERROR_MESSAGES[code]) for source, code in expected_codes.items()}
    assert query_rows(version_1_path, "SELECT source FROM results WHERE message != ''") == [("gone.png",)]


def test_migrated_schema_equals_new_schema(version_1_path, tmp_path):
    RESULT_STORE_FORMAT.open_database(version_1_path).close()
    RESULT_STORE_FORMAT.open_database(tmp_path / "new.sqlite", create=True).close()
    query = """
        SELECT object.type, object.name, field.* FROM sqlite_schema AS object
        LEFT JOIN pragma_table_info(object.name) AS field ORDER BY object.name, field.cid
    """
    assert query_rows(version_1_path, query) == query_rows(tmp_path / "new.sqlite", query)


def test_migrated_batch_accepts_new_results(version_1_path):
    result = Result("new.png", message=ERROR_MESSAGES[ErrorCode.EMPTY_FILE], error_code=ErrorCode.EMPTY_FILE)
    with closing(ResultStore(version_1_path)) as store:
        expected_results = [*store.iter_results(), result]
        store.add_results([result], 99, 99)
        assert list(store.iter_results()) == expected_results


def test_newer_format_is_rejected_and_left_unchanged(version_1_path):
    query_rows(version_1_path, f"PRAGMA user_version = {RESULT_STORE_FORMAT.version + 1}")
    expected_content = version_1_path.read_bytes()
    with pytest.raises(ReadError, match="newer version"):
        ResultStore(version_1_path)
    assert version_1_path.read_bytes() == expected_content
