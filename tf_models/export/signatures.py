"""The SavedModel's signatures. All preprocessing, checking and decoding is in the graph."""

from collections.abc import Callable, Collection
from typing import Any

import tensorflow as tf

from tf_models.inference.speaker_tracking import match_levels
from tf_models.inference.wav import decode_wavs, encode_wavs
from tf_models.layers.basic import Tensor
from tf_models.model import AUDIO, LENGTHS, SpeechModel
from tf_models.optimise.folding import freeze, using

WAV = tf.TensorSpec([None], tf.string, "wav")
Outputs = dict[str, Tensor]
PEAK = 32767 / 32768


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
                return encode_wavs(outputs, rate) if task == "separate" else outputs

            functions[f"{task}_wav"] = _graph(from_wav, WAV)
        functions["progress"] = _graph(lambda: {"samples": self.samples_done.read_value()[None]})
        self.functions = functions
        self.stored = list(step.variables)


def _graph(function: Callable[..., Any], *inputs: tf.TensorSpec) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*inputs)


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
