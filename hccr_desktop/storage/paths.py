"""Paths of bundled resources and of the user data directory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from ..resources import RESOURCE_DIRECTORY

FONT_PATH = RESOURCE_DIRECTORY / "fonts" / "NotoSansSC-subset.otf"
TEMPLATES_PATH = RESOURCE_DIRECTORY / "templates" / "medians.zip"


def get_data_directory() -> Path:
    """Return the directory of the user's settings, models, samples, batches and runs. It may not exist yet."""
    override = os.environ.get("HCCR_HOME")
    return Path(override).absolute() if override else platformdirs.user_data_path("hccr-desktop", appauthor=False)


@contextmanager
def lock_data_directory() -> Iterator[None]:
    """Create the data directory and hold its interprocess lock, for a read-modify-write of a file in it."""
    from filelock import FileLock  # Slow to import, and recognition does not need it.

    get_data_directory().mkdir(parents=True, exist_ok=True)
    with FileLock(get_data_directory() / ".lock", timeout=30):
        yield
