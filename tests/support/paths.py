"""The locations of the tests' data files."""

from pathlib import Path

FIXTURE_DIRECTORY = Path(__file__).parent.parent / "fixtures"
STORED_DIRECTORY = Path(__file__).parent.parent / "stored"
