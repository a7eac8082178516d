"""RapidOCR's recognition model, without detection, on one thread. peers.py runs this in RapidOCR's environment.

Reads image paths from stdin, and writes a JSON list of (text, latency in milliseconds).
"""

import json
import sys
import time

from rapidocr import RapidOCR

thread_options = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
engine = RapidOCR(
    params={"Global.use_det": False, "Global.use_cls": False, "Global.log_level": "error", **thread_options}
)
results = []
for path in sys.stdin.read().splitlines():
    start = time.perf_counter()
    text = "".join(engine(path).txts or ())
    results.append((text, 1000 * (time.perf_counter() - start)))
print(json.dumps(results))
