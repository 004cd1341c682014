"""One of SmolLM3-3B's products, in each runtime that could make it:  python -m benchmarks.runtimes

OpenVINO is measured if it is installed.
"""

import time
from importlib.util import find_spec

import numpy as np
import torch

from judges.backends.local import cores
from judges.backends.local.linear import FloatLinear, Int8Linear, _multiply

INPUTS, OUTPUTS = 2048, 11008


def billions_a_second(product, tokens):
    product()
    start, rounds = time.perf_counter(), 0
    while time.perf_counter() - start < 2:
        product()
        rounds += 1
    return 2 * tokens * INPUTS * OUTPUTS * rounds / (time.perf_counter() - start) / 1e9


def openvino_product(integers):
    import openvino
    import openvino.opset13 as op

    x = op.parameter([-1, INPUTS], np.float32)
    low, high = np.float32(-128), np.float32(127)
    weights = op.multiply(op.convert(op.constant(integers.numpy()), np.float32), np.full((OUTPUTS, 1), 0.5, np.float32))
    model = openvino.Model([op.matmul(op.fake_quantize(x, low, high, low, high, 256), weights, False, True)], [x])
    request = openvino.Core().compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": cores.COUNT}).create_infer_request()
    return lambda rows: request.infer([rows.numpy()], share_inputs=True, share_outputs=True)


def on_one_thread(layer):
    def product(rows):
        with cores.torch_on_one_thread():
            return layer(rows)

    return product


@torch.inference_mode()
def main():
    linear = torch.nn.Linear(INPUTS, OUTPUTS, bias=False)
    integers = torch.randint(-60, 60, (OUTPUTS, INPUTS), dtype=torch.int8)
    with cores.torch_on_one_thread():
        ours = FloatLinear(linear), Int8Linear(linear.weight, None, "cpu")
    products = {
        "PyTorch, float32": linear,
        "ONNX Runtime, float32": on_one_thread(ours[0]),
        "ONNX Runtime, 8 bits": on_one_thread(lambda rows: _multiply(ours[1]._products, rows.to(torch.uint8))),
        "ONNX Runtime, 8 bits, with the rotation and rounding": on_one_thread(ours[1]),
        "PyTorch's 8-bit product, which torchao calls": lambda rows: torch._int_mm(rows.to(torch.int8), integers.T),
    }
    if find_spec("openvino"):
        products["OpenVINO, 8 bits"] = openvino_product(integers)
    for name, product in products.items():
        speeds = [billions_a_second(lambda n=n, product=product: product(torch.ones(n, INPUTS)), n) for n in (256, 8)]
        print(f"| {name} | {speeds[0]:.0f} | {speeds[1]:.0f} |", flush=True)


if __name__ == "__main__":
    main()
