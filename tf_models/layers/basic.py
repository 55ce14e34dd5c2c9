"""Building blocks. Activations are channels-last, and each layer carries its torch module's name.

A name may span several torch modules, as in "norm1.norm". `valid` is a boolean [batch, steps]
that is False on padding.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, TypeAlias

import keras
import tensorflow as tf

Tensor: TypeAlias = tf.Tensor
Shape = int | tuple[int, ...]

if keras.backend.backend() != "tensorflow":
    raise ImportError("tf_models needs Keras's TensorFlow backend. Set KERAS_BACKEND=tensorflow.")

# While an export is traced, this gives each layer's operands in their folded and cast form.
FROZEN: ContextVar[Mapping[int, Sequence[Any]] | None] = ContextVar("frozen", default=None)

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
    starts = tf.range(0, tf.shape(x)[1] - size + 1, stride)
    frames = tf.gather(x, starts[:, None] + tf.range(size), axis=1)
    return tf.reshape(frames, [tf.shape(x)[0], -1, size * x.shape[2]])


def pad_steps(x: Tensor, before: Any, after: Any) -> Tensor:
    return tf.pad(x, [[0, 0], [before, after]] + [[0, 0]] * (x.shape.rank - 2))


class Layer(keras.layers.Layer):
    """A layer that knows its sizes, so its weights exist from the start."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, dtype="float32", autocast=False)
        self.built = True

    def operands(self) -> Sequence[Tensor]:
        """The weights in the form that `call` uses. An export computes them once."""
        return []

    def exported(self) -> Sequence[Tensor]:
        return self.operands()

    def read(self) -> Sequence[Tensor]:
        frozen = FROZEN.get()
        values = self.operands() if frozen is None else frozen[id(self)]
        return [tf.convert_to_tensor(value) for value in values]

    def kernel_weight(self, shape: Sequence[int], fan_in: int, name: str = "kernel") -> Any:
        limit = fan_in**-0.5
        return self.add_weight(shape, keras.initializers.RandomUniform(-limit, limit), name=name)


class Activation(Layer):
    def __init__(self, name: str, function: str, slope: float = 0.0) -> None:
        super().__init__(name)
        if function != "leaky_relu" and function not in ACTIVATIONS:
            raise ValueError(f"unknown activation {function!r}")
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


class Dense(Layer):
    """A linear layer or 1x1 convolution; the kernel's shape is `inputs + outputs`.

    On [tokens, width] it is a bare MatMul and BiasAdd, which TensorFlow fuses with the
    activation or residual sum that follows.
    """

    def __init__(self, name: str, inputs: Shape, outputs: Shape, bias: bool = True) -> None:
        super().__init__(name)
        ins, outs = ((n,) if isinstance(n, int) else tuple(n) for n in (inputs, outputs))
        self.fan_in, self.units = math.prod(ins), math.prod(outs)
        self.kernel = self.kernel_weight(ins + outs, self.fan_in)
        self.bias = self.add_weight(outs, "zeros", name="bias") if bias else None

    def operands(self) -> Sequence[Tensor]:
        kernel = tf.reshape(self.kernel, [self.fan_in, self.units])
        return [kernel] if self.bias is None else [kernel, tf.reshape(self.bias, [-1])]

    def call(self, x: Tensor) -> Tensor:
        kernel, *bias = self.read()
        flat = x.shape.rank == 2
        y = tf.cast(x if flat else tf.reshape(x, [-1, self.fan_in]), kernel.dtype) @ kernel
        y = tf.nn.bias_add(y, *bias) if bias else y
        return y if flat else tf.reshape(y, [*tf.unstack(tf.shape(x))[:-1], self.units])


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

    def exported(self) -> Sequence[Tensor]:
        # The fusion needs a bias.
        return [*self.operands(), tf.zeros([self.units])][:2]

    def call(self, x: Tensor) -> Tensor:
        frames = frame(tf.cast(x, self.read()[0].dtype), self.size, self.stride)
        return super().call(tf.reshape(frames, [-1, self.fan_in]))


class GroupedConv1D(Layer):
    """Pads by half a kernel on both sides.

    The groups are convolved one by one. Keras's Conv1D would send them through XLA, which the
    server disables, and TensorFlow's own has no gradient on a CPU without oneDNN.
    """

    def __init__(self, name: str, width: int, size: int, groups: int, weight_norm: bool) -> None:
        super().__init__(name)
        self.size, self.groups = size, groups
        shape, name = (size, width // groups, width), "kernel_v" if weight_norm else "kernel"
        self.kernel = self.kernel_weight(shape, size * shape[1], name)
        self.gain = self.add_weight((size, 1, 1), "ones", name="kernel_g") if weight_norm else None
        self.bias = self.add_weight((width,), "zeros", name="bias")

    def operands(self) -> Sequence[Tensor]:
        kernel = tf.convert_to_tensor(self.kernel)
        if self.gain is not None:  # one norm for each tap
            kernel *= self.gain * tf.math.rsqrt(tf.reduce_sum(kernel**2, [1, 2], keepdims=True))
        return [self.bias, *tf.split(kernel, self.groups, 2)]

    def call(self, x: Tensor) -> Tensor:
        bias, *kernels = self.read()
        x = pad_steps(tf.cast(x, bias.dtype), self.size // 2, self.size // 2)
        # Time is the image's height: along its width, oneDNN's gradient is 50 times slower.
        pairs = zip(tf.split(x[:, :, None], self.groups, 3), kernels, strict=True)
        groups = [tf.nn.conv2d(part, kernel[:, None], 1, "VALID") for part, kernel in pairs]
        return tf.concat(groups, 3)[:, :, 0] + bias


class Norm(Layer):
    def __init__(self, name: str, width: int, epsilon: float) -> None:
        super().__init__(name)
        self.width, self.epsilon = width, float(epsilon)
        self.gamma = self.add_weight((width,), "ones", name="gamma")
        self.beta = self.add_weight((width,), "zeros", name="beta")

    def operands(self) -> Sequence[Tensor]:
        return [self.gamma, self.beta]


class LayerNorm(Norm):
    """Statistics over the channels of each step."""

    def call(self, x: Tensor, valid: Tensor | None = None) -> Tensor:
        # TensorFlow turns exactly these ops, a batch norm with one channel for each step, into
        # one oneDNN kernel. It also fuses the textbook formula, but then uses an epsilon of 1e-3.
        gamma, beta = self.read()
        flat = full(x) if x.shape.rank == 2 else tf.reshape(full(x), [-1, self.width])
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
        y = tf.reshape(y, shape) * gamma + beta
        return y if x.shape.rank == 2 else tf.reshape(y, tf.shape(x))


class GlobalNorm(Norm):
    """Statistics over all steps and channels of a row: torch's GroupNorm with one group."""

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        gamma, beta = self.read()
        return standardize(full(x), valid, self.epsilon) * gamma + beta


class InstanceNorm(Norm):
    """Statistics over the steps of each channel: torch's GroupNorm with a group per channel."""

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        gamma, beta = self.read()
        return standardize(full(x), valid, self.epsilon, per_channel=True) * gamma + beta


class Positions(Layer):
    """SpeechBrain's table of sinusoids. It is loaded, as a recomputed one would round otherwise."""

    def __init__(self, name: str, steps: int, width: int) -> None:
        super().__init__(name)

        def sinusoids(shape: Any, dtype: Any = None) -> Tensor:
            rates = tf.exp(tf.range(0.0, width, 2) * -math.log(1e4) / width)
            angles = tf.range(float(steps))[:, None] * rates
            return tf.reshape(tf.stack([tf.sin(angles), tf.cos(angles)], -1), shape)

        self.table = self.add_weight((1, steps, width), sinusoids, trainable=False, name="pe")

    def call(self, x: Tensor) -> Tensor:
        return self.table[:, : tf.shape(x)[1]]
