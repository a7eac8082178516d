"""A fast path for plain PNG and JPEG files. On a small image, `Image.open` costs more than the decoding itself.

It calls the same Pillow decoders, so the pixels are identical. Any file with metadata that could change them (EXIF,
transparency, a palette, animation), and any damaged file, is left to `Image.open`.
"""

import struct
import zlib

import numpy as np
from PIL import Image

from ..arrays import GrayImage

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
JPEG_SIGNATURE = b"\xff\xd8\xff"
_MAX_SIDE = 1024
_PNG_MODES = {b"\x08\x00\0\0\0": "L", b"\x08\x02\0\0\0": "RGB"}  # By bit depth, color type and methods; not interlaced.
_PLAIN_PNG_CHUNKS = frozenset({b"IDAT", b"IEND", b"pHYs", b"gAMA", b"sRGB", b"cHRM", b"bKGD", b"tIME"})
_JPEG_BASELINE_FRAME, _JPEG_START_OF_SCAN = 0xFFC0, 0xFFDA
_PLAIN_JPEG_MARKERS = frozenset({0xFFE0, 0xFFDB, 0xFFC4, 0xFFDD, 0xFFFE})  # APP0, DQT, DHT, DRI, COM


def try_fast_decode(content: bytes) -> GrayImage | None:
    """Return the grayscale pixels, or None if `content` needs the general decoder."""
    try:
        if content.startswith(PNG_SIGNATURE):
            image = _decode_png(content)
        else:
            image = _decode_jpeg(content) if content.startswith(JPEG_SIGNATURE) else None
    except struct.error, ValueError, OSError:
        return None
    return None if image is None else np.asarray(image if image.mode == "L" else image.convert("L"))


def read_png_size(content: bytes) -> tuple[int, int] | None:
    """Return the width and height in a PNG's header, or None for any other `content`."""
    if not content.startswith(PNG_SIGNATURE + b"\0\0\0\rIHDR"):
        return None
    return int.from_bytes(content[16:20]), int.from_bytes(content[20:24])


def _decode_png(content: bytes) -> Image.Image | None:
    size, mode = read_png_size(content), _PNG_MODES.get(content[24:29])
    if size is None or mode is None or not _is_small_size(size):
        return None
    offset, chunk_type, data_chunks = len(PNG_SIGNATURE), b"", []
    while chunk_type != b"IEND":
        length, chunk_type = struct.unpack_from(">I4s", content, offset)
        end = offset + 8 + length
        if offset > len(PNG_SIGNATURE) and chunk_type not in _PLAIN_PNG_CHUNKS:
            return None
        if struct.unpack_from(">I", content, end)[0] != zlib.crc32(content[offset + 4 : end]):
            return None
        if chunk_type == b"IDAT":
            data_chunks.append(content[offset + 8 : end])
        offset = end + 4
    return Image.frombytes(mode, size, b"".join(data_chunks), "zip", mode)


def _decode_jpeg(content: bytes) -> Image.Image | None:
    offset, size = 2, None
    while True:
        marker, length = struct.unpack_from(">HH", content, offset)
        if marker == _JPEG_START_OF_SCAN:
            break
        if marker == _JPEG_BASELINE_FRAME:
            bit_depth, height, width, channel_count = struct.unpack_from(">BHHB", content, offset + 4)
            if size is not None or bit_depth != 8 or channel_count not in (1, 3):
                return None
            size = width, height
        elif marker not in _PLAIN_JPEG_MARKERS:
            return None
        offset += 2 + length
    if size is None or not _is_small_size(size):
        return None
    return Image.frombytes("L", size, content, "jpeg", "L", "")  # The decoder arguments of Image.draft("L").


def _is_small_size(size: tuple[int, int]) -> bool:
    return min(size) > 0 and max(size) <= _MAX_SIDE
