"""Keras layers that give a port's inner features. They share its weights, and mask padding."""

from typing import Any

import keras
import tensorflow as tf

from tf_models.inference.checks import split_inputs
from tf_models.keras_internals import attach_mask
from tf_models.layers.basic import Tensor, zero_padding
from tf_models.model import SpeechModel
from tf_models.separation.separator import Separator
from tf_models.wav2vec2.encoder import SpeechEncoder
from weights import PortError


def _masked(x: Tensor, valid: Tensor, width: int) -> Tensor:
    x = zero_padding(tf.reshape(x, [tf.shape(valid)[0], -1, width]), valid)
    attach_mask(x, valid)
    return x


class Features(keras.layers.Layer):
    """Takes what the model takes, in one pass."""

    def __init__(self, model: SpeechModel, name: str | None = None) -> None:
        super().__init__(name=name, dtype="float32", autocast=False)
        self.model, self.built = model, True

    def get_config(self) -> dict[str, Any]:
        return {"model": keras.saving.serialize_keras_object(self.model), "name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Features:
        return cls(keras.saving.deserialize_keras_object(config["model"]), config["name"])


@keras.saving.register_keras_serializable("port_weights")
class HiddenStates(Features):
    """The first transformer layer's input and each one's output: [batch, frames, width] each."""

    model: SpeechEncoder

    def __init__(self, model: SpeechModel, name: str | None = None) -> None:
        if not isinstance(model, SpeechEncoder):
            raise PortError(
                "A separator's layers work on chunks, not on frames. `encoder_of` gives its frames."
            )
        super().__init__(model, name)

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Any, lengths: Any = None, training: bool = False) -> list[Tensor]:
        model = self.model
        audio, lengths = model.checked(*split_inputs(inputs, lengths))
        with model.under_policy():
            latents, valid = model.latents(model.convolve(audio, lengths), lengths)
            states = model.states(latents, valid, training)
        return [_masked(state, valid, model.description.config.stack.width) for state in states]

    def compute_output_spec(self, *_: Any, **__: Any) -> list[keras.KerasTensor]:
        stack = self.model.description.config.stack
        return [keras.KerasTensor((None, None, stack.width)) for _ in range(stack.layers + 1)]


@keras.saving.register_keras_serializable("port_weights")
class SeparatorFrames(Features):
    """What a separator's mask network reads: [batch, frames, filters]."""

    model: Separator

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Any, lengths: Any = None) -> Tensor:
        x, frames = self.model.encode(*self.model.checked(*split_inputs(inputs, lengths)))
        return _masked(x, tf.sequence_mask(frames, tf.shape(x)[1]), self.model.encoder.units)

    def compute_output_spec(self, *_: Any, **__: Any) -> keras.KerasTensor:
        return keras.KerasTensor((None, None, self.model.encoder.units))
