"""A batch's SQLite file: its request, its results so far, and the user's corrections. It survives a killed process."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..arrays import Int64Array
from ..errors import ErrorCode, ReadError, describe_cause
from ..recognition.results import REVIEW_THRESHOLD
from ..storage.database import wrap_sqlite_errors
from ..storage.migrations import MALFORMED_DOCUMENT_ERRORS
from ..storage.paths import get_data_directory
from .pipeline import PageKey
from .result_format import (
    INSERT_DETAILS,
    INSERT_RESULT,
    RESULT_COLUMNS,
    RESULT_STORE_FORMAT,
    deserialize_request,
    deserialize_result,
    serialize_details,
    serialize_request,
    serialize_result,
)
from .results import BatchRequest, Result

ResultFilter = Literal["all", "low_confidence", "corrected", "mismatched", "errors"]
SortKey = Literal["input", "source", "char", "confidence", "time"]

_CHAR_EXPRESSION = "iif(correction = '', best, correction)"
_FILTER_CONDITIONS: dict[ResultFilter, str] = {
    "all": "1",
    "low_confidence": f"confidence < {REVIEW_THRESHOLD} AND correction = ''",
    "corrected": "correction != ''",
    "mismatched": "label != best",
    "errors": "error_code != ''",
}
_SORT_EXPRESSIONS: dict[SortKey, str] = {
    "input": "id",
    "source": "source",
    "char": _CHAR_EXPRESSION,
    "confidence": "coalesce(confidence, 2)",
    "time": "milliseconds",
}
# The path contains the search text, or the search text contains the character.
_SEARCH_CONDITION = (
    f"(:text = '' OR instr(lower(source), lower(:text))"
    f" OR ({_CHAR_EXPRESSION} != '' AND instr(:text, {_CHAR_EXPRESSION})))"
)


@dataclass(frozen=True)
class ResultQuery:
    result_filter: ResultFilter = "all"
    search: str = ""
    sort: SortKey = "input"
    descending: bool = False


class BatchProgress(NamedTuple):
    file_count: int | None  # None until the worker has listed the inputs.
    completed_file_count: int
    end_status: Literal["", "finished", "cancelled"]


class BatchSummary(NamedTuple):
    character_count: int
    low_confidence_count: int
    corrected_count: int
    error_count: int
    labeled_count: int  # Images in a CHAR/ directory.
    correct_count: int  # Labeled images whose first candidate is their label.
    confusions: list[tuple[str, str, int]]  # (label, prediction, count), most frequent first.


def list_result_stores() -> list[Path]:
    """Return the stores' paths, newest first."""
    return sorted((get_data_directory() / "batches").glob("[0-9]*-*-*[0-9].sqlite"), reverse=True)


def format_start_time(path: Path) -> str:
    """Return the time in a store's file name as YYYY-MM-DD HH:MM."""
    name = path.stem
    return f"{name[:4]}-{name[4:6]}-{name[6:8]} {name[9:11]}:{name[11:13]}"


def create_result_store(request: BatchRequest) -> Path:
    path = get_data_directory() / "batches" / f"{datetime.now():%Y%m%d-%H%M%S-%f}.sqlite"
    with wrap_sqlite_errors(path), closing(RESULT_STORE_FORMAT.open_database(path, create=True)) as database, database:
        database.execute("INSERT INTO batch (request) VALUES (?)", [serialize_request(request)])
    return path


def delete_result_store(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", ".lock"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


class ResultStore:
    """One connection, for use on one thread. Result ids start at 1, in input order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = RESULT_STORE_FORMAT.open_database(path)
        try:
            with wrap_sqlite_errors(path):
                self._database.execute("PRAGMA synchronous = NORMAL")
                self.request = self._load_request()
        except ReadError:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def get_progress(self) -> BatchProgress:
        return BatchProgress(*self._database.execute("SELECT files, files_done, ended FROM batch").fetchone())

    def add_results(self, results: Sequence[Result], file_count: int, completed_file_count: int) -> None:
        """`results` must contain whole pages: a resumed batch skips every page that has any result."""
        with wrap_sqlite_errors(self.path), self._database as database:
            progress = (file_count, completed_file_count)
            database.execute("UPDATE batch SET files = ?, files_done = max(files_done, ?)", progress)
            first_id = database.execute("SELECT coalesce(max(id), 0) + 1 FROM results").fetchone()[0]
            database.executemany(INSERT_RESULT, [serialize_result(*pair) for pair in enumerate(results, first_id)])
            database.executemany(INSERT_DETAILS, [serialize_details(*pair) for pair in enumerate(results, first_id)])

    def mark_ended(self, end_status: Literal["finished", "cancelled"]) -> None:
        """Do nothing if the batch has already ended."""
        with wrap_sqlite_errors(self.path), self._database as database:
            database.execute("UPDATE batch SET ended = ? WHERE ended = ''", [end_status])

    def set_correction(self, result_id: int, char: str) -> None:
        with wrap_sqlite_errors(self.path), self._database as database:
            database.execute("UPDATE results SET correction = ? WHERE id = ?", (char, result_id))

    def has_page_errors(self) -> bool:
        """Return whether the "character" layout rejected any image as a page of several characters."""
        query = "SELECT 1 FROM results WHERE error_code = ? LIMIT 1"
        return self._database.execute(query, [ErrorCode.PAGE_IMAGE.value]).fetchone() is not None

    def get_completed_pages(self) -> set[PageKey]:
        return set(self._database.execute("SELECT DISTINCT source, page FROM results"))

    def get_result(self, result_id: int) -> Result:
        """Return the result with its thumbnail as `normalized_image`, which the other queries omit."""
        query = f"SELECT {RESULT_COLUMNS}, seen FROM results JOIN details USING (id) WHERE id = ?"
        return deserialize_result(*self._database.execute(query, [result_id]).fetchone())

    def iter_results(self, result_filter: ResultFilter = "all") -> Iterator[Result]:
        condition = _FILTER_CONDITIONS[result_filter]
        query = f"SELECT {RESULT_COLUMNS} FROM results JOIN details USING (id) WHERE {condition} ORDER BY id"
        return (deserialize_result(*row) for row in self._database.execute(query))

    def get_page_cells(self, result: Result) -> dict[int, Result]:
        """Return every cell on the same page as `result`, by result id."""
        query = f"SELECT id, {RESULT_COLUMNS} FROM results JOIN details USING (id) WHERE box IS NOT NULL"
        rows = self._database.execute(f"{query} AND source = ? AND page IS ?", (result.source, result.page))
        return {result_id: deserialize_result(*columns) for result_id, *columns in rows}

    def query_ids(self, query: ResultQuery) -> Int64Array:
        condition = f"{_FILTER_CONDITIONS[query.result_filter]} AND {_SEARCH_CONDITION}"
        order = f"{_SORT_EXPRESSIONS[query.sort]} {'DESC' if query.descending else 'ASC'}, id"
        statement = f"SELECT id FROM results WHERE {condition} ORDER BY {order}"
        return np.fromiter((row[0] for row in self._database.execute(statement, {"text": query.search})), np.int64)

    def get_summary(self) -> BatchSummary:
        conditions = (
            f"{_CHAR_EXPRESSION} != ''",
            _FILTER_CONDITIONS["low_confidence"],
            _FILTER_CONDITIONS["corrected"],
            _FILTER_CONDITIONS["errors"],
            "label != ''",
            "label = best",
        )
        counts = ", ".join(f"count(*) FILTER (WHERE {condition})" for condition in conditions)
        confusions = self._database.execute(
            "SELECT label, best, count(*) FROM results WHERE label != best AND best != '' "
            "GROUP BY label, best ORDER BY count(*) DESC, label LIMIT 5"
        ).fetchall()
        return BatchSummary._make([*self._database.execute(f"SELECT {counts} FROM results").fetchone(), confusions])

    def _load_request(self) -> BatchRequest:
        row = self._database.execute("SELECT request FROM batch").fetchone()
        if row is None:
            raise ReadError(self.path, "the batch was never started")
        try:
            return deserialize_request(row[0])
        except MALFORMED_DOCUMENT_ERRORS as error:
            raise ReadError(self.path, f"damaged batch request ({describe_cause(error)})") from error
