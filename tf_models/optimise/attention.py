"""Self-attention for inference: one product for query, key and value."""

from types import SimpleNamespace
from typing import Any, Self

import tensorflow as tf

from tf_models.keras_internals import onednn_is_on
from tf_models.layers.attention import SelfAttention
from tf_models.layers.basic import Layer, Tensor
from tf_models.optimise.stored import FoldedDense, Reducible


def joint_operands(plain: SelfAttention) -> list[Tensor]:
    """The scale is in the query's weights, and the key has no bias.

    That bias adds the same amount to all of a query's scores, and softmax cancels it. Trained
    ones can be huge, so leaving it out also removes much rounding noise.
    """
    query = [x * plain.depth**-0.5 for x in plain.query.operands()]
    key_kernel, key_bias = plain.key.operands()
    key = [key_kernel, tf.zeros_like(key_bias)]
    return [tf.concat(parts, -1) for parts in zip(query, key, plain.value.operands(), strict=True)]


class Mixing(Reducible):
    """Each token's query, key and value, [batch * steps, 3 * width] -> [batch * steps, width]"""

    # oneDNN transposes faster than rows of `depth` values are gathered, and Eigen slower.
    transposes = onednn_is_on()

    def __init__(self, heads: int, depth: int, precision: tf.DType = tf.float32) -> None:
        super().__init__("scores")
        self.heads, self.depth, self.precision = heads, depth, precision

    def cast(self, precision: tf.DType) -> Self:
        return type(self)(self.heads, self.depth, precision)

    def work(self, y: Tensor, **arguments: Any) -> int:
        """Two products, and about as much again for softmax."""
        return 4 * int(tf.size(y)) * int(arguments["steps"])

    def product(self, a: Tensor, b: Tensor, transpose_b: bool = False) -> Tensor:
        return tf.matmul(a, b, transpose_b=transpose_b)

    def softmax(self, scores: Tensor) -> Tensor:
        return tf.nn.softmax(scores)

    def call(self, x: Tensor, steps: Tensor, bias: Tensor | None = None) -> Tensor:
        q, k, v = self._by_head(tf.cast(x, self.precision), steps)
        scores = _biased(self.product(q, k, transpose_b=True), bias)
        y = self._by_step(self.product(self.softmax(scores), v), steps)
        return tf.reshape(y, [-1, self.heads * self.depth])

    def _by_head(self, x: Tensor, steps: Tensor) -> list[Tensor]:
        """Three of [batch, heads, steps, depth]"""
        heads, depth = self.heads, self.depth
        if self.transposes:
            parts = tf.transpose(tf.reshape(x, [-1, steps, 3, heads, depth]), [2, 0, 3, 1, 4])
            return tf.split(tf.reshape(parts, [-1, heads, steps, depth]), 3)
        rows = tf.reshape(x, [-1, steps * 3 * heads, depth])
        queries = tf.range(heads)[:, None] + tf.range(steps) * 3 * heads
        return [tf.gather(rows, queries + part * heads, axis=1) for part in range(3)]

    def _by_step(self, y: Tensor, steps: Tensor) -> Tensor:
        """[batch, heads, steps, depth] -> [batch, steps, heads, depth]"""
        if self.transposes:
            return tf.transpose(y, [0, 2, 1, 3])
        rows = tf.reshape(y, [-1, self.heads * steps, self.depth])
        return tf.gather(rows, tf.range(steps)[:, None] + tf.range(self.heads) * steps, axis=1)


def _biased(scores: Tensor, bias: Tensor | None) -> Tensor:
    if bias is None:
        return scores
    bias = tf.cast(bias, scores.dtype)
    if bias.shape[2] != 1:
        return scores + bias
    # It only hides padding, and most requests have none.
    return tf.cond(tf.reduce_any(bias != 0), lambda: scores + bias, lambda: scores)


class FoldedAttention(Layer):
    def __init__(self, plain: SelfAttention) -> None:
        super().__init__(plain.name)
        width = plain.query.fan_in
        joint = SimpleNamespace(name="qkv", fan_in=width, units=3 * width, like_source=False)
        self.joint = FoldedDense(joint, joint_operands(plain))
        self.mixing = Mixing(plain.heads, plain.depth)
        self.out = FoldedDense(plain.out, plain.out.operands())

    def call(self, x: Tensor, steps: Tensor, bias: Tensor | None = None) -> Tensor:
        return self.out(self.mixing(self.joint(x), steps=steps, bias=bias))
