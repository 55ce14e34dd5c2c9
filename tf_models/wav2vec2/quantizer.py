"""The Gumbel product quantizer that makes wav2vec2's pretraining targets."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from tf_models.layers.basic import Dense, Layer, Tensor


class Quantizer(Layer):
    """Picks one codeword from each group. Sources differ only in their names and shapes."""

    def __init__(
        self,
        name: str,
        projection: str,
        codebook: str,
        codebook_shape: Sequence[int],
        inputs: int,
        groups: int,
        codewords: int,
        dropout: float,
    ) -> None:
        super().__init__(name)
        self.groups, self.codewords, self.rate = groups, codewords, dropout
        self.projection = Dense(projection, inputs, groups * codewords)
        # Unit-variance weights, as in the paper's code: the choice must outweigh the noise.
        self.projection.kernel.assign(tf.random.normal(self.projection.kernel.shape))
        uniform = keras.initializers.RandomUniform(0.0, 1.0)
        self.codebook = self.add_weight(tuple(codebook_shape), uniform, name=codebook)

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
