"""Faster forms of attention's products and of the layer norm, with their gradients.

They are for a CPU on which TensorFlow leaves oneDNN off, where its own take three times as long.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from tf_models.keras_internals import onednn_is_on
from tf_models.layers.attention import SelfAttention
from tf_models.layers.basic import Tensor, full
from tf_models.layers.norms import LayerNorm
from tf_models.layers.tree import named_layers, replaced
from tf_models.optimise.onednn import batch_matmul, has_kernels


def are_faster() -> bool:
    return has_kernels() and not onednn_is_on() and not tf.config.get_visible_devices("GPU")


@contextmanager
def faster_kernels(model: keras.Layer) -> Iterator[None]:
    with ExitStack() as stack:
        for layer in named_layers(model).values():
            if isinstance(layer, SelfAttention):
                stack.enter_context(replaced(layer, "product", _product))
            elif isinstance(layer, LayerNorm):
                stack.enter_context(replaced(layer, "call", partial(_layer_norm, layer)))
        yield


def _product(a: Tensor, b: Tensor, transpose_b: bool = False) -> Tensor:
    @tf.custom_gradient
    def product(a: Tensor, b: Tensor) -> tuple[Tensor, Callable[[Tensor], Any]]:
        def gradients(dy: Tensor) -> tuple[Tensor, Tensor]:
            left, right = (dy, a) if transpose_b else (a, dy)
            db = batch_matmul(left, right, False, transpose_a=True)
            return batch_matmul(dy, b, not transpose_b), db

        return batch_matmul(a, b, transpose_b), gradients

    return product(a, b)


def _layer_norm(layer: LayerNorm, x: Tensor, valid: Tensor | None = None) -> Tensor:
    def mean(values: Tensor) -> Tensor:
        return tf.reduce_sum(values, 1, keepdims=True) / layer.width

    @tf.custom_gradient
    def standardize(x: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        x -= mean(x)
        scale = tf.math.rsqrt(mean(x * x) + layer.epsilon)
        y = x * scale
        return y, lambda dy: (dy - mean(dy) - y * mean(dy * y)) * scale

    y = standardize(tf.reshape(full(x), [-1, layer.width])) * layer.gamma
    y = tf.nn.bias_add(y, tf.convert_to_tensor(layer.beta))
    return y if x.shape.rank == 2 else tf.reshape(y, tf.shape(x))
