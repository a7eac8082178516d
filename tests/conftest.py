import os
import subprocess
import sys
from pathlib import Path

# Set before numpy and torch load, and inherited by child processes. The tests' arrays are too small to gain from
# thread pools, whose busy-waiting makes them tens of times slower on a loaded machine.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

import pytest
from hypothesis import settings
from PIL import Image

from hccr_desktop import Recognizer
from tests.support.synthetic_samples import make_image

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data_directory(tmp_path_factory, monkeypatch):
    """Isolate every test from the user's own models and samples."""
    directory = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HCCR_HOME", str(directory))
    return directory


@pytest.fixture(scope="session")
def recognizer():
    from hccr_desktop.models.registry import BUNDLED_MODEL_DIRECTORY

    return Recognizer(BUNDLED_MODEL_DIRECTORY / "base.hccr")


@pytest.fixture
def scans(tmp_path):
    """A directory for each of three characters, with two images in each."""
    for char in "永和书":
        (tmp_path / "scans" / char).mkdir(parents=True)
        for seed in (1, 2):
            Image.fromarray(make_image(char, seed=seed)).save(tmp_path / "scans" / char / f"{seed}.png")
    return tmp_path / "scans"


@pytest.fixture
def hccr(tmp_path):
    def run_command(*arguments):
        command = [sys.executable, "-m", "hccr_desktop", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path)
        assert "Traceback" not in result.stderr
        return result

    return run_command


@pytest.fixture
def casia_file():
    """An unmodified .pot file. CASIA's license does not allow it in the repository."""
    path = Path(os.environ.get("HCCR_TEST_POT", "unset"))
    if not path.is_file():
        pytest.skip("set HCCR_TEST_POT to CASIA's 1001-c.pot")
    return path
