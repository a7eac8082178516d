"""The character sets that recognition and training can be limited to. Each is a file in resources/charsets."""

import string
from collections.abc import Iterable
from functools import cache

from ..errors import HccrError
from ..resources import RESOURCE_DIRECTORY

CHARSETS = ("level1", "gb2312", "simplified", "traditional", "latin", "all")
DIGITS = string.digits
LETTERS = string.ascii_letters
CJK_PUNCTUATION = "，。、；：？！“”‘’（）《》「」…"
ASCII_SYMBOLS = "%/-.+=@#&~"
SYMBOLS = DIGITS + LETTERS + CJK_PUNCTUATION + ASCII_SYMBOLS


def filter_labels(labels: Iterable[str], charset: str) -> list[str]:
    """Return the `labels` that are in `charset`, in order."""
    if charset not in CHARSETS:
        raise HccrError(f"unknown character set {charset!r}; choose from {', '.join(CHARSETS)}")
    if charset == "all":
        return list(labels)
    members = load_charset(charset)
    return [label for label in labels if label in members]


@cache
def load_charset(charset: str) -> frozenset[str]:
    """Return the members of a set other than "all". Recipes also have "shipped", base's classes, and "extended"."""
    if charset == "shipped":
        return load_charset("gb2312") | frozenset(DIGITS + "，。、；：？！“”（）《》")
    if charset == "extended":
        return load_charset("simplified") | load_charset("traditional")
    return frozenset((RESOURCE_DIRECTORY / "charsets" / f"{charset}.txt").read_text(encoding="utf-8")) - {"\n"}
