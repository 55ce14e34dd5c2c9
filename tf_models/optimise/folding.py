"""An export's weights: folded once, cast to their precision and held outside the Keras model."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import tensorflow as tf

from tf_models.layers.basic import FROZEN, Layer
from tf_models.layers.tree import named_layers

Operands = dict[int, list[Any]]


def freeze(model: keras.Model, reduced: Collection[str] = ()) -> Operands:
    """Every layer's operands; those of the layers named in `reduced` are bfloat16."""
    operands: Operands = {}
    for name, layer in named_layers(model).items():
        if isinstance(layer, Layer):
            dtype = tf.bfloat16 if name in reduced else tf.float32
            operands[id(layer)] = [
                tf.Variable(tf.cast(value, dtype), trainable=False, name=name)
                for value in layer.exported()
            ]
    return operands


@contextmanager
def using(operands: Operands) -> Iterator[None]:
    token = FROZEN.set(operands)
    try:
        yield
    finally:
        FROZEN.reset(token)
