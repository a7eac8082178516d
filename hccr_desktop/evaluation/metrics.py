"""Top-k accuracy. The command line, the window and the trainer all compute it with `count_top_k_hits`."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Float32Array, GrayImage, Int64Array
from ..datasets.samples import Sample
from ..errors import ReadError
from ..recognition.recognizer import Recognizer
from ..text.charsets import load_charset

_K_VALUES = (1, 5, 10)
_MIN_WRITER_SAMPLES = 200
_MAX_CONFUSIONS = 10
_NO_PREDICTION = -1


@dataclass(frozen=True)
class EvaluationResult:
    sample_count: int
    skipped_count: int  # Samples whose label is outside the character set.
    top1: float
    top5: float
    top10: float
    top1_by_writer: dict[str, float]  # Only writers with at least _MIN_WRITER_SAMPLES samples.
    confusions: list[tuple[str, str, int]]  # (label, prediction, count), most frequent first.

    @property
    def top1_including_skipped(self) -> float:
        """Top-1 accuracy with skipped samples as errors, which is comparable between models with different labels."""
        return compute_accuracy(round(self.top1 * self.sample_count), self.sample_count + self.skipped_count)


def find_top_k_classes(logits: Float32Array, k: int) -> Int64Array:
    """Return the column indices of each row's `k` largest logits, largest first. `k` is clipped to the class count."""
    k = min(k, logits.shape[1])
    columns = logits.argpartition(-k, axis=1)[:, -k:]
    return np.take_along_axis(columns, (-np.take_along_axis(logits, columns, axis=1)).argsort(axis=1), axis=1)


def count_top_k_hits(predictions: Int64Array, targets: Int64Array, k_values: Sequence[int]) -> Int64Array:
    """Return, for each k, the number of rows of `predictions` (best first) with their target in the first k columns.

    The counts of several batches or processes can be summed before `compute_accuracy`.
    """
    is_hit = predictions == targets[:, None]
    return np.array([is_hit[:, :k].any(axis=1).sum() for k in k_values], np.int64)


def compute_accuracy(hit_count: float, sample_count: int) -> float:
    """Return 0 if `sample_count` is 0."""
    return float(hit_count / sample_count) if sample_count else 0.0


def evaluate_recognizer(
    samples: Iterable[Sample], recognizer: Recognizer, on_error: Callable[[ReadError], None]
) -> EvaluationResult:
    """Skip labels outside `recognizer.charset`. A blank sample, or a label that only the model lacks, is an error."""
    charset = set(recognizer.labels) if recognizer.charset == "all" else load_charset(recognizer.charset)
    skipped_count = 0

    def iter_inputs() -> Iterator[tuple[tuple[str, str], GrayImage | None, None]]:
        nonlocal skipped_count
        for sample in samples:
            if sample.label not in charset:
                skipped_count += 1
                continue
            try:
                image = recognizer.preprocessor.normalize_image(sample.load_image())
            except ReadError as error:
                on_error(error)
            else:
                yield (sample.writer, sample.label), image, None

    # Each row holds code points: the label, then the predictions.
    rows_by_writer: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
    confusions: Counter[tuple[str, str]] = Counter()
    max_k = max(_K_VALUES)
    for (writer, label), _, candidates, _ in recognizer.recognize_stream(iter_inputs(), top=max_k):
        padding = [_NO_PREDICTION] * (max_k - len(candidates))
        rows_by_writer[writer].extend([ord(label), *(ord(candidate.char) for candidate in candidates), *padding])
        if candidates and candidates[0].char != label:
            confusions[label, candidates[0].char] += 1

    sample_count, hit_counts, top1_by_writer = 0, np.zeros(len(_K_VALUES), np.int64), {}
    for writer, code_points in rows_by_writer.items():
        rows = np.array(code_points, np.int64).reshape(-1, 1 + max_k)
        writer_hit_counts = count_top_k_hits(rows[:, 1:], rows[:, 0], _K_VALUES)
        sample_count += len(rows)
        hit_counts += writer_hit_counts
        if len(rows) >= _MIN_WRITER_SAMPLES:
            top1_by_writer[writer] = compute_accuracy(writer_hit_counts[0], len(rows))
    top1, top5, top10 = (compute_accuracy(hit_count, sample_count) for hit_count in hit_counts.tolist())
    frequent_confusions = [(*pair, count) for pair, count in confusions.most_common(_MAX_CONFUSIONS)]
    return EvaluationResult(sample_count, skipped_count, top1, top5, top10, top1_by_writer, frequent_confusions)


def serialize_evaluation(result: EvaluationResult) -> dict[str, object]:
    """Return the documented output of `hccr evaluate --json`."""
    return {
        "samples": result.sample_count,
        "skipped": result.skipped_count,
        "top1": result.top1,
        "top5": result.top5,
        "top10": result.top10,
        "writers": result.top1_by_writer,
        "confusions": [[label, prediction, count] for label, prediction, count in result.confusions],
    }
