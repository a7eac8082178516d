import json
from types import SimpleNamespace

from typer.testing import CliRunner

from hccr_desktop import Recognizer
from hccr_desktop.cli import app, bench


def test_json_output_reports_each_operation_and_throughput(monkeypatch):
    outputs = []

    def time_calls(call, count):
        """Report durations of 0 to 100 ms, plus 1000 ms for each earlier operation."""
        outputs.append(call())
        return [1000 * (len(outputs) - 1) + duration for duration in range(100, -1, -1)]

    monkeypatch.setattr(bench, "time_calls", time_calls)
    monkeypatch.setattr(bench, "time", SimpleNamespace(perf_counter=iter([10.0, 10.5]).__next__))
    monkeypatch.setattr(bench, "_THROUGHPUT_IMAGE_COUNT", 4)
    result = CliRunner().invoke(app, ["bench", "--model", "tiny", "--json"], catch_exceptions=False)

    recognizer = Recognizer("tiny")
    assert json.loads(result.stdout) == {
        "model": str(recognizer.path),
        "prepare": {"median_ms": 50, "p95_ms": 95},
        "inference": {"median_ms": 1050, "p95_ms": 1095},
        "recognize": {"median_ms": 2050, "p95_ms": 2095},
        "recognize_strokes": {"median_ms": 3050, "p95_ms": 3095},
        "threads": recognizer.threads,
        "images_per_second": 8,
    }
    normalized_image, *candidate_lists = outputs
    (expected_candidates,) = recognizer.classify([normalized_image])
    assert expected_candidates[0].char == "永"
    assert candidate_lists == [[expected_candidates], expected_candidates, expected_candidates]
