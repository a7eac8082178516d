"""The SQLite format of a sample store: its schema, its migrations and its serializers."""

import hashlib
import io
import json
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..arrays import GrayImage
from ..imaging.geometry import Box
from ..inputs.images import open_image, to_grayscale
from ..storage.database import DatabaseFormat
from .sample_edits import SampleEdit
from .samples import Handwriting, Trajectory

_MAX_IMAGE_SIDE = 1024

# `kept_at` is the creation time, and `decisions` holds the SampleEdits.
_SCHEMA = """
CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    writer TEXT NOT NULL,
    kept_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    kind TEXT NOT NULL CHECK (kind IN ('strokes', 'png')),
    content BLOB NOT NULL,
    digest BLOB NOT NULL UNIQUE
);
CREATE TABLE sources (path TEXT PRIMARY KEY);
CREATE TABLE decisions (
    source TEXT, record INTEGER, dropped INTEGER NOT NULL, label TEXT NOT NULL, box TEXT NOT NULL,
    PRIMARY KEY (source, record)
)"""

SAMPLE_STORE_FORMAT = DatabaseFormat("sample library", _SCHEMA, migrations=[])


class SerializedInk(NamedTuple):
    kind: str  # "strokes" for JSON, or "png".
    content: bytes


def serialize_sample(label: str, writer: str, ink: SerializedInk) -> tuple[str, str, str, bytes, bytes]:
    """Return the columns label, writer, kind, content and digest of the table `samples`."""
    return label, writer, ink.kind, ink.content, hashlib.sha256(ink.content).digest()


def serialize_ink(handwriting: Handwriting) -> SerializedInk:
    if not isinstance(handwriting, np.ndarray):
        strokes = [[(round(x, 2), round(y, 2)) for x, y in stroke] for stroke in handwriting]
        return SerializedInk("strokes", json.dumps(strokes).encode())
    buffer = io.BytesIO()
    image = Image.fromarray(handwriting)
    image.thumbnail((_MAX_IMAGE_SIDE, _MAX_IMAGE_SIDE))
    image.save(buffer, "PNG")
    return SerializedInk("png", buffer.getvalue())


def deserialize_ink(ink: SerializedInk) -> Trajectory | GrayImage:
    """Call this inside `wrap_decode_errors`."""
    if ink.kind == "strokes":
        return Trajectory.from_strokes(json.loads(ink.content))
    return to_grayscale(open_image(io.BytesIO(ink.content)))


def serialize_edit(edit: SampleEdit) -> tuple[int, str, str]:
    """Return the columns dropped, label and box of the table `decisions`."""
    return int(edit.dropped), edit.label, " ".join(map(str, edit.box or ()))


def deserialize_edit(dropped: int, label: str, box: str) -> SampleEdit:
    return SampleEdit(bool(dropped), label, Box(*map(int, box.split())) if box else None)
