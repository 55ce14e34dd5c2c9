"""A serving version of any Keras model, generated or written by hand."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tf_models.export.saved_model import MODEL_CONFIG, save
from tf_models.export.stock_layers import served_forms
from weights import Description, PortError


def signature_of(model: keras.Layer) -> dict[str, tf.TensorSpec]:
    if signature := getattr(model, "signature", None):
        return {name: tf.TensorSpec(s.shape, s.dtype, name) for name, s in signature.items()}
    if not (inputs := getattr(model, "inputs", None)):
        raise PortError(
            f"{type(model).__name__} does not say what it takes. Start it with keras.Input, or "
            'give it an attribute such as signature = {"x": tf.TensorSpec([None, None, 80])}.'
        )
    return {x.name: tf.TensorSpec(x.shape, x.dtype, x.name) for x in inputs}


def call_with(model: keras.Layer, tensors: Sequence[Any]) -> Any:
    """`tensors` are in the order of its signature."""
    if hasattr(model, "signature") or len(tensors) == 1:
        return model(*tensors)
    return model(keras.tree.pack_sequence_as(model.input, list(tensors)))


def named_outputs(result: Any) -> dict[str, Any]:
    if isinstance(result, Mapping):
        return dict(result)
    if isinstance(result, list | tuple):
        return {f"output_{i}": y for i, y in enumerate(tf.nest.flatten(result))}
    return {"output": result}


def _checked(x: tf.Tensor, spec: tf.TensorSpec) -> tf.Tensor:
    """A server does not hold a request to the declared shape."""
    sizes = tf.constant([size or -1 for size in spec.shape], tf.int32)
    found = tf.raw_ops.Shape(input=x)
    own = tf.concat([found, sizes], 0)[: len(spec.shape)]
    fits = (tf.raw_ops.Rank(input=x) == len(spec.shape)) & tf.reduce_all(
        (sizes < 0) | (own == sizes)
    )
    with tf.control_dependencies(
        [tf.Assert(fits, [f"{spec.name} must have the shape {spec.shape}."])]
    ):
        return tf.ensure_shape(x, spec.shape)


def _needs_xla(function: Any) -> bool:
    graph = function.graph.as_graph_def()
    nodes = [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]
    marked = (
        "_XlaMustCompile" in x.attr and x.attr["_XlaMustCompile"].b
        for x in [*nodes, *graph.library.function]
    )
    return any(marked) or any(node.op.startswith("Xla") for node in nodes)


def write_version(
    model: keras.Layer, folder: Path, model_id: str, example: Mapping[str, np.ndarray]
) -> None:
    """`example` becomes the request that a server warms up with."""
    specs = list(signature_of(model).values())

    def serve(*tensors: tf.Tensor) -> dict[str, Any]:
        return named_outputs(call_with(model, list(map(_checked, tensors, specs, strict=True))))

    with served_forms(model):
        function = tf.function(serve, autograph=False).get_concrete_function(*specs)
    if _needs_xla(function):
        raise PortError(
            "The model needs XLA, which TensorFlow Serving turns off. Keras uses it for "
            "channels_first, for ops.conv with groups or with channels that are not known, and "
            "under jit_compile. Keep channels last, and use a Conv layer for groups."
        )
    save({"serving_default": function}, list(function.variables), folder)
    _write_extras(folder / "assets.extra", model_id, example)


def _write_extras(extra: Path, model_id: str, example: Mapping[str, np.ndarray]) -> None:
    extra.mkdir()
    texts = {
        "models.config": MODEL_CONFIG,
        "description.json": json.dumps(Description().to_entries()),
        "precision.txt": "float32",
        "model_id.txt": model_id,
    }
    for name, text in texts.items():
        (extra / name).write_text(text)
    log = prediction_log_pb2.PredictionLog()
    request = log.predict_log.request
    request.model_spec.name, request.model_spec.signature_name = "model", "serving_default"
    for name, array in example.items():
        request.inputs[name].CopyFrom(tf.make_tensor_proto(array))
    with tf.io.TFRecordWriter(str(extra / "tf_serving_warmup_requests")) as writer:
        writer.write(log.SerializeToString())
