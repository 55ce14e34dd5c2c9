"""One version folder for TensorFlow Serving: the SavedModel and the server's side files."""

import json
import logging
import re
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tf_models.export.signatures import trace_signatures
from tf_models.model import SpeechModel

MODEL_CONFIG = """\
model_config_list {
  config {
    name: "model"
    base_path: "/models/model"
    model_platform: "tensorflow"
  }
}
"""


def _is_news(record: logging.LogRecord) -> bool:
    """Beside SpeechBrain's lazy modules, AutoGraph fails on a wrapper that has no need of it."""
    return not re.match("AutoGraph could not transform .*signature_wrapper", record.getMessage())


def save(signatures: dict[str, Any], variables: list[tf.Variable], folder: Path) -> None:
    # A module of plain variables: one that a Keras object tracks is missing in the C++ loader.
    root = tf.Module()
    root.stored = variables
    tf.get_logger().addFilter(_is_news)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, str(folder), signatures, options)


def write_version(model: SpeechModel, folder: Path, model_id: str) -> None:
    """Write an optimised model's files. Give the folder its number only once it is complete."""
    signatures, variables = trace_signatures(model)
    save(signatures, variables, folder)

    extra = folder / "assets.extra"
    extra.mkdir()
    stored = {variable.dtype.name for variable in variables}
    precision = next((name for name in ("int8", "bfloat16") if name in stored), "float32")
    (extra / "models.config").write_text(MODEL_CONFIG)
    (extra / "description.json").write_text(json.dumps(model.description.to_entries()))
    (extra / "precision.txt").write_text(precision)
    (extra / "model_id.txt").write_text(model_id)
    _write_warmup(model, signatures, extra / "tf_serving_warmup_requests")


def _write_warmup(model: SpeechModel, signatures: dict[str, Any], path: Path) -> None:
    """One request for each signature, since the server optimises each on its first use."""
    rate = model.description.sample_rate
    samples = max(rate // 2, model.min_samples)
    audio = 0.1 * np.sin(0.2 * np.arange(samples, dtype=np.float32))
    inputs = {
        "audio": audio[None], "lengths": [samples], "state": [b""], "last": [True], "window": [0.0],
        "with_logits": [False], "wav": [tf.audio.encode_wav(audio[:, None], rate).numpy()],
    }  # fmt: skip
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature in sorted(signatures.keys() - {"progress"}):
            log = prediction_log_pb2.PredictionLog()
            request = log.predict_log.request
            request.model_spec.name, request.model_spec.signature_name = "model", signature
            for spec in signatures[signature].structured_input_signature[0]:
                request.inputs[spec.name].CopyFrom(tf.make_tensor_proto(inputs[spec.name]))
            writer.write(log.SerializeToString())
