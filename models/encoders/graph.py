"""Turns a BERT or RoBERTa checkpoint into an int8 ONNX graph, once per machine.

The graph takes one unpadded sequence of summed embeddings, so no time goes on padding and a text's result
never depends on its neighbours in a batch. The embedding tables stay outside, to be memory-mapped.
"""

import json
from pathlib import Path

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

# Seven-bit weights: eight overflow the 16-bit sums of AVX2 processors.
WEIGHT_LIMIT = 63


class _Builder:
    def __init__(self, weights: dict[str, np.ndarray], epsilon: float) -> None:
        self.weights = weights
        self.epsilon = epsilon
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | np.ndarray, domain: str = "", **attributes: float) -> str:
        names = []
        for value in inputs:
            if isinstance(value, np.ndarray):
                self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], None, None, domain, None, **attributes))
        return output

    def fused(self, operator: str, *inputs: str | np.ndarray, **attributes: float) -> str:
        return self.node(operator, *inputs, domain="com.microsoft", **attributes)

    def pair(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]

    def linear(self, value: str, layer: str) -> str:
        weight, bias = self.pair(layer)
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-8) / WEIGHT_LIMIT
        quantised = np.round(weight.T / scale).astype(np.int8)
        return self.fused("DynamicQuantizeMatMul", value, quantised, scale, "", bias)

    def exact_linear(self, value: str, layer: str) -> str:
        weight, bias = self.pair(layer)
        return self.node("Add", self.node("MatMul", value, weight.T), bias)

    def normalise(self, value: str, layer: str) -> str:
        return self.node("LayerNormalization", value, *self.pair(layer), epsilon=self.epsilon)

    def add_and_normalise(self, value: str, skip: str, layer: str) -> str:
        # The fused SkipLayerNormalization is four times slower than these two.
        return self.normalise(self.node("Add", value, skip), layer)

    def block(self, hidden: str, layer: str, heads: int) -> str:
        inputs = [self.linear(hidden, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self.fused("MultiHeadAttention", *inputs, num_heads=heads)
        mixed = self.linear(attended, f"{layer}.attention.output.dense")
        hidden = self.add_and_normalise(mixed, hidden, f"{layer}.attention.output.LayerNorm")
        wide = self.fused("Gelu", self.linear(hidden, f"{layer}.intermediate.dense"))
        narrow = self.linear(wide, f"{layer}.output.dense")
        return self.add_and_normalise(narrow, hidden, f"{layer}.output.LayerNorm")

    def head(self, hidden: str, architecture: str) -> str:
        if architecture.endswith("ForQuestionAnswering"):
            return self.exact_linear(hidden, "qa_outputs")
        if not architecture.endswith("ForSequenceClassification"):
            return hidden
        is_bert = architecture.startswith("Bert")
        pool, score = (
            ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        )
        first = self.node("Gather", hidden, np.array(0), axis=1)
        return self.exact_linear(self.node("Tanh", self.exact_linear(first, pool)), score)


def convert(checkpoint: Path, target: Path) -> None:
    """Write `graph.onnx` and the `words`, `positions` and `types` tables into `target`."""
    config = json.loads((checkpoint / "config.json").read_bytes())
    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): value
        for name, value in load_file(checkpoint / "model.safetensors").items()
    }
    builder = _Builder(weights, config["layer_norm_eps"])
    hidden = builder.normalise("embeddings", "embeddings.LayerNorm")
    for number in range(config["num_hidden_layers"]):
        hidden = builder.block(hidden, f"encoder.layer.{number}", config["num_attention_heads"])
    output = builder.head(hidden, config["architectures"][0])
    graph = helper.make_graph(
        builder.nodes,
        "encoder",
        [
            helper.make_tensor_value_info(
                "embeddings", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]]
            )
        ],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
        builder.constants,
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(graph, opset_imports=versions, ir_version=8)
    (target / "graph.onnx").write_bytes(model.SerializeToString())

    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    np.save(target / "words.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))
    np.save(target / "positions.npy", weights["embeddings.position_embeddings.weight"][first_position:])
    np.save(target / "types.npy", weights["embeddings.token_type_embeddings.weight"])
