"""Batch recognition: the pipeline, the result store, the exporters and the worker process."""
