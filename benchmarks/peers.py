"""Runs RapidOCR as a subprocess, in its own virtual environment."""

import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path


def run_rapidocr(python: str, paths: Sequence[str]) -> list[tuple[str, float]]:
    """Return (text, latency in milliseconds) for each image. `python` is an interpreter that has rapidocr."""
    command = [python, str(Path(__file__).with_name("rapidocr_peer.py"))]
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    results = json.loads(subprocess.check_output(command, input="\n".join(paths).encode(), env=environment))
    return [(text, milliseconds) for text, milliseconds in results]
