"""Measures the speed of the API and the command line, relative to the paper's network and RapidOCR in the same run.

python benchmarks/speed.py SCANS --rapidocr PYTHON_WITH_RAPIDOCR
"""

import argparse
import statistics
import subprocess
import sys
from functools import partial
from itertools import cycle

import numpy as np
from peers import run_rapidocr

from hccr_desktop import Recognizer
from hccr_desktop.batch.pipeline import list_inputs
from hccr_desktop.evaluation.latency import time_calls
from hccr_desktop.models.session import open_session, run_session
from hccr_desktop.runs.loading import load_recipe
from hccr_desktop.trainer.architectures import build_network
from hccr_desktop.trainer.compression.gslre import plan_ranks
from hccr_desktop.trainer.export.conversion import export_onnx


def measure_network_latency(recognizer: Recognizer) -> tuple[float, float]:
    """Return the median latency in milliseconds of `recognizer`'s network, and of the paper's low-rank CNN9 in fp32.

    The CNN9 has random weights, which do not affect its latency.
    """
    recipe = load_recipe("paper-cnn9")
    ranks = plan_ranks(build_network(recipe.network, 3755), recipe.gslre)
    paper_network = build_network(recipe.network.model_copy(update={"ranks": ranks}), 3755)
    paper_session = open_session(export_onnx(paper_network, 96, []))
    size, noise = recognizer.network.manifest.input_size, np.random.default_rng(0).integers(256, size=(1, 96, 96))
    calls = (
        partial(recognizer.network.compute_logits, noise[:, :size, :size].astype(np.uint8)),
        partial(run_session, paper_session, noise.astype(np.uint8)),
    )
    # The measurements are interleaved, so that a change in system load affects both networks.
    model_ms, paper_ms = np.median([[time_calls(call, 50) for call in calls] for _ in range(8)], axis=(0, 2))
    return model_ms, paper_ms


def measure_process_seconds(*arguments: str) -> float:
    command = partial(subprocess.run, [sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return statistics.median(time_calls(command, 3)) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans")
    parser.add_argument("--rapidocr", required=True)
    parser.add_argument("--model", default="base")
    arguments = parser.parse_args()
    files = [input_file.source for input_file in list_inputs([arguments.scans])]
    sampled_files = files[:: len(files) // 300 or 1]
    recognizer = Recognizer(arguments.model, threads=1)

    model_ms, paper_ms = measure_network_latency(recognizer)
    print(f"network, one thread: {model_ms:.3f} ms; the paper's {paper_ms:.2f} ms; {paper_ms / model_ms:.1f}x")

    rapidocr_ms = statistics.median(milliseconds for _, milliseconds in run_rapidocr(arguments.rapidocr, sampled_files))
    paths = cycle(sampled_files)
    latency_ms = statistics.median(time_calls(lambda: recognizer.recognize(next(paths)), len(sampled_files)))
    speedup = rapidocr_ms / latency_ms
    print(f"recognize(path), one thread: {latency_ms:.2f} ms; RapidOCR {rapidocr_ms:.1f} ms; {speedup:.1f}x")

    program = f"from hccr_desktop import Recognizer; Recognizer({arguments.model!r}).recognize({sampled_files[0]!r})"
    print(f"a new process, from start to exit after one result: {measure_process_seconds('-c', program):.2f} s")
    command = ("-m", "hccr_desktop", "recognize", "--model", arguments.model)
    print(f"hccr recognize, one file: {measure_process_seconds(*command, sampled_files[0]):.2f} s")
    throughput = len(files) / measure_process_seconds(*command, arguments.scans)
    print(
        f"hccr recognize, {len(files):,} files: {throughput:,.0f} per second; "
        f"{throughput * paper_ms / 1000:.1f}x the paper's network, {throughput * rapidocr_ms / 1000:.1f}x RapidOCR"
    )


if __name__ == "__main__":
    main()
