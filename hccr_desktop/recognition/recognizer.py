"""The public recognition API."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from ..arrays import Float32Array, GrayImage
from ..errors import HccrError, ReadError
from ..imaging.geometry import CellPosition
from ..imaging.stroke_rendering import Strokes, draw_strokes
from ..inputs.images import ImageSource, load_gray_image, read_or_decode_image
from ..inputs.input_file import make_input_file
from ..models.registry import find_model
from ..models.session import OnnxModel
from ..parallel import get_cpu_count, iter_chunks, map_ordered
from ..text import charsets
from .geometry_prior import GeometryPrior
from .preparation import EncodedImage, PreparedImage
from .ranking import rank_candidates
from .results import Candidate
from .tta import predict_with_tta
from .worker_pool import WorkerPool

type StreamInput[Tag] = tuple[Tag, EncodedImage | PreparedImage, CellPosition | None]

_BATCH_SIZE = 32
# A file takes one more slot of its batch for each multiple of this size, which spreads photos over the threads.
_BYTES_PER_BATCH_SLOT = 2**14


class StreamOutput[Tag](NamedTuple):
    tag: Tag
    prepared: PreparedImage
    candidates: list[Candidate]
    seconds: float  # The mean over its batch.


class Recognizer:
    """Recognizes single handwritten characters. Thread-safe.

    `model` is a model's name or path; by default, the active model.
    `threads` is the number of batches that run concurrently on many images; by default, the number of cores.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, charset: str = "all", threads: int | None = None
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, got {threads}")
        self.path = find_model(model)
        self.network = OnnxModel(self.path)
        self.preprocessor = self.network.manifest.preprocessor
        self.charset = charset
        self.threads = threads or get_cpu_count()
        model_labels = self.network.manifest.labels
        self.labels = charsets.filter_labels(model_labels, charset)
        if not self.labels:
            raise HccrError(f"{self.path}: the model has no label in the character set {charset!r}")
        self._columns = None if self.labels == model_labels else np.flatnonzero(np.isin(model_labels, self.labels))
        priors = self.network.manifest.priors
        replaces_prior = charset != "all" and charset in priors
        self._prior_offset = np.subtract(priors[charset], priors["all"], dtype=np.float32) if replaces_prior else None

    def recognize(self, image: ImageSource, top: int = 10) -> list[Candidate]:
        """Return the `top` candidates, best first, or none for a blank image. Raise ReadError if it is unreadable."""
        return self.classify([self.prepare(image)], top)[0]

    def recognize_strokes(self, strokes: Strokes, top: int = 10) -> list[Candidate]:
        """Each stroke is a sequence of (x, y) points, at any scale, with y pointing down."""
        return self.recognize(draw_strokes(strokes), top)

    def recognize_many(self, images: Iterable[ImageSource], top: int = 10) -> list[list[Candidate]]:
        """Return the candidates of each image, in order. Raise ReadError for the first unreadable one."""
        if isinstance(images, str):
            raise TypeError("recognize_many takes a list of images; for a single one, call recognize")
        inputs = ((None, self._load_input(image, f"images[{index}]"), None) for index, image in enumerate(images))
        candidate_lists = []
        for output in self.recognize_stream(inputs, top):
            if isinstance(output.prepared, ReadError):
                raise output.prepared
            candidate_lists.append(output.candidates)
        return candidate_lists

    def prepare(self, image: ImageSource, name: str = "image") -> GrayImage | None:
        """Return the network's input, or None for a blank image. Errors use `name` for an image without a path."""
        source = os.fspath(image) if isinstance(image, str | os.PathLike) else name
        return self.preprocessor.prepare_character(load_gray_image(image, name), source)

    def classify(
        self, prepared: Sequence[GrayImage | None], top: int = 10, cell_positions: Sequence[CellPosition | None] = ()
    ) -> list[list[Candidate]]:
        """Return the candidates of each output of `prepare`. `cell_positions` is empty or has an item for each."""
        if top < 1:
            raise ValueError(f"top must be at least 1, got {top}")
        indices = [index for index, image in enumerate(prepared) if image is not None]
        if not indices:
            return [[] for _ in prepared]
        logits = predict_with_tta(self._compute_logits, np.array([prepared[index] for index in indices]))
        logits /= self.network.manifest.temperature
        for row, index in enumerate(indices):
            if index < len(cell_positions) and (cell_position := cell_positions[index]):
                logits[row] += self._geometry_prior.compute_log_odds(cell_position)
        ranked = iter(rank_candidates(logits, self.labels, top))
        return [[] if image is None else next(ranked) for image in prepared]

    def recognize_stream[Tag](self, inputs: Iterable[StreamInput[Tag]], top: int = 10) -> Iterator[StreamOutput[Tag]]:
        """Yield an output for each input, in order and in bounded memory.

        `inputs` is iterated on the calling thread. Pool threads classify batches, after preparing any EncodedImage.
        """
        batches = iter_chunks(inputs, _BATCH_SIZE, max_seconds=0.1, get_weight=_count_batch_slots)
        with (
            closing(WorkerPool(self.preprocessor, self.threads)) as pool,
            closing(map_ordered(partial(self._recognize_batch, pool, top), batches, self.threads)) as output_batches,
        ):
            for outputs in output_batches:
                yield from outputs

    @cached_property
    def _geometry_prior(self) -> GeometryPrior:
        return GeometryPrior(self.labels)

    def _load_input(self, image: ImageSource, name: str) -> EncodedImage | PreparedImage:
        """Prepare an in-memory image at once, because the caller's iterator may reuse its buffer."""
        try:
            if not isinstance(image, str | os.PathLike):
                return self.prepare(image, name)
            source, loaded = os.fspath(image), read_or_decode_image(make_input_file(image))
            if isinstance(loaded, bytes):
                return EncodedImage(source, loaded)
            return self.preprocessor.prepare_character(loaded, source)
        except ReadError as error:
            return error

    def _recognize_batch[Tag](
        self, pool: WorkerPool, top: int, batch: list[StreamInput[Tag]]
    ) -> list[StreamOutput[Tag]]:
        start_time = time.perf_counter()
        tags, images, cell_positions = zip(*batch, strict=True)
        decoded = iter(pool.prepare_images([image for image in images if isinstance(image, EncodedImage)]))
        prepared = [next(decoded) if isinstance(image, EncodedImage) else image for image in images]
        readable = [None if isinstance(image, ReadError) else image for image in prepared]
        candidate_lists = self.classify(readable, top, cell_positions)
        seconds = (time.perf_counter() - start_time) / len(batch)
        return [
            StreamOutput(tag, image, candidates, seconds)
            for tag, image, candidates in zip(tags, prepared, candidate_lists, strict=True)
        ]

    def _compute_logits(self, images: GrayImage) -> Float32Array:
        """Return a column for each of `self.labels`, with the prior of `self.charset`."""
        logits = self.network.compute_logits(images)
        if self._prior_offset is not None:
            logits += self._prior_offset
        return logits if self._columns is None else logits.take(self._columns, axis=1)


def _count_batch_slots(stream_input: StreamInput[object]) -> int:
    _, image, _ = stream_input
    return 1 + len(image.content) // _BYTES_PER_BATCH_SLOT if isinstance(image, EncodedImage) else 1
