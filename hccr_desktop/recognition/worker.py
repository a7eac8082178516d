"""A process of `WorkerPool`: python -m hccr_desktop.recognition.worker.

It writes one byte when it is ready, then answers each pickled request on stdin with a pickled response on stdout. It
exits at the end of stdin, which the operating system closes when the parent dies.
"""

import os
import pickle
from contextlib import suppress

import cv2

from .preparation import prepare_images


def serve_requests() -> None:
    cv2.setNumThreads(1)
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as responses, suppress(EOFError):
        with open(os.devnull, "wb") as null_device:  # noqa: PTH123
            os.dup2(null_device.fileno(), 1)  # A library that prints must not corrupt the responses.
        responses.write(b"\n")
        while True:
            responses.flush()
            pickle.dump(prepare_images(*pickle.load(requests)), responses)


if __name__ == "__main__":
    serve_requests()
