"""Checks of a model's input, inside the graph."""

from typing import Any

import tensorflow as tf

from tf_models.layers.basic import Tensor


def require(condition: Tensor, message: str) -> Any:
    return tf.debugging.Assert(tf.reduce_all(condition), [message])
