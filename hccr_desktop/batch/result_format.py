"""The SQLite format of a result store: its schema, its migrations and its serializers."""

import json
import os
import zlib
from math import isqrt
from typing import Any

import numpy as np

from ..arrays import GrayImage
from ..errors import ERROR_MESSAGES, ErrorCode
from ..imaging.geometry import Box
from ..recognition.results import Candidate
from ..storage.database import DatabaseFormat
from .results import BatchOptions, BatchRequest, Result

# `best` is the first candidate, `label` the ground truth, and `seen` the thumbnail. `error_code` is '' for a result
# without an error. `message` holds an error's text only where its code does not determine that text.
# The large columns are in `details`, so that filtering and sorting scan only `results`.
_SCHEMA = """
CREATE TABLE batch (
    request TEXT NOT NULL, files INTEGER, files_done INTEGER NOT NULL DEFAULT 0, ended TEXT NOT NULL DEFAULT ''
);
CREATE TABLE results (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, page INTEGER, row INTEGER, column INTEGER, box TEXT,
    message TEXT NOT NULL, milliseconds REAL NOT NULL, correction TEXT NOT NULL,
    best TEXT NOT NULL, confidence REAL, label TEXT, error_code TEXT NOT NULL DEFAULT ''
);
CREATE TABLE details (id INTEGER PRIMARY KEY, candidates TEXT NOT NULL, seen BLOB);
CREATE INDEX cells ON results (source, page) WHERE box IS NOT NULL
"""

# The literals are the messages that format 1 stored. They must not follow changes to ERROR_MESSAGES.
_ADD_ERROR_CODES = """
ALTER TABLE results ADD COLUMN error_code TEXT NOT NULL DEFAULT '';
UPDATE results SET error_code = CASE message
    WHEN 'a page of characters, not one; read it with --layout sheet' THEN 'page_image'
    WHEN 'the file is empty' THEN 'empty_file'
    WHEN 'not an image, or a damaged one' THEN 'not_an_image'
    WHEN 'a damaged PDF' THEN 'damaged_pdf'
    WHEN 'the PDF is encrypted' THEN 'encrypted_pdf'
    WHEN 'the zip is encrypted' THEN 'encrypted_zip'
    WHEN 'a zip inside a zip is not read; unpack the outer one' THEN 'nested_zip'
    WHEN 'holds no images or PDFs' THEN 'no_inputs'
    ELSE 'other'
END WHERE message != '';
UPDATE results SET message = '' WHERE error_code NOT IN ('', 'other')
"""

RESULT_STORE_FORMAT = DatabaseFormat("batch", _SCHEMA, migrations=[_ADD_ERROR_CODES])

INSERT_RESULT = """
INSERT INTO results
(id, source, page, row, column, box, error_code, message, milliseconds, correction, best, confidence, label)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '', ?, ?, ?)
"""
INSERT_DETAILS = "INSERT INTO details (id, candidates, seen) VALUES (?, ?, ?)"
# The columns that `deserialize_result` takes. `seen` may follow them.
RESULT_COLUMNS = "source, page, row, column, box, candidates, error_code, message, milliseconds, correction"


def serialize_request(request: BatchRequest) -> str:
    options = {"layout": request.options.layout, "order": request.options.order, "top": request.options.top}
    return json.dumps({"paths": request.paths, "model": request.model, "charset": request.charset, "options": options})


def deserialize_request(text: str) -> BatchRequest:
    document = json.loads(text)
    options = document["options"]
    return BatchRequest(
        paths=document["paths"],
        model=document["model"],
        charset=document["charset"],
        options=BatchOptions(layout=options["layout"], order=options["order"], top=options["top"]),
    )


def serialize_result(result_id: int, result: Result) -> tuple[object, ...]:
    """Return the parameters of INSERT_RESULT."""
    location = (result.source, result.page, result.row, result.column, result.box and json.dumps(result.box))
    prediction = (result.char, result.confidence, _infer_label(result))
    return (result_id, *location, *_serialize_error(result), result.milliseconds, *prediction)


def serialize_details(result_id: int, result: Result) -> tuple[object, ...]:
    """Return the parameters of INSERT_DETAILS."""
    candidates = [(candidate.char, round(candidate.confidence, 6)) for candidate in result.candidates]
    thumbnail = None if result.normalized_image is None else _serialize_thumbnail(result.normalized_image)
    return result_id, json.dumps(candidates, ensure_ascii=False), thumbnail


def deserialize_result(*columns: Any) -> Result:
    source, page, row, column, box, candidates, error_code, message, milliseconds, correction, *thumbnail = columns
    box = box and Box(*json.loads(box))
    candidates = [Candidate(char, confidence) for char, confidence in json.loads(candidates)]
    result = Result(source, page, row, column, box, candidates, "", milliseconds, correction)
    if error_code:
        result.error_code, result.message = _deserialize_error(error_code, message)
    if any(thumbnail):
        result.normalized_image = _deserialize_thumbnail(thumbnail[0])
    return result


def _serialize_error(result: Result) -> tuple[str, str]:
    """Return the columns error_code and message."""
    if not result.message:
        return "", ""
    code = result.error_code or ErrorCode.OTHER
    return code.value, "" if result.message == ERROR_MESSAGES.get(code) else result.message


def _deserialize_error(stored_code: str, stored_message: str) -> tuple[ErrorCode, str]:
    """A code that a later release added becomes OTHER, so adding a code needs no migration."""
    code = ErrorCode(stored_code) if stored_code in ErrorCode else ErrorCode.OTHER
    return code, stored_message or ERROR_MESSAGES.get(code, stored_code)


def _serialize_thumbnail(image: GrayImage) -> bytes:
    # 16 gray levels are enough for a thumbnail, and compress to a third of the size.
    return zlib.compress((image & 0xF0).tobytes(), 1)


def _deserialize_thumbnail(content: bytes) -> GrayImage:
    pixels = np.frombuffer(zlib.decompress(content), np.uint8)
    return pixels.reshape(isqrt(len(pixels)), -1)


def _infer_label(result: Result) -> str | None:
    """Return the ground truth of a whole image in a CHAR/ directory, or None."""
    directory = os.path.basename(os.path.dirname(result.source))  # noqa: PTH119, PTH120 - pathlib is slow
    if len(directory) != 1 or result.box is not None or result.message:
        return None
    # An ASCII name such as 1 or A usually numbers a group of scans, so it is a label only if it is also a candidate.
    is_label = not directory.isascii() or any(candidate.char == directory for candidate in result.candidates)
    return directory if is_label else None
