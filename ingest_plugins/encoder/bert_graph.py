"""BERT as an int8 ONNX graph, assembled from its weights so that PyTorch is not needed.

The graph takes summed input embeddings, [batch, tokens, width], and gives token states of that
shape. It has no mask: every text in a batch has the same length.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from mappings.fields import Floats

_FUSED = "com.microsoft"
# CPUs without VNNI add each two neighbouring products in 16 bits. Weights whose pairs stay within
# this cannot overflow them, so every CPU computes the same integers.
_PAIR_PEAK = 127
_GELU_ZERO_POINT = 16  # GELU is never under -0.17, so nearly all levels can go to positive values.


def bert_graph(config: Mapping[str, Any], weights: Mapping[str, Floats]) -> bytes:
    graph = _Graph(config, weights)
    norm = "embeddings.LayerNorm"
    states = graph.normalised(norm, "embeddings")
    for layer in (f"encoder.layer.{it}" for it in range(config["num_hidden_layers"])):
        states = graph.layer(layer, states, norm)
        norm = f"{layer}.output.LayerNorm"
    shape = ["batch", "tokens", config["hidden_size"]]
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "bert",
            [helper.make_tensor_value_info("embeddings", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(states, TensorProto.FLOAT, shape)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 23), helper.make_opsetid(_FUSED, 1)],
        ir_version=11,
    )
    serialised: bytes = model.SerializeToString()
    return serialised


class _Graph:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> None:
        self.config, self.weights = config, dict(weights)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def layer(self, name: str, states: str, norm: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        rows = self.quantised(self.smoothed(states, norm, parts))
        queries, keys, values = (self.product(rows, part) for part in parts)
        # The keys' bias cancels in the softmax, and the values' passes through it unchanged.
        queries = self.add("Add", queries, self.constant(self.weights[f"{parts[0]}.bias"]))
        heads = self.config["num_attention_heads"]
        attended = self.add(
            "Attention", queries, keys, values, q_num_heads=heads, kv_num_heads=heads
        )
        output = f"{name}.attention.output"
        self.weights[f"{output}.dense.bias"] = (
            self.weights[f"{output}.dense.bias"]
            + self.weights[f"{output}.dense.weight"] @ self.weights[f"{parts[2]}.bias"]
        )
        states = self.residual(output, self.quantised(attended), states)

        dense = f"{name}.intermediate.dense"
        smoothed = self.smoothed(states, f"{name}.attention.output.LayerNorm", [dense])
        widened = self.product(self.quantised(smoothed), dense)
        bias = self.constant(self.weights[f"{dense}.bias"])
        # Its tanh form errs by less than a level, and is quicker.
        activated = self.add("FastGelu", widened, bias, domain=_FUSED)
        return self.residual(f"{name}.output", self.quantised_activations(activated), states)

    def residual(self, name: str, rows: tuple[str, str, str], skip: str) -> str:
        bias = self.constant(self.weights[f"{name}.dense.bias"])
        summed = self.add("Add", self.add("Add", self.product(rows, f"{name}.dense"), bias), skip)
        return self.normalised(f"{name}.LayerNorm", summed)

    def normalised(self, norm: str, states: str) -> str:
        parts = (self.constant(self.weights[f"{norm}.{part}"]) for part in ("weight", "bias"))
        return self.add("LayerNormalization", states, *parts, epsilon=self.config["layer_norm_eps"])

    def smoothed(self, states: str, norm: str, readers: Sequence[str]) -> str:
        """A few channels dwarf the rest, and would take all the levels. Their size is shared with
        the weights that read them, as in SmoothQuant, but judged from the norm and not from data.
        """
        sizes = 3 * np.abs(self.weights[f"{norm}.weight"]) + np.abs(self.weights[f"{norm}.bias"])
        peaks = np.max([np.abs(self.weights[f"{it}.weight"]).max(axis=0) for it in readers], axis=0)
        factors = np.sqrt(np.maximum(sizes, 1e-3) / np.maximum(peaks, 1e-3))
        for reader in readers:
            self.weights[f"{reader}.weight"] = self.weights[f"{reader}.weight"] * factors
        return self.add("Mul", states, self.constant(1 / factors))

    def quantised(self, values: str) -> tuple[str, str, str]:
        peaks = self.peaks(self.add("Abs", values))
        return self.by_row(values, peaks, self.config["hidden_size"], zero_point=128)

    def quantised_activations(self, values: str) -> tuple[str, str, str]:
        least_peak = self.constant(np.float32(0.17 * (255 - _GELU_ZERO_POINT) / _GELU_ZERO_POINT))
        peaks = self.add("Max", self.peaks(values), least_peak)
        return self.by_row(values, peaks, self.config["intermediate_size"], _GELU_ZERO_POINT)

    def by_row(self, values: str, peaks: str, width: int, zero_point: int) -> tuple[str, str, str]:
        """Each token gets its own scale, so that a text's vector does not depend on its batch."""
        steps = self.add("Div", peaks, self.constant(np.float32(255 - zero_point)))
        zero = self.constant(np.uint8(zero_point))
        zeros = self.add("Expand", zero, self.add("Shape", steps))
        levels = self.add("QuantizeLinear", values, steps, zeros, axis=-1, block_size=width)
        return levels, zero, steps

    def product(self, rows: tuple[str, str, str], name: str) -> str:
        levels, zero, steps = rows
        matrix = self.weights[f"{name}.weight"].T
        pairs = np.add.reduceat(matrix, np.arange(0, len(matrix), 2))
        scales = np.abs(np.vstack([matrix, pairs])).max(axis=0).clip(1e-12) / _PAIR_PEAK
        unscaled = self.add(
            "MatMulIntegerToFloat",
            levels,
            self.constant(np.rint(matrix / scales).astype(np.int8)),
            self.constant(np.float32(1)),
            self.constant(scales.astype(np.float32)),
            zero,
            domain=_FUSED,
        )
        return self.add("Mul", unscaled, steps)

    def peaks(self, values: str) -> str:
        return self.add("ReduceMax", values, self.constant(np.array([-1])))

    def constant(self, value: Any) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
