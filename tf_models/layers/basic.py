"""Building blocks. Activations are channels-last, and each layer carries its torch module's name.

A name may span several torch modules, as in "norm1.norm". `valid` is a boolean [batch, steps]
that is False on padding.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

type Tensor = tf.Tensor

if keras.backend.backend() != "tensorflow":
    raise ImportError("tf_models needs Keras's TensorFlow backend. Set KERAS_BACKEND=tensorflow.")

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": tf.nn.relu,
    "gelu": lambda x: x * 0.5 * (1 + tf.math.erf(x * 0.5**0.5)),  # tf.nn.gelu's erfc is slower
    "gelu_tanh": lambda x: tf.nn.gelu(x, approximate=True),
    "silu": tf.nn.silu,
    "tanh": tf.tanh,
    "sigmoid": tf.sigmoid,
    "log_softmax": tf.nn.log_softmax,
}


def full(x: Tensor) -> Tensor:
    """Matrix products may come out in bfloat16; norms and residual sums are float32."""
    return tf.cast(x, tf.float32)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    return tf.nn.dropout(x, rate) if training and rate else x


def zero_padding(x: Tensor, valid: Tensor) -> Tensor:
    """Zero the padded steps of [batch, steps, ...]."""
    for _ in range(x.shape.rank - 2):
        valid = valid[..., None]
    return tf.where(valid, x, tf.zeros((), x.dtype))


def masked_mean(x: Tensor, valid: Tensor) -> Tensor:
    """[batch, steps, ...] -> [batch, 1, ...]"""
    count = tf.reduce_sum(tf.cast(valid, x.dtype), 1)
    count = tf.reshape(count, [-1] + [1] * (x.shape.rank - 1))
    return tf.reduce_sum(zero_padding(x, valid), 1, keepdims=True) / count


def standardize(x: Tensor, valid: Tensor, epsilon: float, per_channel: bool = False) -> Tensor:
    """Zero mean and unit variance over each row's valid steps and, by default, its channels."""
    inner = [] if per_channel else list(range(2, x.shape.rank))

    def mean(values: Tensor) -> Tensor:
        return masked_mean(tf.reduce_mean(values, inner, keepdims=True), valid)

    x = x - mean(x)
    return x * tf.math.rsqrt(mean(tf.square(x)) + epsilon)


def frame(x: Tensor, size: int, stride: int) -> Tensor:
    """[batch, steps, channels] -> [batch, frames, size * channels]"""
    if size == stride:
        frames = x[:, : tf.shape(x)[1] // size * size]
    else:
        starts = tf.range(0, tf.shape(x)[1] - size + 1, stride)
        frames = tf.gather(x, starts[:, None] + tf.range(size), axis=1)
    return tf.reshape(frames, [tf.shape(x)[0], -1, size * x.shape[2]])


def pad_steps(x: Tensor, before: Any, after: Any) -> Tensor:
    return tf.pad(x, [[0, 0], [before, after]] + [[0, 0]] * (x.shape.rank - 2))


class SavedByModel:
    """Keras would save a layer's weights under our attribute names. The model saves them."""

    def save_own_variables(self, store: Any) -> None:
        pass

    def load_own_variables(self, store: Any) -> None:
        pass


class Layer(SavedByModel, keras.layers.Layer):
    """A layer that knows its sizes, so its weights exist from the start."""

    like_source = True  # False if its values are not those of the torch module of its name

    def __init__(self, name: str) -> None:
        super().__init__(name=name, dtype="float32", autocast=False)
        self.built = True

    def kernel_weight(self, shape: Sequence[int], fan_in: int, name: str = "kernel") -> Any:
        limit = fan_in**-0.5
        return self.add_weight(shape, keras.initializers.RandomUniform(-limit, limit), name=name)


class Activation(Layer):
    def __init__(self, name: str, function: str, slope: float = 0.0) -> None:
        super().__init__(name)
        self.function, self.slope = function, slope

    def call(self, x: Tensor) -> Tensor:
        if self.function == "leaky_relu":
            return tf.nn.leaky_relu(x, self.slope)
        return ACTIVATIONS[self.function](x)


class PReLU(Layer):
    """One slope, shared by all channels."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.alpha = self.add_weight((1,), keras.initializers.Constant(0.25), name="alpha")

    def call(self, x: Tensor) -> Tensor:
        return tf.where(x > 0, x, self.alpha * x)
