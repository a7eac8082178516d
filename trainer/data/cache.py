"""Named arrays, in memory or memory-mapped from the training cache in the app's data directory."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from hccr_desktop.storage.paths import get_data_directory

type Arrays = dict[str, NDArray[Any]]

# Part of every key. Increment it when the content stored under a key changes, as it does with `crop_foreground`.
_CACHE_VERSION = 1
_MAX_UNUSED_SECONDS = 14 * 24 * 3600
_INDEX_NAME = "index.json"


class MappedArrays(dict[str, NDArray[Any]]):
    """The read-only arrays of one cache entry. Pickling sends only `directory`, so spawned workers share the pages."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        for name, (dtype, shape) in json.loads((directory / _INDEX_NAME).read_bytes()).items():
            # An empty file cannot be mapped, and np.memmap's subclass makes every slice slower.
            mapped = np.memmap(directory / name, dtype, "r", shape=tuple(shape)) if shape[0] else np.empty(shape, dtype)
            self[name] = np.asarray(mapped)

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedArrays, (self._directory,)


def load_arrays(key: object, generate_chunks: Callable[[], Iterable[Arrays]], use_cache: bool) -> Arrays:
    """Return the chunks' arrays concatenated by name. With `use_cache`, they are generated once for `repr(key)`."""
    if not use_cache:
        chunks = list(generate_chunks())
        return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    cache_directory = get_data_directory() / "cache"
    cache_directory.mkdir(parents=True, exist_ok=True)
    directory = cache_directory / hashlib.sha256(ascii((_CACHE_VERSION, key)).encode()).hexdigest()[:24]
    # The other processes of a distributed run wait here for the first one's entry.
    with FileLock(cache_directory / ".lock"):
        try:
            arrays = MappedArrays(directory)
        except OSError, ValueError:  # The entry is absent, incomplete or truncated.
            _write_entry(directory, generate_chunks())
            arrays = MappedArrays(directory)
        (directory / _INDEX_NAME).touch()
        _delete_stale_entries(cache_directory)
    return arrays


def hash_arrays(arrays: Iterable[NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()


def _write_entry(directory: Path, chunks: Iterable[Arrays]) -> None:
    """Stream `chunks` to a file for each name. The index is written last, and marks the entry as complete."""
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    index: dict[str, tuple[str, list[int]]] = {}
    with ExitStack() as stack:
        files = {}
        for chunk in chunks:
            for name, array in chunk.items():
                if name not in index:
                    files[name] = stack.enter_context((directory / name).open("wb"))
                    index[name] = array.dtype.str, [0, *array.shape[1:]]
                files[name].write(array.tobytes())
                index[name][1][0] += len(array)
    (directory / _INDEX_NAME).write_text(json.dumps(index), encoding="utf-8")


def _delete_stale_entries(cache_directory: Path) -> None:
    for directory in filter(Path.is_dir, cache_directory.iterdir()):
        index_file = directory / _INDEX_NAME
        if not index_file.exists() or time.time() - index_file.stat().st_mtime > _MAX_UNUSED_SECONDS:
            shutil.rmtree(directory, ignore_errors=True)
