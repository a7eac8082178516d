"""The user's sample library: the samples that they saved, the data paths that they added, and their edits to both."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import HccrError
from ..inputs.images import wrap_decode_errors
from ..storage.atomic import write_atomically
from ..storage.database import wrap_sqlite_errors
from ..storage.paths import get_data_directory
from .sample_edits import SampleEdit, SampleKey
from .sample_format import (
    SAMPLE_STORE_FORMAT,
    SerializedInk,
    deserialize_edit,
    deserialize_ink,
    serialize_edit,
    serialize_ink,
    serialize_sample,
)
from .samples import Handwriting, Sample, Trajectory

STORE_SUFFIX = ".sqlite"
STORE_SOURCE = ""  # The source in a stored sample's key. A path would become invalid when the store moves.

_UPSERT = "INSERT INTO samples (label, writer, kind, content, digest) VALUES (?, ?, ?, ?, ?) ON CONFLICT (digest)"


def get_store_path() -> Path:
    return get_data_directory() / f"samples{STORE_SUFFIX}"


def add_samples(labeled_ink: Iterable[tuple[str, Handwriting]], writer: str = "") -> int:
    """Return the number of samples passed. Adding identical ink again updates its label and clears its edit."""
    rows = [serialize_sample(label, writer, serialize_ink(handwriting)) for label, handwriting in labeled_ink]
    statement = f"{_UPSERT} DO UPDATE SET label = excluded.label RETURNING id"
    with _open_transaction(get_store_path(), create=True) as database:
        for row in rows:
            (sample_id,) = database.execute(statement, row).fetchone()
            database.execute("DELETE FROM decisions WHERE source = ? AND record = ?", (STORE_SOURCE, sample_id))
    return len(rows)


def read_stored_samples(path: Path, apply_edits: bool = True) -> Iterator[Sample]:
    """With `apply_edits`, omit dropped samples, and relabel and crop the others."""
    return (sample for sample, _ in _iter_samples(path, apply_edits))


def export_samples(output_path: Path) -> None:
    """Write a store of the saved samples with their edits applied, and without the added data paths."""
    if output_path.exists() and output_path.samefile(get_store_path()):
        raise HccrError(f"{output_path}: this is the library itself, and is never overwritten")
    with write_atomically(output_path) as temporary_path:
        _copy_samples(get_store_path(), temporary_path)


def import_samples(input_path: Path) -> int:
    """Return the number of samples that were not already in the store."""
    return _copy_samples(input_path, get_store_path())


def get_revision() -> object:
    """Return a value that changes whenever `add_samples`, `import_samples` or the list of sources changes the store."""
    with _open_transaction(get_store_path(), create=True) as database:
        return database.execute("SELECT group_concat(id || label) FROM samples").fetchone(), list_sources()


def list_sources() -> list[str]:
    with _open_transaction(get_store_path(), create=True) as database:
        return [path for (path,) in database.execute("SELECT path FROM sources ORDER BY rowid")]


def add_source(path: str) -> None:
    with _open_transaction(get_store_path(), create=True) as database:
        database.execute("INSERT OR IGNORE INTO sources (path) VALUES (?)", [str(Path(path).absolute())])


def remove_source(path: str) -> None:
    """The edits to its samples are retained, and apply again if `path` is added again."""
    with _open_transaction(get_store_path(), create=True) as database:
        database.execute("DELETE FROM sources WHERE path = ?", [path])


def load_edits(path: Path) -> dict[SampleKey, SampleEdit]:
    with _open_transaction(path) as database:
        rows = database.execute("SELECT source, record, dropped, label, box FROM decisions").fetchall()
        return {(source, record): deserialize_edit(*columns) for source, record, *columns in rows}


def save_edits(edits: Mapping[SampleKey, SampleEdit]) -> None:
    """An empty SampleEdit deletes the sample's stored edit."""
    rows = [(*key, *serialize_edit(edit)) for key, edit in edits.items()]
    statement = "INSERT OR REPLACE INTO decisions (source, record, dropped, label, box) VALUES (?, ?, ?, ?, ?)"
    with _open_transaction(get_store_path(), create=True) as database:
        database.executemany(statement, rows)
        database.execute("DELETE FROM decisions WHERE NOT dropped AND label = '' AND box = ''")


@contextmanager
def _open_transaction(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    with wrap_sqlite_errors(path), closing(SAMPLE_STORE_FORMAT.open_database(path, create)) as database, database:
        yield database


def _iter_samples(path: Path, apply_edits: bool) -> Iterator[tuple[Sample, SerializedInk]]:
    """Yield each sample with its serialized ink. Only cropped ink is serialized again, so other digests stay equal."""
    with wrap_decode_errors(str(path)):
        edits = load_edits(path) if apply_edits else {}
        with _open_transaction(path) as database:
            rows = database.execute("SELECT id, label, writer, kind, content FROM samples ORDER BY id").fetchall()
        for sample_id, label, writer, kind, content in rows:
            edit = edits.get((STORE_SOURCE, sample_id), SampleEdit())
            if not edit.dropped:
                ink = SerializedInk(kind, content)
                sample = edit.apply_to(Sample(label, writer, deserialize_ink(ink), str(path), sample_id))
                yield sample, ink if edit.box is None else serialize_ink(_to_handwriting(sample))


def _copy_samples(input_path: Path, output_path: Path) -> int:
    samples = _iter_samples(input_path, apply_edits=True)
    rows = [serialize_sample(sample.label, sample.writer, ink) for sample, ink in samples]
    with _open_transaction(output_path, create=True) as database:
        return max(database.executemany(f"{_UPSERT} DO NOTHING", rows).rowcount, 0)


def _to_handwriting(sample: Sample) -> Handwriting:
    if isinstance(sample.ink, Trajectory):
        return [stroke.tolist() for stroke in sample.ink.split_strokes() if len(stroke)]
    return sample.load_image()
