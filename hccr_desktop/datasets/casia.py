"""CASIA's .gnt (scans) and .pot (pen trajectories) formats. Each file has one writer."""

import struct
from collections.abc import Iterator
from functools import cache
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ReadError
from ..inputs.input_file import get_suffix
from .samples import Sample, Trajectory

_GNT_HEADER = struct.Struct("<I2sHH")
_POT_HEADER = struct.Struct("<H4sH")
_POT_STROKE_END = struct.pack("<2h", -1, 0)
_POT_RECORD_END = struct.pack("<2h", -1, -1)
_TO_FULL_WIDTH = str.maketrans(",;:?!()", "，；：？！（）")


def parse_gnt(content: bytes, source: str) -> Iterator[Sample]:
    writer = _get_writer_name(source)
    for record, (offset, (size, code, width, height)) in enumerate(_iter_headers(content, source, _GNT_HEADER), 1):
        label = _decode_label(code)
        if size != _GNT_HEADER.size + width * height or label is None:
            raise ReadError(source, f"damaged record at byte {offset}")
        pixels = np.frombuffer(content, np.uint8, width * height, offset + _GNT_HEADER.size)
        yield Sample(label, writer, pixels.reshape(height, width), source, record)


def parse_pot(content: bytes, source: str) -> Iterator[Sample]:
    writer = _get_writer_name(source)
    pairs = np.frombuffer(content, "<i2", len(content) // 4 * 2).reshape(-1, 2)
    for record, (offset, (size, code, stroke_count)) in enumerate(_iter_headers(content, source, _POT_HEADER), 1):
        label = _decode_label(code[::-1])
        terminator = _POT_STROKE_END + _POT_RECORD_END if stroke_count else _POT_RECORD_END
        if size % 4 or label is None or not content.endswith(terminator, offset + _POT_HEADER.size, offset + size):
            raise ReadError(source, f"damaged record at byte {offset}")
        points = pairs[(offset + _POT_HEADER.size) // 4 : (offset + size) // 4 - 1]
        yield Sample(label, writer, Trajectory(points), source, record)


PARSERS = {".gnt": parse_gnt, ".pot": parse_pot}


def find_record_offsets(content: bytes, source: str) -> NDArray[np.int64]:
    """Return each record's byte offset, then `len(content)`. `content` must already have parsed without an error."""
    header = _GNT_HEADER if get_suffix(source) == ".gnt" else _POT_HEADER
    return np.array([*(offset for offset, _ in _iter_headers(content, source, header)), len(content)], np.int64)


def encode_pot_record(label: str, trajectory: Trajectory) -> bytes:
    body = trajectory.points.astype("<i2").tobytes() + _POT_RECORD_END
    code, stroke_count = label.encode("gb18030")[::-1], len(trajectory.split_strokes())
    return _POT_HEADER.pack(_POT_HEADER.size + len(body), code, stroke_count) + body


def _iter_headers(content: bytes, source: str, header: struct.Struct) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Yield each record's offset and header fields. The first is the record's size: the caller must reject 0."""
    if not content:
        raise ReadError(source, "the file is empty")
    offset, end = 0, len(content)
    while offset < end:
        if offset + header.size > end or offset + (fields := header.unpack_from(content, offset))[0] > end:
            raise ReadError(source, f"truncated or damaged record at byte {offset}")
        yield offset, fields
        offset += fields[0]


@cache
def _decode_label(code: bytes) -> str | None:
    """Return None unless `code` is exactly one GB18030 character, padded with zero bytes."""
    label = code.replace(b"\0", b"").decode("gb18030", "replace")
    return label.translate(_TO_FULL_WIDTH) if len(label) == 1 and label != "\ufffd" else None


def _get_writer_name(source: str) -> str:
    """Return "1001" for both 1001-c.pot and 1001-f.gnt, which the same person wrote."""
    return PurePath(source).stem.removesuffix("-c").removesuffix("-f")
