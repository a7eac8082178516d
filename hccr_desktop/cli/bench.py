"""hccr bench"""

import json
import time

from ..evaluation.latency import serialize_latency, summarize_latency, time_calls
from ..imaging.stroke_rendering import draw_strokes
from ..recognition.recognizer import Recognizer
from .console import JsonOption, ModelOption

# 永, which has every basic stroke type.
_STROKES = (
    ((45, 4), (56, 14)),
    ((30, 29), (51, 26), (51, 94), (39, 85)),
    ((10, 49), (35, 45), (26, 67), (6, 83)),
    ((80, 31), (59, 50)),
    ((53, 41), (70, 68), (96, 83)),
)
_LATENCY_CALL_COUNT = 300
_THROUGHPUT_IMAGE_COUNT = 1000


def benchmark_model(model: ModelOption = None, as_json: JsonOption = False) -> None:
    """Measures a model's latency and throughput on this machine."""
    recognizer = Recognizer(model)
    image = draw_strokes(_STROKES)
    normalized_image = recognizer.prepare(image)
    operations = {  # These names are also keys of the JSON output.
        "prepare": lambda: recognizer.prepare(image),
        "inference": lambda: recognizer.classify([normalized_image]),
        "recognize": lambda: recognizer.recognize(image),
        "recognize_strokes": lambda: recognizer.recognize_strokes(_STROKES),
    }
    latencies = {name: summarize_latency(time_calls(call, _LATENCY_CALL_COUNT)) for name, call in operations.items()}
    start = time.perf_counter()
    recognizer.recognize_many([image] * _THROUGHPUT_IMAGE_COUNT)
    images_per_second = round(_THROUGHPUT_IMAGE_COUNT / (time.perf_counter() - start))
    if as_json:
        document = {
            "model": str(recognizer.path),
            **{name: serialize_latency(latency) for name, latency in latencies.items()},
            "threads": recognizer.threads,
            "images_per_second": images_per_second,
        }
        print(json.dumps(document))
        return
    print(f"{recognizer.path.stem}, one thread      median      p95")
    for name, latency in latencies.items():
        print(f"  {name:<18}{latency.median_ms:6.2f} ms {latency.p95_ms:6.2f} ms")
    print(f"recognize_many, {recognizer.threads} threads: {images_per_second:,} images a second")
