"""Layers that do once, ahead of time, what the plain ones do on every call."""

from collections.abc import Sequence
from typing import ClassVar, Self

import keras
import tensorflow as tf

from tf_models.layers.attention import SelfAttention
from tf_models.layers.basic import Layer, Tensor, frame, full, masked_mean, zero_padding
from tf_models.layers.norms import InstanceNorm, LayerNorm
from tf_models.layers.products import Conv1D, Dense, GroupedConv1D, Product
from tf_models.model import SpeechModel
from tf_models.optimise.swapping import swap
from tf_models.wav2vec2.convolutions import ConvBlock


def fold(model: SpeechModel) -> SpeechModel:
    """The same model for inference only."""
    return swap(model, _folded)


def _folded(layer: keras.Layer) -> keras.Layer | None:
    match layer:
        case SelfAttention():
            return FoldedAttention(layer)
        case ConvBlock(norm=InstanceNorm()):
            return FoldedConvBlock(layer)
        case Conv1D():  # TensorFlow fuses a product with its activation only if it has a bias
            return FoldedConv1D(layer, [*layer.operands(), tf.zeros([layer.units])][:2])
        case Dense():
            return FoldedDense(layer, layer.operands())
        case LayerNorm():
            return FoldedLayerNorm(layer)
        case GroupedConv1D():
            return FoldedGroupedConv1D(layer, layer.operands())
    return None


def _variables(operands: Sequence[Tensor], precision: tf.DType = tf.float32) -> list[tf.Variable]:
    return [
        tf.Variable(tf.cast(tf.convert_to_tensor(x), precision), trainable=False) for x in operands
    ]


class Folded(Product):
    """A product whose operands are stored as it uses them."""

    SETTINGS: ClassVar[tuple[str, ...]]

    def __init__(
        self, layer: Product, operands: Sequence[Tensor], precision: tf.DType = tf.float32
    ) -> None:
        Layer.__init__(self, layer.name)
        for setting in (*self.SETTINGS, "like_source"):
            setattr(self, setting, getattr(layer, setting))
        self.precision = precision
        self.stored = _variables(operands, precision)

    def operands(self) -> Sequence[Tensor]:
        return [value.read_value() for value in self.stored]

    def cast(self, precision: tf.DType) -> Self:
        return type(self)(self, self.operands(), precision)


class FoldedDense(Folded, Dense):
    SETTINGS = ("fan_in", "units")


class FoldedConv1D(Folded, Conv1D):
    SETTINGS = ("fan_in", "units", "size", "stride")


class FoldedGroupedConv1D(Folded, GroupedConv1D):
    SETTINGS = ("size", "groups")


class FoldedLayerNorm(LayerNorm):
    def __init__(self, plain: LayerNorm) -> None:
        Layer.__init__(self, plain.name)
        self.width, self.epsilon = plain.width, plain.epsilon
        self.stored = _variables([plain.gamma, plain.beta])

    @property
    def gamma(self) -> Tensor:  # type: ignore[override]
        return self.stored[0].read_value()

    @property
    def beta(self) -> Tensor:  # type: ignore[override]
        return self.stored[1].read_value()


class FoldedAttention(SelfAttention):
    """The scale is in the query's weights, and the key has no bias.

    That bias adds the same amount to all of a query's scores, and softmax cancels it. Trained
    ones can be huge, so leaving it out also removes much rounding noise.
    """

    def __init__(self, plain: SelfAttention) -> None:
        Layer.__init__(self, plain.name)
        self.heads, self.depth, self.rate = plain.heads, plain.depth, plain.rate
        self.query = FoldedDense(
            plain.query, [x * self.depth**-0.5 for x in plain.query.operands()]
        )
        self.key = FoldedDense(plain.key, plain.key.operands()[:1])
        self.query.like_source = self.key.like_source = False
        self.value = FoldedDense(plain.value, plain.value.operands())
        self.out = FoldedDense(plain.out, plain.out.operands())

    def scaled_query(self, x: Tensor) -> Tensor:
        return self.query(x)


class FoldedConvBlock(ConvBlock):
    """One row of raw audio, with the norm over time folded into the kernel.

    Each channel's statistics follow from the small covariance matrix of the input frames, which
    saves several passes over the model's largest activation.
    """

    def __init__(self, plain: ConvBlock) -> None:
        Layer.__init__(self, plain.name)
        self.config, self.epsilon, self.act = plain.config, plain.norm.epsilon, plain.act
        # The norm cancels the convolution's bias.
        self.stored = _variables([plain.conv.operands()[0], plain.norm.gamma, plain.norm.beta])

    def call(self, x: Tensor, lengths: Tensor) -> Tensor:
        kernel, gamma, beta = (value.read_value() for value in self.stored)
        valid = self.valid_frames(x, lengths)
        frames = tf.cast(frame(x, self.config.size, self.config.stride), tf.float64)
        frames = tf.squeeze(zero_padding(frames - masked_mean(frames, valid), valid), 0)
        covariance = tf.matmul(frames, frames, transpose_a=True)
        covariance /= tf.reduce_sum(tf.cast(valid, tf.float64))
        taps = tf.cast(kernel, tf.float64)
        variance = full(tf.reduce_sum(taps * (covariance @ taps), 0))
        scaled = kernel * gamma * tf.math.rsqrt(variance + self.epsilon)
        return self.act(tf.nn.bias_add(full(frames) @ scaled, beta))[None]
