"""The back end for a GPU or any processor: a tower as an ONNX graph, which onnxruntime runs."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from resight.extraction.models.options import GPU, uses_gpu
from resight.extraction.models.published import Linear, Weights
from resight.extraction.models.towers import HEAD_WIDTH, NORM_EPSILON, Tower
from resight.vision.arrays import Floats

PROVIDERS = GPU, "CPUExecutionProvider"
FUSED = "com.microsoft"  # the domain of onnxruntime's own operators
# Without VNNI, x86 adds pairs of byte products in 16 bits, which larger weights would overflow.
WEIGHT_LIMIT = 64


class GraphBackEnd:
    @staticmethod
    def build(tower: Tower, weights: Weights, file: Path) -> None:
        graph = _Graph(weights, quantized=not uses_gpu())  # The products in bytes run only on a CPU.
        file.write_bytes(graph.serialized(tower(graph, False)))

    def __init__(self, _tower: Tower, file: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Worker processes share the cores.
        providers = [each for each in PROVIDERS if each in onnxruntime.get_available_providers()]
        self._session = onnxruntime.InferenceSession(file, options, providers=providers)

    def run(self, inputs: dict[str, Floats], _whole_only: bool) -> list[Floats]:
        batch = {name: array[None] for name, array in inputs.items()}
        return [output[0] for output in self._session.run(None, batch)]


class _Graph:
    """Each operation adds operators and returns the name of their result, which is (1, tokens, width)."""

    def __init__(self, weights: Weights, quantized: bool) -> None:
        self._weights, self._quantized = dict(weights), quantized
        self._inputs: list[str] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def array(self, name: str) -> str:
        if name in self._weights:
            return self._constant(np.asarray(self._weights[name])[None])
        self._inputs.append(name)
        return name

    def add(self, first: str, second: str) -> str:
        return self._operator("Add", first, second)

    def join(self, first: str, second: str) -> str:
        return self._operator("Concat", first, second, axis=1)

    def pick(self, tokens: str, which: slice) -> str:
        return self._operator("Slice", tokens, *np.array([[which.start], [which.stop or 2**31], [1]]))

    def norm(self, tokens: str, name: str) -> str:
        gains, biases = np.asarray(self._weights[name])
        return self._operator("LayerNormalization", tokens, gains, biases, epsilon=NORM_EPSILON)

    def linear(self, tokens: str, name: str) -> str:
        layer = self._weights[name]
        assert isinstance(layer, Linear)
        if layer.exact or layer.spiky or not self._quantized:
            return self._operator("Add", self._operator("MatMul", tokens, layer.weight.T), layer.bias)
        steps = np.abs(layer.weight).max(axis=1).clip(1e-12) / WEIGHT_LIMIT
        levels = np.rint(layer.weight.T / steps).astype(np.int8)
        return self._operator("DynamicQuantizeMatMul", tokens, levels, steps, "", layer.bias, domain=FUSED)

    def gelu(self, tokens: str) -> str:
        return self._operator("Gelu", tokens, domain=FUSED)

    def attention(self, projected: str) -> str:
        parts = [f"{projected}.{part}" for part in ("queries", "keys", "values")]
        self._nodes.append(helper.make_node("Split", [projected], parts, axis=2))
        heads = np.asarray(self._weights["last_norm"]).shape[1] // HEAD_WIDTH
        return self._operator("MultiHeadAttention", *parts, num_heads=heads, domain=FUSED)

    def serialized(self, results: tuple[str, ...]) -> bytes:
        inputs, outputs = (
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, None, None]) for name in names]
            for names in (self._inputs, results)
        )
        graph = helper.make_graph(self._nodes, "tower", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _operator(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [source if isinstance(source, str) else self._constant(source) for source in inputs]
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
