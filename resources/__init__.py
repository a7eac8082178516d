"""Models and other files that ship with the app."""

from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).parent
