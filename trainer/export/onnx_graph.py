"""A torch network as a float32 ONNX graph, in which each weight keeps its name."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

_OPSET_VERSION = 18
_MAX_CACHED_GRAPHS = 4
# Graphs without tensor data, by network structure. torch.export takes seconds, and most stages change only weights.
_graph_cache: dict[str, onnx.ModelProto] = {}


class _OnnxFlatten(nn.Module):
    """Exports as one Flatten node. nn.Flatten becomes five nodes that compute a shape on every inference."""

    def forward(self, inputs: Tensor) -> Tensor:
        shape = inputs.shape[0], inputs.shape[1:].numel()
        return torch.onnx.ops.symbolic(
            "Flatten", (inputs,), {"axis": 1}, dtype=inputs.dtype, shape=shape, version=_OPSET_VERSION
        )


@contextmanager
def suppress_log_warnings() -> Iterator[None]:
    """Keep a library's warnings out of the run's log, which the user reads."""
    previous_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(previous_level)


def build_onnx_graph(network: nn.Module, input_size: int) -> onnx.ModelProto:
    """`network` must be a disposable copy on the CPU, in eval mode: its nn.Flatten modules are replaced."""
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.Flatten):
            network.set_submodule(name, _OnnxFlatten())
    state = network.state_dict()
    key = repr((type(network), network, input_size, {name: tensor.shape for name, tensor in state.items()}))
    if key not in _graph_cache:
        if len(_graph_cache) == _MAX_CACHED_GRAPHS:
            del _graph_cache[next(iter(_graph_cache))]
        _graph_cache[key] = _export_structure(network, input_size)
    model = onnx.ModelProto()
    model.CopyFrom(_graph_cache[key])
    for initializer in model.graph.initializer:
        if initializer.name in state:
            initializer.CopyFrom(numpy_helper.from_array(state[initializer.name].numpy(), initializer.name))
    return model


def _export_structure(network: nn.Module, input_size: int) -> onnx.ModelProto:
    """Return the graph without the data of the tensors in `network.state_dict()`."""
    # The exporter warns that torchvision is missing, and about its own use of deprecated torch functions.
    with suppress_log_warnings(), warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (torch.zeros(2, 1, input_size, input_size),),
            input_names=["image"],
            output_names=["logits"],
            dynamic_shapes=({0: "batch"},),
            opset_version=_OPSET_VERSION,
            # The optimizer renames, merges and removes weights by their values. onnxruntime optimizes on loading.
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph, state = model.graph, network.state_dict()
    _remove_zero_biases(graph)
    del graph.value_info[:]
    # The exporter's metadata includes stack traces, with paths on the user's disk.
    for entry in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        entry.ClearField("metadata_props")
    for initializer in graph.initializer:
        if initializer.name in state:
            initializer.ClearField("raw_data")
    return model


def _remove_zero_biases(graph: onnx.GraphProto) -> None:
    """For a convolution without a bias, the exporter adds nodes that compute zeros, which prevent its int8 fusion."""
    initializer_names = {initializer.name for initializer in graph.initializer}
    used_names = {output.name for output in graph.output}
    for index in reversed(range(len(graph.node))):
        node = graph.node[index]
        if node.op_type == "Conv" and not initializer_names.issuperset(node.input[2:]):
            del node.input[2:]
        if used_names.isdisjoint(node.output):
            del graph.node[index]
        else:
            used_names.update(node.input)
