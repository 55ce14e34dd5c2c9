"""WAV files in and out of the served graph."""

import tensorflow as tf

from tf_models.inference.checks import require
from tf_models.layers.basic import Tensor

Outputs = dict[str, Tensor]


def decode_wavs(wav: Tensor, rate: int) -> tuple[Tensor, Tensor]:
    """16-bit WAV files [batch] -> mono audio [batch, samples] and lengths."""

    def decode(file: Tensor) -> Tensor:
        audio, found = tf.audio.decode_wav(file)
        message = f"the WAV file's sample rate must be {rate} Hz; resample it"
        with tf.control_dependencies([require(found == rate, message)]):
            return tf.reduce_mean(audio, 1)

    rows = tf.map_fn(decode, wav, fn_output_signature=tf.RaggedTensorSpec([None], tf.float32, 0))
    return rows.to_tensor(), tf.cast(rows.row_lengths(), tf.int32)


def encode_wavs(outputs: Outputs, rate: int) -> Outputs:
    def encode(row: tuple[Tensor, Tensor]) -> Tensor:
        tracks = tf.unstack(row[0][: row[1], :, None], axis=1)
        return tf.stack([tf.audio.encode_wav(track, rate) for track in tracks])

    rows = (outputs["sources"], outputs["lengths"])
    # The suffix makes the REST server answer in base64.
    return {
        "sources_bytes": tf.map_fn(encode, rows, fn_output_signature=tf.string),
        "lengths": rows[1],
    }
