"""Importing this adds the repository's root to sys.path, so that a benchmark run as a script finds tests.support."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))
