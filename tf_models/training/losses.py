"""Fine-tuning losses for `model.compile`. Both take padded batches as they are."""

from typing import Any

import keras
import tensorflow as tf

from tf_models.inference.speaker_tracking import order_scores
from tf_models.layers.basic import Tensor, masked_mean, zero_padding
from tf_models.wav2vec2.encoder import NEVER

EPSILON = 1e-8


@keras.saving.register_keras_serializable("port_weights")
class PitSiSnr(keras.losses.Loss):
    """Negative SI-SNR in dB under the best speaker order, on [batch, samples, speakers].

    Pad the targets with zeros. The model's output is zero on padding too, which marks a row's end.
    """

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        sounding = tf.reduce_any((y_true != 0) | (y_pred != 0), 2)
        valid = tf.cumsum(tf.cast(sounding, tf.int32), 1, reverse=True) > 0
        valid |= tf.range(tf.shape(valid)[1]) == 0  # a silent row still has a mean
        wanted, found = (zero_padding(x - masked_mean(x, valid), valid) for x in (y_true, y_pred))
        wanted, found = wanted[..., :, None], found[..., None, :]

        def dot(a: Tensor, b: Tensor) -> Tensor:
            return tf.reduce_sum(a * b, 1, keepdims=True)

        signal = wanted * dot(wanted, found) / (dot(wanted, wanted) + EPSILON)
        ratio = dot(signal, signal) / (dot(found - signal, found - signal) + EPSILON)
        decibels = 10 * tf.math.log(ratio[:, 0] + EPSILON) / tf.math.log(10.0)
        speakers = y_pred.shape[2]
        pairs = tf.ensure_shape(decibels, [None, speakers, speakers])
        return -tf.reduce_max(order_scores(pairs), 1) / speakers


@keras.saving.register_keras_serializable("port_weights")
class Ctc(keras.losses.Loss):
    """Each clip's negative log-likelihood. Targets are token ids [batch, tokens], padded with -1.

    Pass `model.description.blank` as `blank`. A clip with too few frames for its transcript adds
    nothing, as with PyTorch's `zero_infinity`.
    """

    def __init__(self, blank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.blank = blank

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        tokens = tf.cast(y_true, tf.int32)
        labels = tf.ragged.boolean_mask(tokens, (tokens >= 0) & (tokens != self.blank))
        # The kernel wants the blank last. In float64 its long sums keep float32's accuracy.
        logits = tf.cast(tf.transpose(y_pred, [1, 0, 2]), tf.float64)
        logits = tf.roll(logits, -1 - self.blank, 2)
        sparse = ((labels - 1 - self.blank) % tf.shape(logits)[2]).to_sparse()
        # The model marks frames past a row's end as certain blanks.
        frames = tf.reduce_sum(tf.cast(tf.reduce_min(y_pred, 2) != NEVER, tf.int32), 1)
        repeats = tf.reduce_sum(tf.cast(labels[:, 1:] == labels[:, :-1], tf.int32), 1)
        fits = frames >= tf.cast(labels.row_lengths(), tf.int32) + repeats
        losses = tf.raw_ops.CTCLoss(
            inputs=logits,
            labels_indices=sparse.indices,
            labels_values=sparse.values,
            sequence_length=tf.where(fits, frames, 0),
            ignore_longer_outputs_than_inputs=True,
        ).loss
        return tf.cast(losses, tf.float32)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "blank": self.blank}
