"""Reading a recipe's files into packs, and matching them with the entries of `data.sources`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from hccr_desktop.datasets import sample_store
from hccr_desktop.datasets.readers import list_data_files, read_file_samples
from hccr_desktop.datasets.sample_edits import apply_cleaning_list
from hccr_desktop.datasets.samples import Sample
from hccr_desktop.inputs.input_file import InputFile, get_suffix
from hccr_desktop.parallel import get_cpu_count
from hccr_desktop.runs.schema import Data, Source
from hccr_desktop.storage.paths import FONT_PATH, TEMPLATES_PATH

from ..synthesis.symbol_templates import generate_symbol_templates
from ..synthesis.templates import BUNDLED_DATA_TERMS, FONT_SUFFIXES, TEMPLATE_SUFFIX, read_templates
from .cache import Arrays, load_arrays
from .dataset import UNLISTED_SOURCE, SourcedPack
from .packing import pack_glyphs, pack_samples

CASIA_TERMS = (
    "Trained on handwriting databases of CASIA (Institute of Automation, Chinese Academy of Sciences), "
    "which are for academic research; commercial use needs CASIA's licence."
)
# Smaller inputs are packed in memory by one process, in about the time that starting workers would take.
MIN_CACHED_BYTES = 2**25
_MIN_CACHED_FILES = 5000
_MIN_CACHED_GLYPHS = 5000


@dataclass(frozen=True)
class DataFile:
    entry: InputFile
    source_index: int


def list_handwriting_files(paths: Sequence[str], sources: Sequence[Source]) -> list[DataFile]:
    """Return each file under `paths` once, without fonts and templates."""
    files = {
        entry.source: DataFile(entry, _match_source(entry.source, path, sources))
        for path in paths
        if get_suffix(path) not in {*FONT_SUFFIXES, TEMPLATE_SUFFIX}
        for entry in list_data_files(path)
    }
    return list(files.values())


def load_handwriting(files: Sequence[DataFile], cleaning_path: str = "") -> list[SourcedPack]:
    """Return a pack of the data files and a pack of the sample libraries, which are private and never cached."""
    return [
        _load_pack([file for file in files if _is_library(file.entry.source) == is_library], cleaning_path, is_library)
        for is_library in (False, True)
    ]


def load_templates(data: Data) -> SourcedPack:
    """Return the bundled templates, and those in `data.paths` for the characters that the bundled ones lack."""
    samples: list[Sample] = []
    if data.synthetic:
        samples += [
            *(sample for entry in list_data_files(TEMPLATES_PATH) for sample in read_file_samples(entry)),
            *generate_symbol_templates(),
        ]
    for path in _filter_paths(data, {TEMPLATE_SUFFIX}):
        covered = {sample.label for sample in samples}
        samples += [sample for sample in read_templates(path) if sample.label not in covered]
    file_indices = {sample.source: 0 for sample in samples}
    arrays = load_arrays(None, lambda: pack_samples(samples, file_indices, 1), use_cache=False)
    return SourcedPack(arrays, [UNLISTED_SOURCE], is_synthetic=True)


def load_glyphs(data: Data, labels: Sequence[str]) -> SourcedPack:
    fonts = [*_filter_paths(data, set(FONT_SUFFIXES)), *([FONT_PATH] if data.synthetic else [])]
    is_large = len(fonts) * len(labels) >= _MIN_CACHED_GLYPHS
    key = "glyphs", [_get_file_identity(str(font)) for font in fonts], labels
    arrays = load_arrays(key, lambda: pack_glyphs(fonts, labels, get_cpu_count() if is_large else 1), is_large)
    return SourcedPack(arrays, [UNLISTED_SOURCE] * len(fonts), is_synthetic=True)


def collect_terms(data: Data, files: Sequence[DataFile]) -> list[str]:
    """Return the terms of the data that is present. A .gnt or .pot file with no declared terms counts as CASIA's."""
    declared = {index: source.terms for index, source in enumerate(data.sources) if source.terms}
    terms = [data.terms]
    if any(get_suffix(file.entry.source) in (".gnt", ".pot") and file.source_index not in declared for file in files):
        terms.append(CASIA_TERMS)
    extra_paths = _filter_paths(data, {*FONT_SUFFIXES, TEMPLATE_SUFFIX})
    extras = {path: _match_source(str(path), str(path), data.sources) for path in extra_paths}
    present = {file.source_index for file in files} | set(extras.values())
    terms += [text for index, text in declared.items() if index in present]
    if data.synthetic:
        terms.append(BUNDLED_DATA_TERMS)
    if names := sorted(path.stem for path, index in extras.items() if index not in declared):
        terms.append(f"Trained on fonts or templates that have their own licences: {', '.join(names)}.")
    return list(filter(None, terms))


def _load_pack(files: Sequence[DataFile], cleaning_path: str, is_library: bool) -> SourcedPack:
    file_indices = {file.entry.source: index for index, file in enumerate(files)}
    identities = [_get_file_identity(path) for path in dict.fromkeys(file.entry.disk_path for file in files)]
    is_large = len(files) >= _MIN_CACHED_FILES or sum(size for _, size, _ in identities) >= MIN_CACHED_BYTES

    def generate_chunks() -> Iterator[Arrays]:
        samples = (sample for file in files for sample in read_file_samples(file.entry))
        if cleaning_path:
            cleaned = apply_cleaning_list(
                list(samples), Path(cleaning_path), lambda source: _is_library(source) == is_library
            )
            return pack_samples(cleaned, file_indices, get_cpu_count() if is_large else 1)
        return pack_samples(samples, file_indices, get_cpu_count() if is_large else 1)

    key = "handwriting", identities, cleaning_path and Path(cleaning_path).read_bytes()
    arrays = load_arrays(key, generate_chunks, is_large and not is_library)
    return SourcedPack(arrays, [file.source_index for file in files], is_synthetic=False)


def _match_source(file_path: str, data_path: str, sources: Sequence[Source]) -> int:
    """Return the first source with a pattern that matches a name in `file_path`, from `data_path`'s own name down."""
    names = PurePath(file_path.lower()).parts[len(PurePath(data_path).parts) - 1 :] if sources else ()
    for index, source in enumerate(sources):
        if any(fnmatchcase(name, pattern.lower()) for pattern in source.match for name in names):
            return index
    return UNLISTED_SOURCE


def _get_file_identity(path: str) -> tuple[str, int, int]:
    """Return the absolute path, the size and the modification time."""
    try:
        status = Path(path).stat()
    except OSError:  # Reading the file reports the cause.
        return path, 0, 0
    return str(Path(path).absolute()), status.st_size, status.st_mtime_ns


def _filter_paths(data: Data, suffixes: set[str]) -> list[Path]:
    return [Path(path) for path in data.paths if get_suffix(path) in suffixes]


def _is_library(path: str) -> bool:
    return get_suffix(path) == sample_store.STORE_SUFFIX
