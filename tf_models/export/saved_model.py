"""One version folder for TensorFlow Serving: the SavedModel and the server's side files."""

import json
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from tf_models.export.signatures import Servable
from tf_models.model import SpeechModel

# The graph regroups a merged batch by length, so rows need no bucketing here.
BATCHING = """\
max_batch_size { value: 16 }
batch_timeout_micros { value: 2000 }
max_enqueued_batches { value: 64 }
num_batch_threads { value: 2 }
pad_variable_length_inputs: true
"""
MODEL_CONFIG = """\
model_config_list {
  config {
    name: "model"
    base_path: "/models/model"
    model_platform: "tensorflow"
  }
}
"""


def write_version(model: SpeechModel, folder: Path, reduced: Collection[str] = ()) -> None:
    """Write the files of a version. Give the folder its number only once it is complete."""
    servable = Servable(model, reduced)
    signatures = dict(servable.functions)
    del servable.functions
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(servable, str(folder), signatures, options)

    extra = folder / "assets.extra"
    extra.mkdir()
    (folder / "batching_params.pbtxt").write_text(BATCHING)
    (extra / "models.config").write_text(MODEL_CONFIG)
    (extra / "description.json").write_text(json.dumps(asdict(model.description)))
    (extra / "precision.txt").write_text("bfloat16" if reduced else "float32")
    _write_warmup(model, signatures.keys() - {"progress"}, extra / "tf_serving_warmup_requests")


def _write_warmup(model: SpeechModel, signatures: Collection[str], path: Path) -> None:
    """One request for each signature, since the server optimises each on its first use."""
    rate = model.description.sample_rate
    samples = max(rate // 2, model.min_samples)
    audio = 0.1 * np.sin(0.2 * np.arange(samples, dtype=np.float32))
    wav = {"wav": [tf.audio.encode_wav(audio[:, None], rate).numpy()]}
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature in sorted(signatures):
            log = prediction_log_pb2.PredictionLog()
            request = log.predict_log.request
            request.model_spec.name, request.model_spec.signature_name = "model", signature
            feeds = (
                wav if signature.endswith("_wav") else {"audio": audio[None], "lengths": [samples]}
            )
            for name, value in feeds.items():
                request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
            writer.write(log.SerializeToString())
