"""oneDNN's kernels that TensorFlow and its server register on x86, but `tf.raw_ops` hides.

They work whether or not oneDNN is switched on. Only `train`, and exports with --onednn or in int8,
use them.
"""

import platform
from collections.abc import Sequence
from functools import cache
from typing import Any

import tensorflow as tf

from tf_models.layers.basic import Tensor, full

AttrValue = tf.compat.v1.AttrValue
RENAMED = "MklNameChangeOp"  # the label of kernels that stand in for a stock op
ACTIVATIONS = {"relu": "Relu", "gelu": "GeluExact", "gelu_tanh": "GeluApproximate"}


def has_kernels() -> bool:
    return (platform.system(), platform.machine()) == ("Linux", "x86_64")


def _attribute(value: Any) -> Any:
    match value:
        case bool():
            return AttrValue(b=value)
        case float():
            return AttrValue(f=value)
        case str():
            return AttrValue(s=value.encode())
        case tf.DType():
            return AttrValue(type=value.as_datatype_enum)
        case (str(), *_):
            return AttrValue(list={"s": [item.encode() for item in value]})
        case (int(), *_):
            return AttrValue(list={"i": value})
    return AttrValue(list={"type": [item.as_datatype_enum for item in value]})


def _op(kind: str, inputs: Sequence[Any], **attributes: Any) -> Tensor:
    """The op's first output."""
    tensors = [tf.convert_to_tensor(x) for x in inputs]
    if tf.executing_eagerly():
        specs = tuple(tf.TensorSpec([None] * x.shape.rank, x.dtype) for x in tensors)
        return _graph_of(kind, specs, tuple(attributes.items()))(*tensors)
    graph = tf.compat.v1.get_default_graph()
    attrs = {name: _attribute(value) for name, value in attributes.items()}
    return graph.create_op(kind, tensors, name=kind.lstrip("_"), attrs=attrs).outputs[0]


@cache
def _graph_of(kind: str, specs: tuple[tf.TensorSpec, ...], attributes: tuple[Any, ...]) -> Any:
    function = tf.function(lambda *inputs: _op(kind, inputs, **dict(attributes)), autograph=False)
    return function.get_concrete_function(*specs)


def layer_norm(x: Tensor, gamma: Tensor, beta: Tensor, epsilon: float) -> Tensor:
    return _op("_MklLayerNorm", [x, gamma, beta], epsilon=epsilon)


def batch_matmul(a: Tensor, b: Tensor, transpose_b: bool, transpose_a: bool = False) -> Tensor:
    return _op("_MklBatchMatMulV2", [a, b], adj_x=transpose_a, adj_y=transpose_b, _kernel=RENAMED)


def matmul_transposed(a: Tensor, b: Tensor) -> Tensor:
    return _op("_MklMatMul", [a, b], transpose_b=True, _kernel=RENAMED)


def softmax(x: Tensor) -> Tensor:
    return _op("_MklSoftmax", [x], _kernel=RENAMED)


def as_bytes(x: Tensor, low: float, high: float) -> Tensor:
    """What lies outside the range gets the nearest byte."""
    y = tf.raw_ops.QuantizeV2(input=x, min_range=low, max_range=high, T=tf.quint8, mode="MIN_FIRST")
    return tf.bitcast(y.output, tf.uint8)


def _int8_op(
    kind: str, x: Tensor, operands: Sequence[Tensor], out: tf.DType, **attributes: Any
) -> Tensor:
    """The op keeps the first kernel that it is given, so each product needs its own, in a graph."""
    kernel, steps, bias = operands
    # In these ranges a byte stands for itself, and a weight for that many of its column's steps.
    ranges = [0.0, 255.0, -127 * steps, 127 * steps, *([0.0, 255.0] if out == tf.quint8 else [])]
    y = _op(
        kind,
        [tf.bitcast(x, tf.quint8), tf.bitcast(kernel, tf.qint8), bias, *ranges],
        Thost_inputs=(tf.quint8, tf.qint8, tf.float32, *[tf.float32] * len(ranges)),
        Thost_outputs=(out, tf.float32, tf.float32) if out.is_quantized else (out,),
        Tdevice_inputs=(),
        Tdevice_outputs=(),
        Tbias=tf.float32,
        is_bias_const=True,
        **attributes,
    )
    plain = {tf.quint8: tf.uint8, tf.qint32: tf.int32}.get(out, out)
    return tf.reshape(tf.bitcast(y, plain), [-1, kernel.shape[-1]])


def int8_matmul(
    x: Tensor, operands: Sequence[Tensor], activation: str | None, to_bytes: bool
) -> Tensor:
    """activation(x @ kernel * steps + bias). Without VNNI it is a thousand times slower.

    It never gives bfloat16: on a CPU without that, the op would abort the process.
    """
    out, fused = (
        tf.quint8 if to_bytes else tf.float32,
        [ACTIVATIONS[activation]] if activation else [],
    )
    return _int8_op(
        "_QuantizedMatMul",
        x,
        operands,
        out,
        T1=tf.quint8,
        T2=tf.qint8,
        Tout=out,
        is_weight_const=True,
        fused_ops=("BiasAdd", *fused, "Requantize" if to_bytes else "Dequantize"),
    )


def int8_convolution(x: Tensor, operands: Sequence[Tensor], to_bytes: bool) -> Tensor:
    """x @ kernel * steps + bias as a 1x1 convolution, which is fast without VNNI too.

    There, each pair of products is added in 16 bits, which `grids.steps_of` allows for.
    """
    (kernel, steps, bias), out = operands, tf.quint8 if to_bytes else tf.qint32
    scaling = [steps, bias] if to_bytes else [tf.ones_like(steps), bias / steps]
    y = _int8_op(
        "_FusedQuantizedConv2D",
        tf.reshape(x, [1, 1, -1, kernel.shape[0]]),
        [tf.reshape(kernel, [1, 1, *kernel.shape]), *scaling],
        out,
        Tinput=tf.quint8,
        Tfilter=tf.qint8,
        Tsummand=out,
        out_type=out,
        strides=(1, 1, 1, 1),
        padding="VALID",
        is_filter_const=True,
        fused_ops=("BiasAdd", "Relu", "Requantize") if to_bytes else ("BiasAdd",),
    )
    return y if to_bytes else full(y) * steps


@tf.function(autograph=False)
def has_vnni() -> Tensor:
    """Whether the CPU that runs this adds int8 products in 32 bits."""
    x, kernel = tf.constant(255, tf.uint8, [1, 16]), tf.constant(127, tf.int8, [16, 16])
    y = int8_convolution(x, [kernel, tf.ones([16]), tf.zeros([16])], to_bytes=False)
    return tf.reduce_min(y) > 16 * 255 * 126
