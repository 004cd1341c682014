"""Rounding, and products with a fixed matrix, by ONNX Runtime. It packs a matrix once, for the CPU's instructions."""

import os

import numpy
import onnx
import torch

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # unless this is set before the import, it reports to Microsoft

import onnxruntime

onnxruntime.disable_telemetry_events()  # for a program that had imported it already

ZERO = 128  # the unsigned byte that stands for 0

_HEADER = '<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>'
_FLOAT = """
product (float[rows, {inputs}] x) => (float[rows, {outputs}] y)
<float[{inputs}, {outputs}] weights = ["location": "memory"]>
{{ y = MatMul(x, weights) }}
"""
_INTEGER = """
product (uint8[rows, {inputs}] x) => (float[rows, {outputs}] y)
<int8[{inputs}, {outputs}] weights = ["location": "memory"], float[{outputs}] scales = ["location": "memory"],
 float one = {{1}}, uint8 zero = {{{zero}}}>
{{ y = com.microsoft.MatMulIntegerToFloat(x, weights, one, scales, zero) }}
"""
_ROUNDING = """
rounding (float[rows, inputs] x, float[rows] scales, uint8[rows] zeros) => (uint8[rows, inputs] y)
{ y = QuantizeLinear<axis = 0>(x, scales, zeros) }
"""


def _session(graph: str, constants: dict[str, torch.Tensor]) -> onnxruntime.InferenceSession:
    model = onnx.parser.parse_model(_HEADER + graph)
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(tensor.numpy()) for tensor in constants.values()]
    options = onnxruntime.SessionOptions()
    if constants:
        options.add_external_initializers(list(constants), values)  # the session copies them
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # or else each of some hundred sessions keeps its largest result
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


_rounding = _session(_ROUNDING, {})


def as_bytes(rows: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    """Each row over its scale, rounded, plus `ZERO`. PyTorch would go through the rows four times for that."""
    zeros = numpy.full(len(rows), ZERO, numpy.uint8)
    given = {"x": rows.contiguous().numpy(), "scales": scales.flatten().numpy(), "zeros": zeros}
    return torch.from_numpy(_rounding.run(None, given)[0])


class Product:
    """Multiplies rows by `weights.T`, on one thread."""

    def __init__(self, weights: torch.Tensor, scales: torch.Tensor | None = None) -> None:
        """Weights with `scales`, one for each output, are signed bytes. They take rows of unsigned bytes."""
        graph, constants = _FLOAT, {"weights": weights.T.contiguous()}
        if scales is not None:
            graph, constants["scales"] = _INTEGER, scales
        outputs, inputs = weights.shape
        self._session = _session(graph.format(inputs=inputs, outputs=outputs, zero=ZERO), constants)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self._session.run(None, {"x": rows.contiguous().numpy()})[0])
