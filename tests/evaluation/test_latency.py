import random
from types import SimpleNamespace

from hccr_desktop.evaluation import latency


def test_summary_has_median_and_95th_percentile():
    durations = random.Random(0).sample(range(101), 101)
    assert latency.serialize_latency(latency.summarize_latency(durations)) == {"median_ms": 50, "p95_ms": 95}


def test_time_calls_returns_milliseconds_without_warm_up_call(monkeypatch):
    pending_seconds, elapsed_seconds = [9.0, 0.25, 0.5], []
    monkeypatch.setattr(latency, "time", SimpleNamespace(perf_counter=lambda: sum(elapsed_seconds)))
    assert latency.time_calls(lambda: elapsed_seconds.append(pending_seconds.pop(0)), 2) == [250, 500]
