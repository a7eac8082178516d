"""Recognition results and their confidence thresholds."""

from dataclasses import dataclass

# A result with a lower confidence is flagged for review.
REVIEW_THRESHOLD = 0.9
# With a lower confidence, the input is likely to be none of the model's classes.
REJECT_THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class Candidate:
    char: str
    confidence: float
