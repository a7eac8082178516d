"""An input file, on disk or inside a zip archive."""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from ..errors import ErrorCause, ReadError

_LARGE_FILE_BYTES = 2**24


@dataclass(frozen=True, slots=True)
class InputFile:
    """A file on disk or in a zip. `source` is the path as given, joined with the path inside."""

    source: str
    disk_path: str  # The file itself, or its zip.
    _open: Callable[[], IO[bytes]]

    def read_bytes(self) -> bytes:
        return self.read_range(0, None)

    def open_stream(self) -> IO[bytes]:
        """Return a seekable stream. A large file is not buffered, so it can be rejected from its header alone."""
        with suppress(OSError):  # read_bytes reports the error.
            if self.source == self.disk_path and os.path.getsize(self.source) > _LARGE_FILE_BYTES:  # noqa: PTH202
                return Path(self.source).open("rb")
        return io.BytesIO(self.read_bytes())

    def read_range(self, start: int, end: int | None) -> bytes:
        try:
            with self._open() as file:
                if start:
                    file.seek(start)
                return file.read(-1 if end is None else end - start)
        except ReadError:
            raise
        except Exception as error:  # zipfile's codecs raise unrelated exception types.
            raise ReadError(self.source, error) from error


def get_suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()  # noqa: PTH122 - pathlib is slow over 100,000 names


def make_input_file(path: str | os.PathLike[str]) -> InputFile:
    source = os.fspath(path)
    return InputFile(source, source, partial(io.FileIO, source))


def make_failing_input(source: str, cause: ErrorCause) -> InputFile:
    return InputFile(source, source, partial(raise_read_error, source, cause))


def escape_surrogates(name: str) -> str:
    """Escape the surrogates in a file name that is not valid Unicode, so that it can be encoded as UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def raise_read_error(source: str, cause: ErrorCause) -> IO[bytes]:
    raise ReadError(source, cause)
