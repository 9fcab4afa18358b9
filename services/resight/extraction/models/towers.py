"""How each model's published weights become towers.

An image tower takes `patches` (1, n, side * side * 3), RGB from 0 to 255, and their `positions`; it returns
the embedding and the patch tokens. A text tower takes `tokens`, already looked up, and returns the embedding.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.contract.models import Architecture
from resight.extraction.models.graph import Affine, Block, Graph
from resight.extraction.models.native.tower import packed
from resight.vision.arrays import Floats

Weights = Callable[[str], Floats]
Files = Iterator[tuple[str, bytes | NDArray[Any]]]  # graphs and look-up tables, by file name

DEPTH = 12
DINOV2_BLOCK = (
    *("norm1", "attention.attention.query", "attention.attention.key", "attention.attention.value"),
    *("attention.output.dense", "norm2", "mlp.fc1", "mlp.fc2"),
)
SIGLIP_BLOCK = (
    *("layer_norm1", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    *("self_attn.out_proj", "layer_norm2", "mlp.fc1", "mlp.fc2"),
)
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def dinov2(weights: Weights, quantized: bool) -> Files:
    graph = Graph("Gelu", quantized, exact_narrowing=False)
    positions = weights("embeddings.position_embeddings")
    convolution = _layer(weights, "embeddings.patch_embeddings.projection")
    projection = _projection(convolution, IMAGENET_MEAN, IMAGENET_DEVIATION)
    class_token, last_norm = weights("embeddings.cls_token") + positions[:, :1], _layer(weights, "layernorm")
    blocks = [_dinov2_block(weights, f"encoder.layer.{n}") for n in range(DEPTH)]
    tokens = graph.operator("Concat", class_token, _embedded_patches(graph, projection), axis=1)
    tokens = graph.norm(graph.encoder(tokens, blocks), last_norm)
    outputs = _sliced(graph, tokens, 0, 1), _sliced(graph, tokens, 1, None)
    yield "image.onnx", graph.serialized(("patches", "positions"), outputs)
    yield "positions.npy", positions[0, 1:]
    if quantized:
        for name, array in packed(projection, class_token, blocks, last_norm)._asdict().items():
            yield f"{name}.npy", array


def siglip(weights: Weights, quantized: bool) -> Files:
    yield "image.onnx", _siglip_image(lambda name: weights(f"vision_model.{name}"), quantized)
    yield "positions.npy", weights("vision_model.embeddings.position_embedding.weight")
    yield "text.onnx", _siglip_text(lambda name: weights(f"text_model.{name}"), quantized)
    yield "words.npy", weights("text_model.embeddings.token_embedding.weight").astype(np.float16)


def _siglip_image(weights: Weights, quantized: bool) -> bytes:
    # A few huge activations enter the narrowing products: bytes there would flatten all the others.
    graph = Graph("FastGelu", quantized, exact_narrowing=True)
    projection = _projection(_layer(weights, "embeddings.patch_embedding"), (0.5,) * 3, (0.5,) * 3)
    tokens = _embedded_patches(graph, projection)
    tokens = graph.norm(graph.encoder(tokens, _siglip_blocks(weights)), _layer(weights, "post_layernorm"))

    stacked = (np.split(weights(f"head.attention.in_proj_{part}"), 3) for part in Affine._fields)
    query, key, value = map(Affine, *stacked, strict=True)
    probe = weights("head.probe") @ query.weight.T + query.bias
    pooled = graph.attention(probe, tokens, key, value, exact=True)
    pooled = graph.linear(pooled, _layer(weights, "head.attention.out_proj"))
    norm, widen, narrow = (_layer(weights, f"head.{name}") for name in ("layernorm", "mlp.fc1", "mlp.fc2"))
    return graph.serialized(
        ("patches", "positions"), (graph.mlp(pooled, norm, widen, narrow, exact=True), tokens)
    )


def _siglip_text(weights: Weights, quantized: bool) -> bytes:
    graph = Graph("FastGelu", quantized, exact_narrowing=True)
    tokens = graph.operator("Add", "tokens", weights("embeddings.position_embedding.weight"))
    tokens = graph.encoder(tokens, _siglip_blocks(weights))
    last = graph.norm(_sliced(graph, tokens, -1, None), _layer(weights, "final_layer_norm"))
    return graph.serialized(("tokens",), (graph.linear(last, _layer(weights, "head")),))


def _projection(convolution: Affine, mean: tuple[float, ...], deviation: tuple[float, ...]) -> Affine:
    """The model's first convolution as a matrix product, with its colour normalisation folded in."""
    weight = convolution.weight.transpose(0, 2, 3, 1) / np.array(deviation, np.float32)
    bias = convolution.bias - (weight @ np.array(mean, np.float32)).sum(axis=(1, 2))
    return Affine(np.asarray(weight.reshape(len(bias), -1) / 255, np.float32), bias)


def _embedded_patches(graph: Graph, projection: Affine) -> str:
    return graph.operator("Add", graph.linear("patches", projection), "positions")


def _dinov2_block(weights: Weights, prefix: str) -> Block:
    def scaled(layer: Affine, name: str) -> Affine:
        scale = weights(f"{prefix}.{name}.lambda1")
        return Affine(layer.weight * scale[:, None], layer.bias * scale)

    block = Block(*(_layer(weights, f"{prefix}.{name}") for name in DINOV2_BLOCK))
    return block._replace(
        attention_out=scaled(block.attention_out, "layer_scale1"), narrow=scaled(block.narrow, "layer_scale2")
    )


def _siglip_blocks(weights: Weights) -> Iterator[Block]:
    for n in range(DEPTH):
        yield Block(*(_layer(weights, f"encoder.layers.{n}.{name}") for name in SIGLIP_BLOCK))


def _layer(weights: Weights, name: str) -> Affine:
    return Affine(weights(f"{name}.weight"), weights(f"{name}.bias"))


def _sliced(graph: Graph, tokens: str, start: int, stop: int | None) -> str:
    return graph.operator("Slice", tokens, np.array([start]), np.array([stop or 2**31]), np.array([1]))


BUILDERS: dict[Architecture, Callable[[Weights, bool], Files]] = {"dinov2": dinov2, "siglip": siglip}
