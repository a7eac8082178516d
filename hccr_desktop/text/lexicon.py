"""Pinyin, character frequencies and bigram statistics."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

from ..resources import RESOURCE_DIRECTORY
from .charsets import DIGITS

type Script = Literal["simplified", "traditional"]
# Equal to the most frequent hanzi, so that a ring is 0 unless its position in a cell indicates 。.
_DIGIT_LOG_FREQUENCY = 4.5
# GB2312 lists these for dictionaries. They never occur in text, and 囗 has the same shape as 口.
_BARE_RADICALS = frozenset("丨丿丶亠冂冖冫凵刂勹匚卩厶囗夂宀屮巛廴廾彐彡彳忄扌攵氵灬丬犭疒礻纟艹虍衤讠辶钅阝饣亻")
_RADICAL_LOG_FREQUENCY = -35.0


def get_pinyin(char: str) -> str:
    """Return the most frequent reading, or "" for a character outside the shipped classes."""
    return str(_load_lexicon()["pinyin"].get(char, ""))


def predict_next_characters(char: str) -> list[str]:
    return list(_load_lexicon()["followers"].get(char, ()))


def list_characters_by_frequency() -> list[str]:
    """Return the shipped hanzi, by descending frequency in simplified text."""
    return list(_load_lexicon()["log_frequency"]["simplified"])


def get_log_frequency(char: str, script: Script = "simplified") -> float:
    """Return log(frequency of `char` in `script` / median frequency of level 1); 0 for a mark or an unknown `char`."""
    if char in _BARE_RADICALS:
        return _RADICAL_LOG_FREQUENCY
    return float(_load_lexicon()["log_frequency"][script].get(char, _DIGIT_LOG_FREQUENCY if char in DIGITS else 0))


def get_bigram_lifts(previous: str) -> Mapping[str, int]:
    """Return P(char | `previous`) / P(char) for the characters that most often follow `previous`."""
    lifts: Mapping[str, int] = _load_lexicon()["followers"].get(previous, {})
    return lifts


@cache
def _load_lexicon() -> Any:
    return json.loads((RESOURCE_DIRECTORY / "lexicon" / "lexicon.json").read_bytes())
