import threading
from contextlib import closing
from itertools import count

from hccr_desktop.parallel import iter_chunks, map_ordered


def test_map_ordered_preserves_order_when_first_item_finishes_last():
    last_item_finished = threading.Event()

    def wait_if_first(index):
        if index == 0:
            assert last_item_finished.wait(60)
        elif index == 2:
            last_item_finished.set()
        return index

    assert list(map_ordered(wait_if_first, range(3), threads=2)) == [0, 1, 2]


def test_map_ordered_bounds_read_ahead():
    items = count()
    with closing(map_ordered(str, items, threads=2)) as outputs:
        assert next(outputs) == "0"
    assert next(items) <= 4


def test_chunk_ends_at_size_or_timeout():
    assert list(iter_chunks([1, 2, 5, 1], 3, max_seconds=3600, get_weight=int)) == [[1, 2], [5], [1]]
    assert list(iter_chunks("ab", 3, max_seconds=-1)) == [["a"], ["b"]]
