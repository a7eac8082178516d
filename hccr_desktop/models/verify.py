"""Checks that a model file loads and runs: python -m hccr_desktop.models.verify FILE.

A malformed network can crash onnxruntime itself, so a new file is first run in this separate process.
"""

import sys
from pathlib import Path

from ..errors import ReadError
from .session import OnnxModel

if __name__ == "__main__":
    try:
        OnnxModel(Path(sys.argv[1]))
    except ReadError as error:
        sys.stdout.buffer.write(error.cause.encode(errors="replace"))
        sys.exit(1)
