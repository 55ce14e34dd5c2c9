"""Layers after a speech encoder. A head is a list of specs: a kind, a name and its settings."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_models.layers.basic import (
    Activation,
    Dense,
    Layer,
    LayerNorm,
    Tensor,
    dropout,
    full,
    masked_mean,
)
from tf_models.layers.transformer import Transformer


class Dropout(Layer):
    def __init__(self, name: str, rate: float) -> None:
        super().__init__(name)
        self.rate = rate

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return dropout(x, self.rate, training)


class Pooling(Layer):
    """[batch, frames, width] -> the mean over time and, if asked, the standard deviation."""

    def __init__(self, name: str, deviation: bool = False) -> None:
        super().__init__(name)
        self.deviation = deviation

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        mean = masked_mean(x, valid)
        if not self.deviation:
            return mean[:, 0]
        count = tf.reduce_sum(full(valid), 1, keepdims=True)
        variance = masked_mean(tf.square(x - mean), valid)[:, 0] * count / tf.maximum(count - 1, 1)
        return tf.concat([mean[:, 0], tf.sqrt(variance) + 1e-5], 1)


def batch_norm(name: str, width: int, epsilon: float, momentum: float) -> keras.Layer:
    layer = keras.layers.BatchNormalization(
        name=name, epsilon=epsilon, momentum=momentum, synchronized=True, dtype="float32"
    )
    layer.build((None, None, width))
    return layer


KINDS: dict[str, Callable[..., keras.Layer]] = {
    "activation": Activation,
    "batch_norm": batch_norm,
    "dense": Dense,
    "dropout": Dropout,
    "layer_norm": LayerNorm,
    "pooling": Pooling,
    "transformer": Transformer,
}


def make_layer(kind: str, **settings: Any) -> keras.Layer:
    return KINDS[kind](**settings)


def apply_head(layers: list[keras.Layer], x: Tensor, valid: Tensor) -> Tensor:
    for layer in layers:
        if isinstance(layer, Pooling | Transformer):
            x = layer(x, valid=valid)
        elif isinstance(layer, keras.layers.BatchNormalization):
            x = layer(x, mask=valid)
        else:
            x = full(layer(x))
    return x
