"""The class priors that export stores in a model file."""

from collections.abc import Sequence

import numpy as np

from hccr_desktop.runs.schema import Export
from hccr_desktop.text.charsets import ASCII_SYMBOLS, CJK_PUNCTUATION, DIGITS, LETTERS, load_charset
from hccr_desktop.text.lexicon import get_log_frequency

# Among all characters, the logarithm of how much less likely traditional text is than simplified text.
_TRADITIONAL_LOG_ODDS = -2.0
# `export.rare_penalty` starts below the first log frequency, and is complete at the second.
_RARE_LOG_FREQUENCIES = -1.5, -4.5


def compute_priors(labels: Sequence[str], settings: Export) -> dict[str, list[float]]:
    """Return the log prior of each label, for "all" and for each character set that changes it."""
    simplified = np.array([get_log_frequency(label, "simplified") for label in labels])
    traditional = np.array([get_log_frequency(label, "traditional") for label in labels])
    is_level1 = np.isin(labels, list(load_charset("level1") | set(DIGITS + CJK_PUNCTUATION)))
    letter_penalties = settings.letter_penalty * np.isin(labels, list(LETTERS + ASCII_SYMBOLS))

    def compute_prior(log_frequencies: np.ndarray, is_common: np.ndarray | bool) -> list[float]:
        rarity = np.interp(log_frequencies, _RARE_LOG_FREQUENCIES[::-1], (1, 0)) * np.logical_not(is_common)
        prior = settings.prior * log_frequencies - settings.rare_penalty * rarity - letter_penalties
        return [round(value, 2) for value in prior.tolist()]

    return {
        "all": compute_prior(np.maximum(simplified, np.minimum(traditional, 0) + _TRADITIONAL_LOG_ODDS), is_level1),
        "traditional": compute_prior(traditional, False),
        "latin": [0.0] * len(labels),
    }
