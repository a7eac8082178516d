"""Measures the window's launch time, stroke latency and responsiveness in a large batch. Requires Linux and a display.

python benchmarks/window.py SCANS [--files 100000] [--library DATA]
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice, pairwise
from pathlib import Path

import repository_path  # noqa: F401
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from hccr_desktop.batch.pipeline import list_inputs
from hccr_desktop.datasets.sample_store import add_source
from hccr_desktop.evaluation.latency import Latency, summarize_latency
from hccr_desktop.ui.application import open_window
from hccr_desktop.ui.batch.table import CONFIDENCE
from hccr_desktop.ui.window import ADMIN, BATCH, Window
from tests.support.qt_helpers import LEFT_BUTTON, drag_stroke, wait_until
from tests.support.synthetic_samples import make_strokes

# Runs `hccr`, patched to exit after the canvas's first paint event.
LAUNCH_SCRIPT = """
import os
from hccr_desktop.cli import main
from hccr_desktop.ui.write.canvas import Canvas
paint = Canvas.paintEvent
Canvas.paintEvent = lambda *arguments: (paint(*arguments), os._exit(0))
main()
"""


def measure_launch_seconds() -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", LAUNCH_SCRIPT], check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure_stroke_latency(window: Window) -> Latency:
    canvas, times = window.write.canvas, []
    for char in "永和九年岁在癸丑暮春之初会于稽山阴兰亭修事也群贤毕至少长咸集":
        for stroke in make_strokes(char, seed=1):
            end = drag_stroke(canvas, stroke)
            QApplication.processEvents()
            start = time.perf_counter()
            QTest.mouseRelease(canvas, LEFT_BUTTON, pos=end)
            QApplication.processEvents()  # Delivers the paint events.
            times.append(1000 * (time.perf_counter() - start))
        window.write.candidates.select_candidate(0)
    return summarize_latency(times)


def measure_max_stall_ms(action: Callable[[], object]) -> float:
    """Return the longest interval for which the event loop was blocked during `action`."""
    ticks = [time.perf_counter()]
    timer = QTimer(interval=2)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    action()
    timer.stop()
    return 1000 * max(later - earlier for earlier, later in pairwise([*ticks, time.perf_counter()]))


def read_peak_rss_mb(pid: object = "self") -> float:
    match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(match[1]) * 1024 / 1e6 if match else 0


def benchmark_batch(window: Window, scans: str, count: int, directory: Path) -> None:
    for sample_index, input_file in enumerate(islice(cycle(list_inputs([scans])), count)):
        class_directory = directory / Path(input_file.source).parent.name
        class_directory.mkdir(parents=True, exist_ok=True)
        (class_directory / f"{sample_index}.png").write_bytes(input_file.read_bytes())
    page, worker_peaks = window.batch, [0.0]
    children = Path(f"/proc/self/task/{os.getpid()}/children")

    def run_batch() -> None:
        def is_done() -> bool:
            worker_peaks.append(max([worker_peaks.pop(), *map(read_peak_rss_mb, children.read_text().split())]))
            return not page.worker.is_running and page.review.results.rowCount() == count

        page.start_batch([str(directory)])
        wait_until(is_done, 1000)

    def review_results() -> None:
        first_index = page.review.results.result_ids[0]
        page.review.table.horizontalHeader().setSortIndicator(CONFIDENCE, Qt.SortOrder.AscendingOrder)
        wait_until(lambda: page.review.results.result_ids[0] != first_index)
        for key in [Qt.Key.Key_PageDown, Qt.Key.Key_Return] * 20 + [Qt.Key.Key_End]:
            QTest.keyClick(page.review.table, key)
            QApplication.processEvents()

    window.select_page(BATCH)
    start = time.perf_counter()
    stall = measure_max_stall_ms(run_batch)
    print(f"{count:,} files in the window: {time.perf_counter() - start:.1f} s, longest stall {stall:.0f} ms")
    print(f"sorting, scrolling and correcting: longest stall {measure_max_stall_ms(review_results):.0f} ms")
    print(f"peak memory: window {read_peak_rss_mb():.0f} MB, batch worker {worker_peaks[0]:.0f} MB")
    command = subprocess.Popen(
        [sys.executable, "-m", "hccr_desktop", "recognize", directory], stdout=subprocess.DEVNULL
    )
    start, peak = time.perf_counter(), 0.0
    while command.poll() is None:
        peak = max(peak, read_peak_rss_mb(command.pid))
        time.sleep(0.05)
    print(f"the same files through hccr recognize: {time.perf_counter() - start:.1f} s, main process {peak:.0f} MB")


def benchmark_library(window: Window, data: str) -> None:
    add_source(data)
    start = time.perf_counter()
    window.select_page(ADMIN)
    gallery = window.admin.data.gallery
    wait_until(lambda: gallery.thumbnails)
    print(f"the Data tab opens {len(gallery.sample_indices):,} samples: {time.perf_counter() - start:.1f} s")
    bar, frame_times, load_times = gallery.verticalScrollBar(), [], []
    for jump in range(1, 11):
        bar.setValue(bar.maximum() * jump // 11)
        start, center = time.perf_counter(), gallery.viewport().rect().center()
        index = gallery.indexAt(center)
        sample_index = int(gallery.sample_indices[index.row() * gallery.model().columnCount() + index.column()])
        wait_until(partial(lambda expected: expected in gallery.thumbnails, sample_index))
        load_times.append(1000 * (time.perf_counter() - start))
        for _ in range(30):
            start = time.perf_counter()
            bar.setValue(bar.value() + 40)
            QApplication.processEvents()
            frame_times.append(1000 * (time.perf_counter() - start))
    print("frame time while scrolling: median {} ms, p95 {} ms".format(*summarize_latency(frame_times)))
    print(f"thumbnails loaded after a jump: {statistics.median(load_times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans")
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--library")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.environ["HCCR_HOME"] = str(Path(directory, "home"))
        print(f"launch to a painted canvas: {measure_launch_seconds():.2f} s")
        QApplication()
        window = open_window()
        QTest.qWait(300)
        print("pen-up to painted candidates: median {} ms, p95 {} ms".format(*measure_stroke_latency(window)))
        benchmark_batch(window, arguments.scans, arguments.files, Path(directory, "scans"))
        if arguments.library:
            benchmark_library(window, arguments.library)
        window.close()


if __name__ == "__main__":
    main()
