"""Trains, compresses and exports models."""

import os

# By default, idle OpenMP threads busy-wait for milliseconds after each operator. If other processes share the cores,
# they displace the thread that they wait for, and training runs tens of times slower. OpenMP reads these variables
# when torch loads. GOMP_SPINCOUNT keeps a spin of microseconds on Linux, which covers the gap between two operators.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
