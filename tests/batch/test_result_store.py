import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from hccr_desktop import Candidate, ReadError
from hccr_desktop.batch.result_store import ResultStore, create_result_store
from hccr_desktop.batch.results import BatchOptions, BatchRequest, Result
from hccr_desktop.batch.worker import run_batch
from hccr_desktop.datasets.readers import read_samples
from hccr_desktop.errors import ERROR_MESSAGES, ErrorCode
from hccr_desktop.evaluation.metrics import compute_accuracy, evaluate_recognizer
from hccr_desktop.imaging.geometry import Box

REQUEST = BatchRequest(["scans"], "tiny", "level1", BatchOptions("sheet", "columns", 3))


@pytest.fixture
def store():
    with closing(ResultStore(create_result_store(REQUEST))) as store:
        yield store


def execute_sql(store, statement):
    with closing(sqlite3.connect(store.path, autocommit=True)) as database:
        return database.execute(statement).fetchall()


def test_request_round_trips_with_fixed_keys(store):
    assert store.request == REQUEST
    assert json.loads(execute_sql(store, "SELECT request FROM batch")[0][0]) == {
        "paths": ["scans"],
        "model": "tiny",
        "charset": "level1",
        "options": {"layout": "sheet", "order": "columns", "top": 3},
    }


@pytest.mark.parametrize("request_text", ["{", "[]", '{"paths": []}'])
def test_damaged_request_raises_read_error(store, request_text):
    execute_sql(store, f"UPDATE batch SET request = '{request_text}'")
    with pytest.raises(ReadError, match="damaged batch request"):
        ResultStore(store.path)


def test_result_round_trips_with_16_level_thumbnail(store):
    image = np.arange(256, dtype=np.uint8).reshape(16, 16)
    result = Result("a.pdf", 2, 3, 4, Box(5, 6, 7, 8), [Candidate("永", 0.75), Candidate("水", 0.25)], milliseconds=1.5)
    store.add_results([replace(result, normalized_image=image)], 1, 1)
    store.set_correction(1, "水")
    loaded = store.get_result(1)
    assert replace(loaded, normalized_image=None) == replace(result, correction="水")
    assert loaded.normalized_image.tolist() == (image // 16 * 16).tolist()


def test_stored_error_code_follows_reworded_message(store, monkeypatch):
    code = ErrorCode.PAGE_IMAGE
    store.add_results([Result("a.png", message=ERROR_MESSAGES[code], error_code=code)], 1, 1)
    assert execute_sql(store, "SELECT error_code, message FROM results") == [("page_image", "")]
    monkeypatch.setitem(ERROR_MESSAGES, code, "reworded")
    assert (store.has_page_errors(), store.get_result(1).message) == (True, "reworded")


def test_error_kind_is_not_inferred_from_message(store):
    message = ERROR_MESSAGES[ErrorCode.PAGE_IMAGE]
    store.add_results([Result("a.png", message=message, error_code=ErrorCode.OTHER)], 1, 1)
    assert (store.has_page_errors(), store.get_result(1).message) == (False, message)


def test_unknown_error_code_loads_as_error(store):
    store.add_results([Result("a.png")], 1, 1)
    execute_sql(store, "UPDATE results SET error_code = 'future_code'")
    result = store.get_result(1)
    assert (result.status, result.error_code, result.message) == ("error", ErrorCode.OTHER, "future_code")


def test_worker_stores_error_codes_and_summary_agrees_with_evaluation(scans, recognizer):
    (scans / "书").rename(scans / "人")
    (scans / "永" / "empty.png").touch()
    with closing(ResultStore(create_result_store(BatchRequest([str(scans)], "base", "all", BatchOptions())))) as store:
        run_batch(store)
        summary = store.get_summary()
        assert [result.error_code for result in store.iter_results("errors")] == [ErrorCode.EMPTY_FILE]
    evaluation = evaluate_recognizer(read_samples([scans], pytest.fail), recognizer, lambda error: None)
    assert compute_accuracy(summary.correct_count, summary.labeled_count) == evaluation.top1 == 4 / 6
    assert summary.confusions == evaluation.confusions
