"""Card backgrounds, and conversion between arrays and QImage."""

import numpy as np
from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from ...arrays import GrayImage
from .. import theme


def draw_card(painter: QPainter, rect: QRect) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(theme.get_colors().border))
    painter.setBrush(QColor(theme.get_colors().card))
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)


def to_qimage(pixels: GrayImage) -> QImage:
    pixels = np.ascontiguousarray(pixels)
    pixel_format = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], pixel_format).copy()


def from_qimage(image: QImage) -> GrayImage:
    """Return an RGBA array of shape (height, width, 4)."""
    rgba = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(rgba.constBits(), np.uint8).reshape(rgba.height(), rgba.width(), 4).copy()
