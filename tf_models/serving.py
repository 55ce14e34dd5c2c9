"""The SavedModel's signatures. All preprocessing, checking and decoding is in the graph."""

from collections.abc import Callable, Collection
from typing import Any

import tensorflow as tf

from tf_models.freezing import freeze, using
from tf_models.layers import Tensor
from tf_models.model import AUDIO, LENGTHS, SpeechModel, require
from tf_models.speaker_tracking import match_levels

WAV = tf.TensorSpec([None], tf.string, "wav")
Outputs = dict[str, Tensor]
PEAK = 32767 / 32768


def decode_wavs(wav: Tensor, rate: int) -> tuple[Tensor, Tensor]:
    """16-bit WAV files [batch] -> mono audio [batch, samples] and lengths."""

    def decode(file: Tensor) -> Tensor:
        audio, found = tf.audio.decode_wav(file)
        message = f"the WAV file's sample rate must be {rate} Hz; resample it"
        with tf.control_dependencies([require(found == rate, message)]):
            return tf.reduce_mean(audio, 1)

    rows = tf.map_fn(decode, wav, fn_output_signature=tf.RaggedTensorSpec([None], tf.float32, 0))
    return rows.to_tensor(), tf.cast(rows.row_lengths(), tf.int32)


class Servable(tf.Module):
    """Holds plain variables only: one that a Keras object tracks is missing in the C++ loader."""

    def __init__(self, model: SpeechModel, reduced: Collection[str] = ()) -> None:
        super().__init__()
        self.samples_done = tf.Variable(0, dtype=tf.int64, trainable=False)
        operands = freeze(model, reduced)

        def one_pass(audio: Tensor, lengths: Tensor) -> Tensor:
            with using(operands):
                y = model.forward(audio, lengths)
            self.samples_done.assign_add(tf.cast(tf.reduce_sum(lengths), tf.int64))
            return y

        step = _graph(one_pass, AUDIO, LENGTHS)
        signatures = Signatures(model, step)
        functions = {"serving_default": _graph(signatures.default, AUDIO, LENGTHS)}
        task, rate = str(model.description.task), model.description.sample_rate
        if task != "embed" and (task != "transcribe" or model.description.spellings):
            answer = functions[task] = _graph(getattr(signatures, task), AUDIO, LENGTHS)

            def from_wav(wav: Tensor) -> Outputs:
                outputs = answer(*decode_wavs(wav, rate))
                return _encode_wavs(outputs, rate) if task == "separate" else outputs

            functions[f"{task}_wav"] = _graph(from_wav, WAV)
        functions["progress"] = _graph(lambda: {"samples": self.samples_done.read_value()[None]})
        self.functions = functions
        self.stored = list(step.variables)


def _graph(function: Callable[..., Any], *inputs: tf.TensorSpec) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*inputs)


def _encode_wavs(outputs: Outputs, rate: int) -> Outputs:
    def encode(row: tuple[Tensor, Tensor]) -> Tensor:
        tracks = tf.unstack(row[0][: row[1], :, None], axis=1)
        return tf.stack([tf.audio.encode_wav(track, rate) for track in tracks])

    rows = (outputs["sources"], outputs["lengths"])
    # The suffix makes the REST server answer in base64.
    return {
        "sources_bytes": tf.map_fn(encode, rows, fn_output_signature=tf.string),
        "lengths": rows[1],
    }


class Signatures:
    """One method for each task, on `audio` and `lengths`."""

    def __init__(self, model: SpeechModel, step: Callable[[Tensor, Tensor], Tensor]) -> None:
        self.model, self.step, self.description = model, step, model.description

    def default(self, audio: Tensor, lengths: Tensor) -> Outputs:
        y = self.model.fill_padding(self.model.infer(self.step, audio, lengths), lengths)
        return {self.description.output: y, "lengths": self.model.output_lengths(lengths)}

    def separate(self, audio: Tensor, lengths: Tensor) -> Outputs:
        """Sources at their levels in the mixture, all turned down together if one would clip."""
        sources = self.default(audio, lengths)["sources"]
        mixture = tf.where(tf.sequence_mask(lengths, tf.shape(audio)[1]), audio, 0.0)
        sources = match_levels(sources, mixture)
        peak = tf.reduce_max(tf.abs(sources), [1, 2], keepdims=True)
        return {"sources": sources * (PEAK / tf.maximum(peak, PEAK)), "lengths": lengths}

    def transcribe(self, audio: Tensor, lengths: Tensor) -> Outputs:
        """Greedy CTC. Only each window's best tokens are kept, however large the vocabulary."""

        def best(audio: Tensor, lengths: Tensor) -> Tensor:
            return tf.cast(tf.argmax(self.step(audio, lengths), -1), tf.float32)[..., None]

        ids = tf.cast(self.model.infer(best, audio, lengths)[..., 0], tf.int32)
        valid = tf.sequence_mask(self.model.output_lengths(lengths), tf.shape(ids)[1])
        previous = tf.pad(ids, [[0, 0], [1, 0]], constant_values=-1)[:, :-1]
        spoken = valid & (ids != previous) & (ids != self.description.blank)
        pieces = tf.where(spoken, tf.gather(self.description.spellings, ids), "")
        return {"text": tf.strings.strip(tf.strings.reduce_join(pieces, 1))}

    def classify(self, audio: Tensor, lengths: Tensor) -> Outputs:
        logits = self.default(audio, lengths)["logits"]
        label = tf.gather(self.description.labels, tf.argmax(logits, -1))
        return {"label": label, "scores": tf.nn.softmax(logits)}
