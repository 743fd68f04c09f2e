"""Writes a BERT or RoBERTa encoder, with 8-bit weights, as an ONNX graph that scores spans of tokens."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]

_FUSED = "com.microsoft"
_LARGEST = 63  # seven bits: without VNNI, sums of full eight-bit products saturate


def encoder_graph(weights: Weights, config: Mapping[str, Any]) -> ModelProto:
    """Build the graph. It takes one text's `ids` and `types`, and gives a row of `logits` for each of `pooling`."""
    graph = _Graph(weights, config)
    hidden, layers = graph.embeddings(), config["num_hidden_layers"]
    for number in range(layers):
        hidden = graph.layer(f"encoder.layer.{number}", hidden, is_last=number == layers - 1)
    logits = graph.exact("head.output", graph.node("Tanh", graph.exact("head.dense", hidden)))
    graph.nodes.append(helper.make_node("Identity", [logits], ["logits"]))
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [None]) for name in ("ids", "types")]
    inputs.append(helper.make_tensor_value_info("pooling", TensorProto.FLOAT, [None, None]))
    outputs = [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, None, None])]
    versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    whole = helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants)
    return helper.make_model(whole, opset_imports=versions, ir_version=9)


class _Graph:
    def __init__(self, weights: Weights, config: Mapping[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [output := f"node{len(self.nodes)}"], **attributes))
        return output

    def embeddings(self) -> str:
        words, positions, types = (
            self.weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        first = self.config["pad_token_id"] + 1 if self.config["model_type"] == "roberta" else 0
        worded = self.node("Cast", self.node("Gather", words.astype(np.float16), "ids"), to=TensorProto.FLOAT)
        placed = self.node("Slice", positions[first:], np.array([0]), self.node("Shape", "ids"))
        typed = self.node("Gather", types, "types") if len(types) > 1 else types
        summed = self.node("Unsqueeze", self.node("Add", self.node("Add", worded, placed), typed), np.array([0]))
        return self._normalised("embeddings.LayerNorm", summed)

    def layer(self, name: str, hidden: str, *, is_last: bool) -> str:
        # The last layer works on the scored spans alone.
        asking = self.node("MatMul", "pooling", hidden) if is_last else hidden
        query = self._linear(f"{name}.attention.self.query", asking)
        key, value = (self._linear(f"{name}.attention.self.{part}", hidden) for part in ("key", "value"))
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", query, key, value, num_heads=heads, domain=_FUSED)
        mixed = self.node("Add", self._linear(f"{name}.attention.output.dense", attended), asking)
        hidden = self._normalised(f"{name}.attention.output.LayerNorm", mixed)
        wide = self.node("Gelu", self._linear(f"{name}.intermediate.dense", hidden), domain=_FUSED)
        summed = self.node("Add", self._linear(f"{name}.output.dense", wide), hidden)
        return self._normalised(f"{name}.output.LayerNorm", summed)

    def exact(self, name: str, values: str) -> str:
        product = self.node("MatMul", values, self.weights[f"{name}.weight"].T)
        return self.node("Add", product, self.weights[f"{name}.bias"])

    def _linear(self, name: str, values: str) -> str:
        # A few inputs are far larger than the rest. Their size moves into the weights, so that 8 bits serve all.
        sizes = self.weights[f"{name}.input_scale"]
        matrix = self.weights[f"{name}.weight"].T * sizes[:, None]
        scales = np.abs(matrix).max(axis=0) / _LARGEST
        rounded, zeros = np.rint(matrix / scales).astype(np.int8), np.zeros(len(scales), np.int8)
        scaled, bias = self.node("Mul", values, 1 / sizes), self.weights[f"{name}.bias"]
        return self.node("DynamicQuantizeMatMul", scaled, rounded, scales, zeros, bias, domain=_FUSED)

    def _normalised(self, name: str, values: str) -> str:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.node("LayerNormalization", values, scale, bias, epsilon=self.config["layer_norm_eps"])

    def _constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, name := f"constant{len(self.constants)}"))
        return name
