"""Latency measurement, summarized as a median and a 95th percentile."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Latency(NamedTuple):
    median_ms: float
    p95_ms: float


def summarize_latency(milliseconds: Iterable[float]) -> Latency:
    ordered = sorted(milliseconds)
    return Latency(round(ordered[len(ordered) // 2], 3), round(ordered[int(len(ordered) * 0.95)], 3))


def serialize_latency(latency: Latency) -> dict[str, float]:
    """Return one operation's entry in the output of `hccr bench --json`."""
    return {"median_ms": latency.median_ms, "p95_ms": latency.p95_ms}


def time_calls(call: Callable[[], object], count: int) -> list[float]:
    """Return the duration in milliseconds of each of `count` calls, after one untimed warm-up call."""
    call()
    durations = []
    for _ in range(count):
        start = time.perf_counter()
        call()
        durations.append(1000 * (time.perf_counter() - start))
    return durations
