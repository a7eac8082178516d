import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from hccr_desktop.errors import ErrorCode
from hccr_desktop.imaging.preprocessor import Preprocessor
from hccr_desktop.recognition import worker_pool
from hccr_desktop.recognition.preparation import EncodedImage, prepare_images
from tests.support.synthetic_samples import encode_image

PREPROCESSOR = Preprocessor(48)
IMAGES = [EncodedImage("good.png", encode_image("永")), EncodedImage("bad.png", b"not an image")]
# No __main__ guard: a worker that imported this script would print its first line again.
USER_SCRIPT = """
import sys
print("script started", file=open(sys.argv[1], "a"), flush=True)
from hccr_desktop.imaging.preprocessor import Preprocessor
from hccr_desktop.recognition.worker_pool import WorkerPool
pool = WorkerPool(Preprocessor(48), 3)
pool._start_worker()
pool._idle_processes.get(timeout=120).stdin.close()
sys.exit(pool._workers[0][0].wait(timeout=120))
"""


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(worker_pool, "_IMAGES_BEFORE_STARTUP", len(IMAGES))
    with closing(worker_pool.WorkerPool(PREPROCESSOR, threads=3)) as pool:
        yield pool


def start_worker(pool):
    pool.prepare_images(IMAGES * 2)
    ((process, startup_thread),) = pool._workers
    startup_thread.join()
    return process


def assert_prepared_correctly(prepared):
    image, error = prepared
    np.testing.assert_array_equal(image, prepare_images(PREPROCESSOR, IMAGES)[0])
    assert (error.source, error.code) == ("bad.png", ErrorCode.NOT_AN_IMAGE)


def test_small_batch_starts_no_worker(pool):
    assert_prepared_correctly(pool.prepare_images(IMAGES))
    assert pool._workers == []


def test_worker_returns_same_images_and_errors_until_closed(pool, monkeypatch):
    process = start_worker(pool)
    monkeypatch.setattr(worker_pool, "prepare_images", lambda *_: pytest.fail("the worker was not used"))
    for _ in range(2):
        assert_prepared_correctly(pool.prepare_images(IMAGES))
    pool.close()
    assert process.returncode is not None


def test_caller_prepares_images_after_worker_dies(pool):
    process = start_worker(pool)
    process.kill()
    process.wait()
    assert_prepared_correctly(pool.prepare_images(IMAGES))


def test_worker_skips_user_script_and_exits_when_stdin_closes(tmp_path):
    (tmp_path / "script.py").write_text(USER_SCRIPT)
    subprocess.run([sys.executable, tmp_path / "script.py", tmp_path / "log.txt"], check=True)
    assert (tmp_path / "log.txt").read_text() == "script started\n"


def test_embedding_program_is_not_started_as_worker(monkeypatch):
    monkeypatch.setattr(sys, "executable", "photo-editor")
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a process was started"))
    monkeypatch.setattr(worker_pool, "_IMAGES_BEFORE_STARTUP", 0)
    assert_prepared_correctly(worker_pool.WorkerPool(PREPROCESSOR, threads=3).prepare_images(IMAGES))
