"""Ordered parallel mapping over threads, in bounded memory."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def get_cpu_count() -> int:
    return os.process_cpu_count() or 1


def iter_chunks[Item](
    items: Iterable[Item], size: int, max_seconds: float, get_weight: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Yield lists of `items`, each ending once its total weight reaches `size` or it took `max_seconds` to fill.

    The timeout keeps progress visible when `items` is slow.
    """
    chunk: list[Item] = []
    weight, deadline = 0, time.monotonic() + max_seconds
    for item in items:
        chunk.append(item)
        weight += get_weight(item)
        if weight >= size or time.monotonic() > deadline:
            yield chunk
            chunk, weight, deadline = [], 0, time.monotonic() + max_seconds
    if chunk:
        yield chunk


def map_ordered[Item, Output](
    function: Callable[[Item], Output], items: Iterable[Item], threads: int
) -> Generator[Output]:
    """Like `map`, but call `function` on `threads` pool threads. `items` is iterated on the calling thread.

    It is read at most `threads` + 2 items ahead of the outputs.
    """
    if threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(function, items, buffersize=threads + 1)
    finally:
        pool.shutdown(cancel_futures=True)
