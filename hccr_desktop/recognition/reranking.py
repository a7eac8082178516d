"""Candidate reranking with the character bigram model."""

from collections.abc import Sequence

from ..text.lexicon import get_bigram_lifts
from .results import Candidate

# The largest factor on a candidate's odds, so that context reorders only candidates of similar confidence.
_MAX_BOOST = 6.0


def rerank_with_bigram(candidates: Sequence[Candidate], previous: str) -> list[Candidate]:
    """Return `candidates` sorted by their score after the character `previous`. Confidences are unchanged."""
    lifts = get_bigram_lifts(previous)
    return sorted(
        candidates,
        key=lambda candidate: -candidate.confidence * min((1 + lifts.get(candidate.char, 0)) ** 0.5, _MAX_BOOST),
    )
