"""Input file discovery in directories and zip archives."""

import os
import re
import zipfile
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from ..errors import ErrorCode, ReadError
from .input_file import InputFile, get_suffix, make_failing_input, make_input_file, raise_read_error

MAX_MEMBER_BYTES = 2**30
MAX_ZIP_BYTES = 200 * 2**30
_DIGIT_RUN = re.compile(r"([0-9]{1,18})")


def discover_files(path: str | os.PathLike[str], suffixes: Collection[str]) -> Iterator[InputFile]:
    """Yield `path` itself or, for a directory or zip, its files with one of `suffixes`, recursively in natural order.

    Never raises: a path that cannot be listed yields an InputFile that raises when read, so a batch continues.
    """
    source = os.fspath(path)
    try:
        if os.path.isdir(source):  # noqa: PTH112 - Path("") is the working directory
            yield from _walk_directory(source, Path(source).resolve(), suffixes, ())
        elif get_suffix(source) == ".zip":
            yield from _walk_zip(source, suffixes)
        else:
            yield make_input_file(source)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        yield make_failing_input(source, error)


def _walk_directory(
    directory: str, resolved_path: Path, suffixes: Collection[str], ancestors: tuple[Path, ...]
) -> Iterator[InputFile]:
    if resolved_path in ancestors:  # A symbolic link cycle.
        return
    try:
        children = sorted(os.scandir(directory), key=lambda child: _make_natural_sort_key(child.name))
    except OSError as error:
        yield make_failing_input(directory, error)
        return
    for child in children:
        if _is_hidden_file(child.name):
            continue
        if child.is_dir():
            is_link = child.is_symlink() or child.is_junction()  # Resolving costs a system call for each path part.
            resolved_child = Path(child.path).resolve() if is_link else resolved_path / child.name
            yield from _walk_directory(child.path, resolved_child, suffixes, (*ancestors, resolved_path))
        elif get_suffix(child.name) in suffixes:
            yield make_input_file(child.path)
        elif get_suffix(child.name) == ".zip":
            yield from discover_files(child.path, suffixes)


def _walk_zip(source: str, suffixes: Collection[str]) -> Iterator[InputFile]:
    # Left open for the InputFiles, which may be read later; it closes when the last of them is garbage-collected.
    archive = zipfile.ZipFile(source, metadata_encoding="gb18030")
    if sum(member.file_size for member in archive.infolist()) > MAX_ZIP_BYTES:
        raise ValueError(f"unpacks to more than the limit of {MAX_ZIP_BYTES >> 30} GiB")
    for member in sorted(archive.infolist(), key=lambda member: _make_natural_sort_key(member.filename)):
        name = f"{source}/{member.filename}"
        if member.is_dir() or any(map(_is_hidden_file, member.filename.split("/"))):
            continue
        if get_suffix(name) == ".zip":
            yield InputFile(name, source, partial(raise_read_error, name, ErrorCode.NESTED_ZIP))
        elif get_suffix(name) in suffixes:
            yield InputFile(name, source, partial(_open_member, archive, member, name))


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, source: str) -> IO[bytes]:
    if member.flag_bits & 1:
        raise ReadError(source, ErrorCode.ENCRYPTED_ZIP)
    if member.file_size > MAX_MEMBER_BYTES:
        raise ReadError(source, f"larger than the limit of {MAX_MEMBER_BYTES >> 30} GiB for a file in a zip")
    return archive.open(member)


def _is_hidden_file(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


def _make_natural_sort_key(name: str) -> list[str | int]:
    """Return a key that sorts 2.png before 10.png."""
    return [int(part) if index % 2 else part for index, part in enumerate(_DIGIT_RUN.split(name))]
