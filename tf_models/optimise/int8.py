"""Products of bytes and int8 weights."""

from typing import Any

import numpy as np
import tensorflow as tf

from tf_models.layers.basic import ACTIVATIONS, Layer, Tensor, full
from tf_models.layers.products import Dense
from tf_models.optimise import onednn
from tf_models.optimise.forms import ROTATION, TURNED
from tf_models.optimise.grids import Grid, steps_of
from tf_models.optimise.stored import read, variables


class Int8Dense(Dense):
    """It may apply the `activation` that follows. After a ReLU, it may also round its result to
    the next product's grid, which is `output`.
    """

    precision = tf.int8

    def __init__(
        self,
        layer: Dense,
        grid: Grid,
        vnni: bool,
        activation: str | None = None,
        output: Grid | None = None,
    ) -> None:
        Layer.__init__(self, layer.name)
        self.fan_in, self.units, self.grid = layer.fan_in, layer.units, grid
        self.vnni, self.activation, self.to_bytes = vnni, activation, output is not None
        self.like_source = layer.like_source and not activation

        kernel, bias = (np.asarray(tf.transpose(x)) for x in layer.operands())
        scaled = grid.form.of_kernel(kernel) * np.float32(grid.step)
        steps = np.maximum(steps_of(scaled, vnni), _least_step(bias))
        rounded = np.rint(scaled / steps[:, None])
        # The bias takes away the grid's zero, and the mean of what rounding the kernel adds.
        mean_bytes = grid.form.of_input(grid.mean) / grid.step + grid.zero
        bias = bias + _times(kernel, grid.mean) - _times(rounded, mean_bytes) * steps
        if output:
            steps, bias = steps / output.sizes, bias / output.sizes
        before = [x for x in (grid.form.centre, grid.form.shrink) if x is not None]
        floats = (x.astype(np.float32) for x in (steps, bias, *before))
        self.stored = variables([tf.transpose(rounded.astype(np.int8)), *floats])

    def _as_bytes(self, x: Tensor) -> Tensor:
        grid, before = self.grid, read(self.stored[3:])
        if grid.form.centre is not None:
            x -= before[0]
        if grid.form.shrink is not None:
            x *= before[-1]
        if grid.form.rotates:
            x = tf.reshape(tf.reshape(x, [-1, TURNED]) @ ROTATION, [-1, self.fan_in])
        return onednn.as_bytes(x, -grid.zero * grid.step, (255 - grid.zero) * grid.step)

    def multiply(self, x: Tensor) -> Tensor:
        operands = read(self.stored[:3])
        if x.dtype != tf.uint8:
            x = self._as_bytes(full(x))
        if tf.executing_eagerly():  # the same sums in float32, which needs no graph for each layer
            kernel, steps, bias = operands
            y = self._activated(full(x) @ full(kernel) * steps + bias)
            return onednn.as_bytes(y, 0.0, 255.0) if self.to_bytes else y
        if self.vnni:
            return onednn.int8_matmul(x, operands, self.activation, self.to_bytes)
        y = onednn.int8_convolution(x, operands, self.to_bytes)
        return y if self.to_bytes else self._activated(y)

    def _activated(self, y: Tensor) -> Tensor:
        return ACTIVATIONS[self.activation](y) if self.activation else y


def _least_step(bias: np.ndarray) -> np.ndarray:
    """The bias is added to the 32-bit sums in units of the step, also in an all-zero column."""
    return np.maximum(np.abs(bias) / 2**28, 1e-30)


def _times(matrix: np.ndarray, column: np.ndarray) -> np.ndarray:
    return np.einsum("ij,j", matrix, column.astype(np.float64))


class Absorbed(Layer):
    """Stands where an activation was that the product before it now applies."""

    like_source = False

    def call(self, x: Any) -> Any:
        return x
