"""Every stored format survives a full disk, a process killed during a write, and concurrent processes.

A write beyond RLIMIT_FSIZE fails with EFBIG if SIGXFSZ is ignored, and terminates the process otherwise.
"""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from hccr_desktop import Recognizer
from hccr_desktop.batch.result_store import ResultStore, list_result_stores
from hccr_desktop.datasets import sample_store
from hccr_desktop.models import registry
from hccr_desktop.storage.database import DatabaseFormat
from hccr_desktop.storage.settings import load_settings
from hccr_desktop.trainer.checkpoint import Checkpoint
from tests.support.paths import STORED_DIRECTORY

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no RLIMIT_FSIZE")

SIZE_LIMITED_SCRIPT = """
import resource, signal, sys
from pathlib import Path
import numpy as np
from hccr_desktop.batch import exporters, result_store, results
from hccr_desktop.datasets import sample_store
from hccr_desktop.errors import HccrError
from hccr_desktop.models import registry
from hccr_desktop.storage import paths, settings
data_directory = paths.get_data_directory()
noise = np.random.default_rng(0).integers(256, size=(600, 600), dtype=np.uint8)
rows = [results.Result(f"{index}.png", correction="永", normalized_image=noise[:64, :64]) for index in range(4000)]
exec(sys.argv[1])
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[3]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))
try:
    exec(sys.argv[2])
except (HccrError, OSError):
    sys.exit(7)
"""
LOAD_CHECKPOINT = """
import torch
from hccr_desktop.trainer.checkpoint import Checkpoint
checkpoint = Checkpoint.load(path := next(data_directory.rglob("checkpoint.safetensors")))
checkpoint.groups["more"] = {"zeros": torch.zeros(99_999)}
"""
WRITE_OPERATIONS = {
    "settings": ("", "settings.update_settings(model='x' * 99_999)"),
    "samples": ("", "sample_store.add_samples([('水', noise)])"),
    "exported samples": (
        "sample_store.add_samples([('水', noise)]); sample_store.save_edits({})",
        "sample_store.export_samples(data_directory / 'export')",
    ),
    "csv": ("", "exporters.save_results(rows, 'csv', results.BatchOptions(), data_directory / 'export')"),
    "xlsx": ("", "exporters.save_results(rows, 'xlsx', results.BatchOptions(), data_directory / 'export')"),
    "batch": ("batch = result_store.ResultStore(*result_store.list_result_stores())", "batch.add_results(rows, 9, 9)"),
    "model": ("", "registry.add_model(registry.find_model('base'))"),
    "checkpoint": (LOAD_CHECKPOINT, "checkpoint.save(path)"),
}


def load_stored_state(data_directory):
    batch = ResultStore(*list_result_stores())
    checkpoint = Checkpoint.load(next(data_directory.rglob("checkpoint.safetensors")))
    state = (
        load_settings(),
        [sample.label for sample in sample_store.read_stored_samples(sample_store.get_store_path())][:2],
        list(batch.iter_results()),
        {name: len(Recognizer(name).labels) for name in registry.list_installed_models()},
        (checkpoint.progress, list(checkpoint.groups)),
        (data_directory / "export").read_bytes(),
    )
    batch.close()
    return state


@pytest.mark.parametrize(("handler", "expected_status"), [("SIG_IGN", 7), ("SIG_DFL", -getattr(signal, "SIGXFSZ", 0))])
@pytest.mark.parametrize("operation", WRITE_OPERATIONS)
def test_failed_or_killed_write_preserves_stored_state(data_directory, operation, handler, expected_status):
    shutil.copytree(STORED_DIRECTORY / "1", data_directory, dirs_exist_ok=True)
    (data_directory / "export").write_text("an earlier export")
    expected_state = load_stored_state(data_directory)
    process = subprocess.run(
        [sys.executable, "-B", "-c", SIZE_LIMITED_SCRIPT, *WRITE_OPERATIONS[operation], handler],
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stderr) == (expected_status, "")
    assert load_stored_state(data_directory) == expected_state


def run_concurrently(program, *arguments):
    """Run `program` in a process for each argument. A barrier starts them together, after their imports."""
    barrier = """
import sys
from hccr_desktop.models import registry
from hccr_desktop.storage import settings
print(flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [
        subprocess.Popen([sys.executable, "-c", barrier + program, argument], **pipes) for argument in arguments
    ]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * len(processes)


def test_concurrent_settings_updates_are_not_lost():
    program = """
for index in range(60):
    settings.update_settings(**{sys.argv[1]: str(index)})
    assert getattr(settings.load_settings(), sys.argv[1]) == str(index)
"""
    run_concurrently(program, "theme", "language")
    assert (load_settings().theme, load_settings().language) == ("59", "59")


def test_concurrently_added_models_get_distinct_names():
    model_path = str(STORED_DIRECTORY / "1" / "models" / "small.hccr")
    program = """
registry._verify_in_subprocess = bool  # A no-op stub.
for _ in range(25):
    registry.add_model(registry.find_model(sys.argv[1]))
"""
    run_concurrently(program, model_path, model_path)
    assert sum(name.startswith("small") for name in registry.list_installed_models()) == 50


def test_concurrent_processes_can_create_same_database(tmp_path):
    program = """
import pathlib, time
from hccr_desktop.storage.database import DatabaseFormat
for index in range(60):
    time.sleep(0.03 - time.time() % 0.03)  # Synchronizes both processes to a multiple of 30 ms.
    path = pathlib.Path(sys.argv[1], f"{index}.sqlite")
    DatabaseFormat("test", "CREATE TABLE t (a)").open_database(path, create=True).close()
"""
    run_concurrently(program, str(tmp_path), str(tmp_path))
    assert len(list(tmp_path.glob("*.sqlite"))) == 60


def test_concurrent_processes_apply_migration_once(tmp_path):
    path = tmp_path / "a.sqlite"
    DatabaseFormat("test", "CREATE TABLE t (a)").open_database(path, create=True).close()
    program = """
import pathlib, time
from hccr_desktop.storage.database import DatabaseFormat
def insert_row(connection):
    connection.execute("INSERT INTO t VALUES (1)")
    time.sleep(0.02)
DatabaseFormat("test", "", [insert_row] * 20).open_database(pathlib.Path(sys.argv[1])).close()
"""
    run_concurrently(program, str(path), str(path))
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT count(*) FROM t").fetchone() == (20,)
