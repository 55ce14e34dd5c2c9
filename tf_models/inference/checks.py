"""Checks of a model's input, inside the graph."""

from typing import Any

import tensorflow as tf

from tf_models.layers.basic import Tensor
from weights.limits import MAX_SECONDS

AUDIO = tf.TensorSpec([None, None], tf.float32, "audio")
LENGTHS = tf.TensorSpec([None], tf.int32, "lengths")


def split_inputs(inputs: Any, lengths: Any = None) -> tuple[Tensor, Tensor]:
    """Take `audio`, `(audio, lengths)` or `{"audio": ..., "lengths": ...}`."""
    if isinstance(inputs, dict):
        inputs, lengths = inputs["audio"], inputs.get("lengths")
    elif isinstance(inputs, tuple | list):
        inputs, lengths = inputs
    audio = tf.cast(inputs, tf.float32)
    if audio.shape.rank not in (2, None):
        raise ValueError(f"audio must be [batch, samples], not {audio.shape}; average any channels")
    if lengths is None:
        lengths = tf.fill(tf.shape(audio)[:1], tf.shape(audio)[1])
    return audio, tf.cast(lengths, tf.int32)


def require(condition: Tensor, message: str) -> Any:
    return tf.debugging.Assert(tf.reduce_all(condition), [message])


def checked(audio: Tensor, lengths: Tensor, rate: int, shortest: int) -> tuple[Tensor, Tensor]:
    """Refuse what would give garbage, and zero whatever follows each row's length."""
    # The server does not enforce declared shapes, so ranks are read at run time.
    ranks = [tf.raw_ops.Rank(input=audio), tf.raw_ops.Rank(input=lengths)]
    message = "audio must be [batch, samples] and lengths [batch], with at least one row"
    with tf.control_dependencies([require(tf.equal(ranks, [2, 1]), message)]):
        shape = tf.shape(tf.identity(audio))
    rows, samples = shape[0], shape[1]
    checks = [
        require((tf.size(lengths) == rows) & (rows > 0), message),
        require(lengths <= samples, "lengths is beyond the end of the row; count in samples"),
        require(lengths >= shortest, f"audio is too short: the model needs {shortest} samples"),
        require(
            samples <= MAX_SECONDS * rate,
            f"audio is too long: the limit is {MAX_SECONDS // 3600} hours; cut it into parts",
        ),
    ]
    with tf.control_dependencies(checks):
        audio = tf.where(tf.sequence_mask(tf.identity(lengths), samples), audio, 0.0)
    message = "audio has samples that are not finite (NaN or infinity) or beyond 1e10"
    with tf.control_dependencies([require(tf.abs(audio) < 1e10, message)]):
        return tf.identity(audio), tf.identity(lengths)
