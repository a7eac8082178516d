"""The request and the results of a batch."""

from dataclasses import dataclass, field
from typing import Literal

from ..arrays import GrayImage
from ..errors import ErrorCode
from ..imaging.geometry import Box, CellPosition
from ..layout.reading_order import ReadingOrder
from ..recognition.results import Candidate

Layout = Literal["character", "sheet"]


@dataclass(frozen=True)
class BatchOptions:
    layout: Layout = "character"
    order: ReadingOrder = "rows"
    top: int = 10


@dataclass(frozen=True)
class BatchRequest:
    paths: list[str]
    model: str
    charset: str
    options: BatchOptions


@dataclass(slots=True)
class Result:
    """One character, one blank image or cell, or one file or page that could not be read."""

    source: str
    page: int | None = None
    row: int | None = None
    column: int | None = None
    box: Box | None = None
    candidates: list[Candidate] = field(default_factory=list)
    message: str = ""  # The error message, or "" if there was no error.
    milliseconds: float = 0.0
    correction: str = ""  # The character that the user chose. It equals the first candidate if they confirmed that.
    normalized_image: GrayImage | None = None  # The network's input.
    cell_position: CellPosition | None = None
    error_code: ErrorCode | None = None

    @property
    def location(self) -> str:
        return self.source if self.page is None else f"{self.source}, page {self.page}"

    @property
    def status(self) -> Literal["ok", "blank", "error"]:
        return "ok" if self.char else "error" if self.message else "blank"

    @property
    def char(self) -> str:
        return self.correction or (self.candidates[0].char if self.candidates else "")

    @property
    def confidence(self) -> float | None:
        """The confidence of `char`, or None if it is not one of the candidates."""
        char = self.char
        return next((candidate.confidence for candidate in self.candidates if candidate.char == char), None)

    @property
    def alternatives(self) -> str:
        """The candidates other than `char`, separated by spaces."""
        char = self.char
        return " ".join(candidate.char for candidate in self.candidates if candidate.char != char)
