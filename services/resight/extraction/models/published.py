"""Each model's published weights, under the names and in the form that the towers use."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.contract.models import Architecture
from resight.extraction.models.towers import DEPTH, Modality
from resight.vision.arrays import Floats

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
DINOV2_BLOCK = (
    *("norm1", "attention.attention.query", "attention.attention.key", "attention.attention.value"),
    *("attention.output.dense", "norm2", "mlp.fc1", "mlp.fc2"),
)
SIGLIP_BLOCK = (
    *("layer_norm1", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    *("self_attn.out_proj", "layer_norm2", "mlp.fc1", "mlp.fc2"),
)


class Linear(NamedTuple):
    weight: Floats  # (outputs, inputs)
    bias: Floats
    exact: bool = False  # It is not to be computed in bytes.
    spiky: bool = False  # A few tokens have huge inputs, which would flatten all others on a shared scale.


type Published = Callable[[str], Floats]
# A norm is its gains above its biases. Weights are read as they are needed, as a model may be large.
type Weights = Iterator[tuple[str, Linear | Floats]]


class Parts(NamedTuple):
    towers: dict[Modality, Weights]
    tables: dict[str, NDArray[Any]]  # from which the towers' inputs are looked up


def dinov2(published: Published) -> Parts:
    positions = published("embeddings.position_embeddings")[0]

    def image() -> Weights:
        convolution = _linear(published, "embeddings.patch_embeddings.projection")
        yield "projection", _projection(convolution, IMAGENET_MEAN, IMAGENET_DEVIATION)
        yield "class_token", published("embeddings.cls_token")[0] + positions[:1]
        for n in range(DEPTH):
            within = _within(published, f"encoder.layer.{n}")
            layers = [_linear(within, name) for name in DINOV2_BLOCK]
            for index, name in (4, "layer_scale1"), (7, "layer_scale2"):
                scale = within(f"{name}.lambda1")
                layers[index] = Linear(layers[index].weight * scale[:, None], layers[index].bias * scale)
            yield from _block(n, layers)
        yield "last_norm", _norm(_linear(published, "layernorm"))

    return Parts({"image": image()}, {"positions": positions[1:]})


def siglip(published: Published) -> Parts:
    vision, text = _within(published, "vision_model"), _within(published, "text_model")
    tables: dict[str, NDArray[Any]] = {
        "positions": vision("embeddings.position_embedding.weight"),
        "words": text("embeddings.token_embedding.weight").astype(np.float16),
    }
    return Parts({"image": _siglip_image(vision), "text": _siglip_text(text)}, tables)


def _siglip_image(published: Published) -> Weights:
    yield "projection", _projection(_linear(published, "embeddings.patch_embedding"), (0.5,) * 3, (0.5,) * 3)
    yield from _siglip_encoder(published, "post_layernorm")
    # The head attends with one learned probe. As a bias, that is every token's query.
    head = _within(published, "head")
    weight, bias = head("attention.in_proj_weight").copy(), head("attention.in_proj_bias").copy()
    width = weight.shape[1]
    bias[:width] += weight[:width] @ head("probe").ravel()
    weight[:width] = 0
    yield "head.attention_in", Linear(weight, bias)
    yield "head.mlp_norm", _norm(_linear(head, "layernorm"))
    for ours, name in ("attention_out", "attention.out_proj"), ("widen", "mlp.fc1"), ("narrow", "mlp.fc2"):
        yield f"head.{ours}", _linear(head, name)._replace(exact=True)


def _siglip_text(published: Published) -> Weights:
    yield "word_positions", published("embeddings.position_embedding.weight")
    yield from _siglip_encoder(published, "final_layer_norm")
    yield "head", _linear(published, "head")._replace(exact=True)


def _siglip_encoder(published: Published, last_norm: str) -> Weights:
    for n in range(DEPTH):
        *layers, narrow = (_linear(published, f"encoder.layers.{n}.{name}") for name in SIGLIP_BLOCK)
        yield from _block(n, [*layers, narrow._replace(spiky=True)])
    yield "last_norm", _norm(_linear(published, last_norm))


def _block(number: int, layers: Sequence[Linear]) -> Weights:
    attention_norm, *attention_in, attention_out, mlp_norm, widen, narrow = layers
    weights, biases, *_ = zip(*attention_in, strict=True)
    yield f"{number}.attention_norm", _norm(attention_norm)
    yield f"{number}.attention_in", Linear(np.concatenate(weights), np.concatenate(biases))
    yield f"{number}.attention_out", attention_out
    yield f"{number}.mlp_norm", _norm(mlp_norm)
    yield f"{number}.widen", widen
    yield f"{number}.narrow", narrow


def _projection(convolution: Linear, mean: tuple[float, ...], deviation: tuple[float, ...]) -> Linear:
    """The model's first convolution as a matrix product, with its colour normalisation folded in."""
    weight = convolution.weight.transpose(0, 2, 3, 1) / np.array(deviation, np.float32)
    bias = convolution.bias - (weight @ np.array(mean, np.float32)).sum(axis=(1, 2))
    return Linear(
        np.asarray(weight.reshape(len(bias), -1) / 255, np.float32), np.asarray(bias, np.float32), exact=True
    )


def _linear(published: Published, name: str) -> Linear:
    return Linear(published(f"{name}.weight"), published(f"{name}.bias"))


def _norm(layer: Linear) -> Floats:
    return np.stack([layer.weight, layer.bias])


def _within(published: Published, prefix: str) -> Published:
    return lambda name: published(f"{prefix}.{name}")


READERS: dict[Architecture, Callable[[Published], Parts]] = {"dinov2": dinov2, "siglip": siglip}
