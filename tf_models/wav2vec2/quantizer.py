"""The Gumbel product quantizer that makes wav2vec2's pretraining targets."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tf_models.layers.basic import Layer, Tensor
from tf_models.layers.products import Dense
from weights.configs.encoders import QuantizerConfig


class Choices(Dense):
    def kernel_weight(self, shape: Sequence[int], fan_in: int, name: str = "kernel") -> Any:
        # Unit-variance weights, as in the paper's code: the choice must outweigh the noise.
        return self.add_weight(shape, keras.initializers.RandomNormal(stddev=1.0), name=name)


class Quantizer(Layer):
    """Picks one codeword from each group. Sources differ only in their names and shapes."""

    def __init__(self, c: QuantizerConfig) -> None:
        super().__init__(c.name)
        self.groups, self.codewords, self.rate = c.groups, c.codewords, c.dropout
        self.projection = Choices(c.projection, c.inputs, c.groups * c.codewords)
        uniform = keras.initializers.RandomUniform(0.0, 1.0)
        self.codebook = self.add_weight(tuple(c.codebook_shape), uniform, name=c.codebook)

    def call(
        self, x: Tensor, noise: Tensor | None = None, temperature: Tensor | float = 1.0
    ) -> tuple[Tensor, Tensor, Tensor]:
        """For x [batch, frames, inputs]: the codevectors, their indices and each code's share.

        With Gumbel `noise` [batch, frames, groups, codewords] the choice is random and passes
        gradients straight through; without it, the best codeword wins.
        """
        batch, frames = tf.shape(x)[0], tf.shape(x)[1]
        logits = tf.reshape(self.projection(x), [batch, frames, self.groups, self.codewords])
        codes = tf.argmax(logits if noise is None else logits + noise, -1)
        choice = shares = tf.one_hot(codes, self.codewords)
        if noise is not None:
            soft = tf.nn.softmax((logits + noise) / temperature)
            choice, shares = choice + (soft - tf.stop_gradient(soft)), tf.nn.softmax(logits)
        depth = self.codebook.shape[-1]
        codebook = tf.reshape(self.codebook, [self.groups, self.codewords, depth])
        vectors = tf.einsum("btgv,gvd->btgd", choice, codebook)
        return tf.reshape(vectors, [batch, frames, self.groups * depth]), codes, shares
