"""The caption for a low-confidence result, which names what the recognizer cannot output."""

from functools import cache

from PySide6.QtCore import QCoreApplication

from ...recognition.recognizer import Recognizer
from ...text.charsets import LETTERS, load_charset


def get_rejection_hint(recognizer: Recognizer) -> str:
    labels = recognizer.network.manifest.labels
    if len(recognizer.labels) < len(labels):
        return QCoreApplication.translate("RejectionHint", "Not sure. It may be outside the chosen character set.")
    lacks_traditional = _get_traditional_only_characters().isdisjoint(labels)
    lacks_letters = set(LETTERS).isdisjoint(labels)
    if lacks_traditional and lacks_letters:
        return QCoreApplication.translate(
            "RejectionHint", "Not sure. Traditional characters and Latin letters are outside the model."
        )
    if lacks_traditional:
        return QCoreApplication.translate("RejectionHint", "Not sure. Traditional characters are outside the model.")
    if lacks_letters:
        return QCoreApplication.translate("RejectionHint", "Not sure. Latin letters are outside the model.")
    return QCoreApplication.translate("RejectionHint", "Not sure. Pick a character, or write it again.")


@cache
def _get_traditional_only_characters() -> frozenset[str]:
    return load_charset("traditional") - load_charset("simplified")
