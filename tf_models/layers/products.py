"""Layers that are matrix products: nearly all of a model's weights and arithmetic."""

import math
from collections.abc import Sequence

import tensorflow as tf

from tf_models.layers.basic import Layer, Tensor, frame, full, pad_steps

Shape = int | tuple[int, ...]


class Product(Layer):
    precision = tf.float32

    def operands(self) -> Sequence[Tensor]:
        """The weights in the form that `call` uses."""
        raise NotImplementedError


class Dense(Product):
    """A linear layer or 1x1 convolution; the kernel's shape is `inputs + outputs`.

    On [tokens, width] it is a bare MatMul and BiasAdd, which TensorFlow fuses with the
    activation or residual sum that follows.
    """

    mixed: str | None = None  # the type that it multiplies in under a mixed policy

    def __init__(self, name: str, inputs: Shape, outputs: Shape, bias: bool = True) -> None:
        super().__init__(name)
        ins, outs = ((n,) if isinstance(n, int) else tuple(n) for n in (inputs, outputs))
        self.fan_in, self.units = math.prod(ins), math.prod(outs)
        self.kernel = self.kernel_weight(ins + outs, self.fan_in)
        self.bias = self.add_weight(outs, "zeros", name="bias") if bias else None

    def operands(self) -> Sequence[Tensor]:
        kernel = tf.reshape(self.kernel, [self.fan_in, self.units])
        return [kernel] if self.bias is None else [kernel, tf.reshape(self.bias, [-1])]

    def multiply(self, x: Tensor) -> Tensor:
        """[tokens, fan_in] -> [tokens, units]"""
        kernel, *bias = self.operands()
        if self.mixed:
            x, kernel = tf.cast(x, self.mixed), tf.cast(kernel, self.mixed)
        y = full(x @ kernel)
        return tf.nn.bias_add(y, *bias) if bias else y

    def call(self, x: Tensor) -> Tensor:
        if x.shape.rank == 2:
            return self.multiply(x)
        y = self.multiply(tf.reshape(x, [-1, self.fan_in]))
        return tf.reshape(y, [*tf.unstack(tf.shape(x))[:-1], self.units])


class Conv1D(Dense):
    """An unpadded convolution: [batch, steps, inputs] -> [batch * frames, outputs].

    It is a product with the stacked frames, because TensorFlow fuses GELU with a MatMul and
    not with a convolution.
    """

    def __init__(
        self, name: str, inputs: int, outputs: int, size: int, stride: int, bias: bool
    ) -> None:
        super().__init__(name, (size, inputs), outputs, bias)
        self.size, self.stride = size, stride

    def call(self, x: Tensor) -> Tensor:
        frames = frame(tf.cast(x, self.precision), self.size, self.stride)
        return self.multiply(tf.reshape(frames, [-1, self.fan_in]))


class GroupedConv1D(Product):
    """Pads by half a kernel on both sides.

    Each group is one product: every run of a few steps meets every run of that many taps. The
    results are then shifted and summed. Keras's Conv1D would go through XLA, which the server
    disables. TensorFlow's own convolution has a slow gradient for so long a kernel, and is 200
    times slower with oneDNN on a CPU without AVX-512.
    """

    def __init__(self, name: str, width: int, size: int, groups: int, weight_norm: bool) -> None:
        super().__init__(name)
        self.size, self.groups, self.run = size, groups, math.gcd(size, 16)
        shape, name = (size, width // groups, width), "kernel_v" if weight_norm else "kernel"
        self.kernel = self.kernel_weight(shape, size * shape[1], name)
        self.gain = self.add_weight((size, 1, 1), "ones", name="kernel_g") if weight_norm else None
        self.bias = self.add_weight((width,), "zeros", name="bias")

    def operands(self) -> Sequence[Tensor]:
        """The bias, and each group's [run * channels, runs * channels]."""
        kernel = tf.convert_to_tensor(self.kernel)
        if self.gain is not None:  # one norm for each tap
            kernel *= self.gain * tf.math.rsqrt(tf.reduce_sum(kernel**2, [1, 2], keepdims=True))
        channels = kernel.shape[1]
        kernel = tf.reshape(kernel, [-1, self.run * channels, self.groups, channels])
        kernel = tf.reshape(tf.transpose(kernel, [2, 1, 0, 3]), [kernel.shape[1] * self.groups, -1])
        return [self.bias, *tf.split(kernel, self.groups)]

    def call(self, x: Tensor) -> Tensor:
        bias, *kernels = self.operands()
        batch, steps, channels = tf.shape(x)[0], tf.shape(x)[1], x.shape[2] // self.groups
        run, runs, half = self.run, self.size // self.run, self.size // 2
        # The first and last frames are all padding, so they stand for any further out.
        x, shifts = pad_steps(tf.cast(x, bias.dtype), run, run), tf.range(runs)[:, None]
        starts = tf.range(steps + 2 * half - self.size + 1) + (shifts + 1) * run - half
        wanted = tf.clip_by_value(starts, 0, steps + run) * runs + shifts

        def convolve(group: Tensor, kernel: Tensor) -> Tensor:
            parts = tf.reshape(frame(group, run, 1), [-1, run * channels]) @ kernel
            parts = tf.gather(tf.reshape(parts, [batch, -1, channels]), wanted, axis=1)
            return tf.reduce_sum(full(parts), 1)

        groups = list(map(convolve, tf.split(x, self.groups, 2), kernels, strict=True))
        return tf.concat(groups, 2) + full(bias)
