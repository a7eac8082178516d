"""Handwritten Chinese character recognition on the CPU."""

from .errors import HccrError, ReadError
from .recognition.recognizer import Recognizer
from .recognition.results import Candidate

__all__ = ["Candidate", "HccrError", "ReadError", "Recognizer"]
