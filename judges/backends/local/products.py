"""The CPU's heavy arithmetic, by ONNX Runtime.

It packs a fixed matrix once, for the CPU's instructions. On AMD's CPUs it also multiplies floats twice as fast as
PyTorch, or more.
"""

import os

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
_TURNING = "turning (int8[rows, columns] x) => (int8[columns, rows] y) { y = Transpose(x) }"
_ATTENDING = """
attending (float[heads, q, c] queries, float[heads, k, c] keys, float[heads, k, v] values, float[q, k] mask)
=> (float[heads, q, v] y)
{
    logits = com.microsoft.FusedMatMul<transB = 1>(queries, keys)
    masked = Add(logits, mask)
    shares = Softmax(masked)
    y = MatMul(shares, values)
}
"""


def _session(graph: str, constants: dict[str, torch.Tensor]) -> onnxruntime.InferenceSession:
    model = onnx.parser.parse_model(_HEADER + graph)
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(tensor.numpy()) for tensor in constants.values()]
    options = onnxruntime.SessionOptions()
    if constants:
        options.add_external_initializers(list(constants), values)  # the session copies them
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # they are as they should be
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # or else each of some hundred sessions keeps its largest result
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def _run(session: onnxruntime.InferenceSession, **given: torch.Tensor) -> torch.Tensor:
    arrays = {name: tensor.contiguous().numpy() for name, tensor in given.items()}
    return torch.from_numpy(session.run(None, arrays)[0])


_rounding, _turning, _attending = (_session(graph, {}) for graph in (_ROUNDING, _TURNING, _ATTENDING))


def as_bytes(rows: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    """Each row over its scale, rounded, plus `ZERO`. PyTorch would go through the rows four times for that."""
    return _run(_rounding, x=rows, scales=scales.flatten(), zeros=torch.full([len(rows)], ZERO, dtype=torch.uint8))


def attended(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Attention, for queries that are scaled already. `mask` is added to the logits."""
    return _run(_attending, queries=queries, keys=keys, values=values, mask=mask)


class Product:
    """Multiplies rows by `weights.T`, on one thread."""

    def __init__(self, weights: torch.Tensor, scales: torch.Tensor | None = None) -> None:
        """Weights with `scales`, one for each output, are signed bytes. They take rows of unsigned bytes."""
        if scales is None:
            graph, constants = _FLOAT, {"weights": weights.T.contiguous()}
        else:
            graph, constants = _INTEGER, {"weights": _run(_turning, x=weights), "scales": scales}
        outputs, inputs = weights.shape
        self._session = _session(graph.format(inputs=inputs, outputs=outputs, zero=ZERO), constants)

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return _run(self._session, x=rows)
