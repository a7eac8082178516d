"""Inference with a model file's network in onnxruntime."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import ReadError, describe_cause
from .archive import ONNX_MEMBER, read_manifest, read_member

# onnxruntime uploads usage events unless this is set when it loads, and the app makes no network calls.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

_MAX_LOGIT = 1e30


def open_session(onnx: bytes) -> onnxruntime.InferenceSession:
    """Use one intra-op thread: these networks are too small to split, so callers run batches concurrently."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Disable external data, through which an untrusted model could read other files.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def run_session(session: onnxruntime.InferenceSession, images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return the logits for normalized images of shape (count, size, size)."""
    logits: NDArray[np.float32] = session.run(None, build_input_feed(images))[0]
    return logits


def build_input_feed(images: NDArray[np.uint8]) -> dict[str, NDArray[np.float32]]:
    return {"image": images[:, None] * np.float32(1 / 255)}


class OnnxModel:
    def __init__(self, path: Path) -> None:
        self.manifest = read_manifest(path)
        onnx = read_member(path, ONNX_MEMBER)
        self._path = path
        try:
            self._session = open_session(onnx)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise self._make_inference_error(error) from error
        self.compute_logits(np.zeros((2, self.manifest.input_size, self.manifest.input_size), np.uint8))

    def compute_logits(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Validate every output, because a corrupt network may fail only on some images."""
        try:
            logits = np.asarray(run_session(self._session, images), np.float32)
        except Exception as error:
            raise self._make_inference_error(error) from error
        if logits.shape != (len(images), len(self.manifest.labels)):
            shapes = f"{len(self.manifest.labels)} labels, output shape {logits.shape}"
            raise ReadError(self._path, f"the model's labels do not match its network ({shapes})")
        if not -_MAX_LOGIT < logits.min() <= logits.max() < _MAX_LOGIT:
            raise self._make_inference_error(f"a logit is NaN or exceeds {_MAX_LOGIT:g} in magnitude")
        return logits

    def _make_inference_error(self, cause: str | Exception) -> ReadError:
        return ReadError(self._path, f"the model's network does not run ({describe_cause(cause)})")
