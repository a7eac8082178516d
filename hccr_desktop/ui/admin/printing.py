"""Collection forms as a PDF. Rendered with Qt, whose font fallback covers characters outside the bundled font."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QPageSize, QPainter, QPdfWriter, QPen

from ...datasets.collection_form import CELL_SQUARES, Square, render_markers
from ...storage.atomic import write_atomically
from .. import theme
from ..widgets.painting import to_qimage

_DOTS_PER_MM = 10


def write_collection_forms(prompts: str, title: str, instructions: str, path: Path) -> None:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setPageMargins(QMarginsF())
    pdf.setResolution(round(25.4 * _DOTS_PER_MM))
    with QPainter(pdf) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for start in range(0, len(prompts), len(CELL_SQUARES)):
            if start:
                pdf.newPage()
            _draw_page(painter, prompts[start : start + len(CELL_SQUARES)], title, instructions)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(buffer.data().data())


def _draw_page(painter: QPainter, prompts: str, title: str, instructions: str) -> None:
    for square, pattern in render_markers(prompts):
        # Upscaled by repetition, because PDF viewers blur a small image by interpolating it.
        painter.drawImage(_to_page_rect(square), to_qimage(pattern.repeat(12, axis=0).repeat(12, axis=1)))
    painter.setPen(Qt.GlobalColor.black)
    for text, top, pixel_size in ((title, 115, 64), (instructions, 280, 36)):
        painter.setFont(theme.get_font(pixel_size))
        painter.drawText(QRectF(320, top, 980, 250), Qt.TextFlag.TextWordWrap, text)
    painter.setFont(theme.get_font(44))
    for prompt, cell in zip(prompts, map(_to_page_rect, CELL_SQUARES), strict=False):
        painter.setPen(Qt.GlobalColor.black)
        painter.drawText(QRectF(cell.left(), cell.top() - 68, cell.width(), 60), Qt.AlignmentFlag.AlignCenter, prompt)
        painter.setPen(QPen(QColor("#909090"), 2.5))
        painter.drawRect(cell)


def _to_page_rect(square: Square) -> QRectF:
    left, top, side = (length * _DOTS_PER_MM for length in square)
    return QRectF(left, top, side, side)
