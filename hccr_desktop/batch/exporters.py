"""Export of results as text, CSV, XLSX or JSONL, or as images in CHAR/ directories."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import count, groupby
from pathlib import Path, PurePath
from typing import BinaryIO, Literal

from PIL import Image

from ..errors import HccrError, ReadError
from ..storage.atomic import write_atomically
from .results import BatchOptions, Result
from .source_images import SourceImageLoader

ExportFormat = Literal["text", "csv", "xlsx", "jsonl"]
EXPORT_SUFFIXES: dict[ExportFormat, str] = {"text": ".txt", "csv": ".csv", "xlsx": ".xlsx", "jsonl": ".jsonl"}

_COLUMNS = ("source", "page", "row", "column", "status", "char", "confidence", "others", "corrected", "message")
_EMPTY_CELL = "\u3000"


def save_results(results: Iterable[Result], export_format: ExportFormat, options: BatchOptions, path: Path) -> None:
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        write_results(results, export_format, options, file)


def write_results(
    results: Iterable[Result], export_format: ExportFormat, options: BatchOptions, file: BinaryIO
) -> None:
    if export_format == "xlsx":
        _write_xlsx(results, file)
        return
    # Excel decodes a CSV as UTF-8 only if it starts with a byte order mark.
    encoding = "utf-8-sig" if export_format == "csv" and not file.isatty() else "utf-8"
    stream = io.TextIOWrapper(file, encoding, newline="", line_buffering=file.isatty())
    try:
        if export_format == "csv":
            writer = csv.writer(stream)
            writer.writerow(_COLUMNS)
            writer.writerows(map(_escape_formula, _serialize_table_row(result)) for result in results)
        else:
            lines = map(_serialize_json_line, results) if export_format == "jsonl" else _format_text(results, options)
            stream.writelines(line + "\n" for line in lines)
    finally:
        stream.detach()


def export_class_directories(
    results: Iterable[Result], loader: SourceImageLoader, output_directory: Path, on_error: Callable[[ReadError], None]
) -> None:
    """Copy each image file, or each cell or page as a PNG, to `output_directory`/CHAR/. Never overwrite a file."""
    for result in results:
        if not result.char:
            continue
        source = PurePath(result.source)
        coordinates = (("p", result.page), ("r", result.row), ("c", result.column))
        location = "".join(f"-{letter}{number}" for letter, number in coordinates if number)
        try:
            content = _encode_png(loader, result) if location else loader.get_input_file(result.source).read_bytes()
        except ReadError as error:
            on_error(error)
            continue
        class_directory = output_directory / _escape_file_name(result.char)
        class_directory.mkdir(parents=True, exist_ok=True)
        stem, suffix = _escape_file_name(source.stem) + location, ".png" if location else source.suffix
        paths = (class_directory / f"{stem}{f' ({number})' if number > 1 else ''}{suffix}" for number in count(1))
        with write_atomically(next(path for path in paths if not path.exists())) as temporary_path:
            temporary_path.write_bytes(content)


def _encode_png(loader: SourceImageLoader, result: Result) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(loader.load_character(result)).save(buffer, "PNG")
    return buffer.getvalue()


def _escape_file_name(name: str) -> str:
    """Replace with U+XXXX each character that is invalid in a file name, and a name such as ".." (path traversal)."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]|^[. ]+$', lambda match: f"U+{ord(match[0][0]):04X}", name)


def _format_text(results: Iterable[Result], options: BatchOptions) -> Iterable[str]:
    """Yield one string for each image or, in the "sheet" layout, for each page."""
    if options.layout == "character":
        yield from map(_format_character_line, results)
        return
    for page_index, (_, cells) in enumerate(groupby(results, lambda result: (result.source, result.page))):
        lines = groupby(cells, lambda result: result.row if options.order == "rows" else result.column)
        text = "\n".join("".join(cell.char or _EMPTY_CELL for cell in line).rstrip() for _, line in lines)
        yield ("\n" if page_index else "") + text.rstrip("\n")


def _format_character_line(result: Result) -> str:
    if not result.char:
        return f"{result.location}\t({result.status})"
    confidence = "" if result.confidence is None else f"{result.confidence:.2f}"
    return f"{result.location}\t{result.char}\t{confidence}\t{result.alternatives}".rstrip("\t")


def _serialize_json_line(result: Result) -> str:
    candidates = [
        {"char": candidate.char, "confidence": round(candidate.confidence, 6)} for candidate in result.candidates
    ]
    required = {"source": result.source, "status": result.status, "candidates": candidates}
    optional = {
        "message": result.message,
        "page": result.page,
        "row": result.row,
        "column": result.column,
        "box": result.box,
        "correction": result.correction,
    }
    return json.dumps(required | {key: value for key, value in optional.items() if value}, ensure_ascii=False)


def _serialize_table_row(result: Result) -> tuple[str | float | None, ...]:
    """Return a cell for each of _COLUMNS."""
    confidence = result.confidence and round(result.confidence, 4)
    corrected = "yes" if result.correction else ""
    location = (result.source, result.page, result.row, result.column)
    return (*location, result.status, result.char, confidence, result.alternatives, corrected, result.message)


def _escape_formula(cell: str | float | None) -> str | float | None:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula (CSV injection)."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r\n")) else cell


def _write_xlsx(results: Iterable[Result], file: BinaryIO) -> None:
    import xlsxwriter  # Deferred: slow to import.

    buffer = io.BytesIO()
    # With constant_memory, xlsxwriter buffers rows in a temporary file that it neither closes nor deletes on an error.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory, ExitStack() as stack:
        workbook = xlsxwriter.Workbook(buffer, {"constant_memory": True, "tmpdir": temporary_directory})
        sheet = workbook.add_worksheet()
        stack.enter_context(sheet.row_data_fh)
        sheet.set_column(0, 0, 40)
        sheet.set_column(6, 6, 12)
        sheet.set_column(7, 7, 28)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, _COLUMNS, workbook.add_format({"bold": True}))
        for row, result in enumerate(results, 1):
            if row >= sheet.xls_rowmax:
                raise HccrError(f"an XLSX sheet is limited to {sheet.xls_rowmax:,} rows; export CSV or JSONL instead")
            for column, cell in enumerate(_serialize_table_row(result)):
                if cell not in (None, ""):
                    (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, column, cell)
        try:
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error  # args[0] is the underlying OSError.
    file.write(buffer.getvalue())
