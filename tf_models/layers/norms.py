"""Norms. They compute in float32, whatever the precision of their input."""

import tensorflow as tf

from tf_models.keras_internals import onednn_is_on
from tf_models.layers.basic import Layer, Tensor, full, standardize


class Norm(Layer):
    def __init__(self, name: str, width: int, epsilon: float) -> None:
        super().__init__(name)
        self.width, self.epsilon = width, float(epsilon)
        self.gamma = self.add_weight((width,), "ones", name="gamma")
        self.beta = self.add_weight((width,), "zeros", name="beta")


class LayerNorm(Norm):
    """Statistics over the channels of each step."""

    def call(self, x: Tensor, valid: Tensor | None = None) -> Tensor:
        return self._as_batch_norm(full(x)) if onednn_is_on() else self._from_sums(full(x))

    def _from_sums(self, x: Tensor) -> Tensor:
        # With sums for the means, oneDNN does not take this for the norm that it fuses wrongly.
        x -= tf.reduce_sum(x, -1, keepdims=True) / self.width
        variance = tf.reduce_sum(tf.square(x), -1, keepdims=True) / self.width
        return x * tf.math.rsqrt(variance + self.epsilon) * self.gamma + self.beta

    def _as_batch_norm(self, x: Tensor) -> Tensor:
        """Without oneDNN, this takes three times as long."""
        # TensorFlow turns exactly these ops, a batch norm with one channel for each step, into
        # one oneDNN kernel. It also fuses the textbook formula, but then uses an epsilon of 1e-3.
        flat = x if x.shape.rank == 2 else tf.reshape(x, [-1, self.width])
        shape = tf.shape(flat)
        steps = shape[:1]
        y = tf.raw_ops.FusedBatchNormV3(
            x=tf.reshape(flat, [1, -1, self.width, 1]),
            scale=tf.fill(steps, 1.0),
            offset=tf.fill(steps, 0.0),
            mean=[],
            variance=[],
            epsilon=self.epsilon,
            data_format="NCHW",
        ).y
        y = tf.reshape(y, shape) * self.gamma + self.beta
        return y if x.shape.rank == 2 else tf.reshape(y, tf.shape(x))


class GlobalNorm(Norm):
    """Statistics over all steps and channels of a row: torch's GroupNorm with one group."""

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        return standardize(full(x), valid, self.epsilon) * self.gamma + self.beta


class InstanceNorm(Norm):
    """Statistics over the steps of each channel: torch's GroupNorm with a group per channel."""

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        return standardize(full(x), valid, self.epsilon, per_channel=True) * self.gamma + self.beta
