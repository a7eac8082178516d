"""Static int8 quantization of an ONNX graph."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import Tensor

from hccr_desktop.arrays import GrayImage
from hccr_desktop.models.session import build_input_feed

from .onnx_graph import suppress_log_warnings

# Weights use 7 bits: without VNNI, onnxruntime sums pairs of products in int16, which 8 bits would overflow.
MAX_INT8_CODE = 63


def compute_weight_scales(weight: Tensor) -> Tensor:
    """Return the quantization scale of each output channel.

    Weights that already lie on one uniform grid keep its step, so their codes repeat across channels and compress well.
    """
    scales = weight.abs().flatten(1).amax(1).clamp(min=1e-12) / MAX_INT8_CODE
    mask_smallest_weights = weight.abs().masked_fill(weight == 0, torch.inf).min()
    for shared_scale in (torch.maximum(mask_smallest_weights, scales.max()), scales.max()):
        codes = weight / shared_scale
        if shared_scale.isfinite() and torch.allclose(codes, codes.round(), rtol=0, atol=1e-3):
            return shared_scale.expand_as(scales)
    return scales


class _CalibrationReader(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: GrayImage) -> None:
        self._batches = (build_input_feed(images[start : start + 16]) for start in range(0, len(images), 16))

    def get_next(self) -> object:
        return next(self._batches, None)


def quantize_model(
    model: onnx.ModelProto, scales: Mapping[str, Tensor], calibration_images: GrayImage
) -> onnx.ModelProto:
    """`scales` holds each weight's per-channel scales, by name. `calibration_images` must be normalized."""
    overrides = {
        name: [
            {"axis": 0, "quant_type": QuantType.QInt8, "scale": scale, "zero_point": np.int8(0)}
            for scale in channel_scales.clamp(min=1e-20).numpy()
        ]
        for name, channel_scales in scales.items()
    }
    # Logits stay float32: 256 levels would make close candidates tie.
    options = {"TensorQuantOverrides": overrides, "OpTypesToExcludeOutputQuantization": ["Gemm"]}
    # The quantizer warns about a preprocessing step that `export_onnx` has already done.
    with suppress_log_warnings(), tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "float.onnx"), Path(directory, "int8.onnx")
        onnx.save(model, input_path)
        quantize_static(
            input_path,
            output_path,
            _CalibrationReader(calibration_images),
            op_types_to_quantize=["Conv", "Gemm", "Relu", "Add", "MaxPool", "Concat"],
            per_channel=True,
            activation_type=QuantType.QUInt8,
            extra_options=options,
        )
        return onnx.load(output_path)
