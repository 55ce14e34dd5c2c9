"""Products and norms for inference, with their operands stored as they are used."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import tensorflow as tf

from tf_models.keras_internals import onednn_is_on
from tf_models.layers.basic import Layer, Tensor
from tf_models.layers.norms import LayerNorm
from tf_models.layers.products import Conv1D, Dense, GroupedConv1D, Product


def variables(operands: Sequence[Any]) -> list[tf.Variable]:
    return [tf.Variable(tf.convert_to_tensor(x), trainable=False) for x in operands]


def read(stored: Sequence[Any]) -> list[Tensor]:
    return [value.read_value() for value in stored]


class Reducible(Layer):
    """A part of a folded model that has a precision of its own."""

    precision = tf.float32

    def cast(self, precision: tf.DType) -> Self:
        raise NotImplementedError

    def work(self, y: Tensor, **arguments: Any) -> int:
        """The multiplications of the call that gave `y`."""
        raise NotImplementedError


class Folded(Product, Reducible):
    SETTINGS: ClassVar[tuple[str, ...]]

    def __init__(
        self, layer: Any, operands: Sequence[Tensor], precision: tf.DType = tf.float32
    ) -> None:
        Layer.__init__(self, layer.name)
        for setting in (*self.SETTINGS, "like_source"):
            setattr(self, setting, getattr(layer, setting))
        self.precision = precision
        self.stored = variables([tf.cast(x, precision) for x in self.laid_out(operands)])

    def laid_out(self, operands: Sequence[Tensor]) -> Sequence[Tensor]:
        """From the plain layer's layout to the stored one, or back."""
        return operands

    def operands(self) -> Sequence[Tensor]:
        return self.laid_out(read(self.stored))

    def cast(self, precision: tf.DType) -> Self:
        return type(self)(self, self.operands(), precision)

    def work(self, y: Tensor, **arguments: Any) -> int:
        return math.prod(y.shape[:-1]) * sum(math.prod(value.shape) for value in self.stored)


class FoldedDense(Folded, Dense):
    SETTINGS: ClassVar[tuple[str, ...]] = ("fan_in", "units")
    # Each call packs the kernel anew. oneDNN does that faster from its transpose, Eigen slower.
    transposed = onednn_is_on()

    def laid_out(self, operands: Sequence[Tensor]) -> Sequence[Tensor]:
        return [tf.transpose(operands[0]), *operands[1:]] if self.transposed else operands

    def product(self, x: Tensor, kernel: Tensor) -> Tensor:
        return tf.matmul(x, kernel, transpose_b=self.transposed)

    def multiply(self, x: Tensor) -> Tensor:
        kernel, *bias = read(self.stored)
        y = self.product(tf.cast(x, self.precision), kernel)
        return tf.nn.bias_add(y, *bias) if bias else y


class FoldedConv1D(FoldedDense, Conv1D):
    SETTINGS = ("fan_in", "units", "size", "stride")


class FoldedGroupedConv1D(Folded, GroupedConv1D):
    SETTINGS = ("size", "groups", "run")


class FoldedLayerNorm(LayerNorm):
    def __init__(self, plain: LayerNorm) -> None:
        Layer.__init__(self, plain.name)
        self.width, self.epsilon = plain.width, plain.epsilon
        self.stored = variables([plain.gamma, plain.beta])

    @property
    def gamma(self) -> Tensor:  # type: ignore[override]
        return self.stored[0].read_value()

    @property
    def beta(self) -> Tensor:  # type: ignore[override]
        return self.stored[1].read_value()
