"""What every task provides."""

from collections.abc import Iterator
from typing import ClassVar

import keras
import numpy as np
import tensorflow as tf

from tf_models.inference.greedy import GreedyDecoder
from tf_models.layers.basic import Tensor, zero_padding
from weights import Description

Outputs = dict[str, Tensor]
TASKS: dict[str, type[Task]] = {}


class Task:
    """A task with an answer is served under its name, and under `NAME_wav` for WAV files."""

    name: ClassVar[str]
    per_clip = False  # one result for the clip, rather than one for each step
    gives_frames = False  # then the model's output carries a Keras mask

    def __init_subclass__(cls, name: str) -> None:
        cls.name = name
        TASKS[name] = cls

    def __init__(self, description: Description) -> None:
        self.description = description
        steps = () if self.per_clip else (None,)
        self.output_shape: tuple[int | None, ...] = (None, *steps, description.config.outputs)

    @property
    def has_answer(self) -> bool:
        """Whether there is more to say than the model's raw output."""
        return type(self).answer is not Task.answer

    @property
    def decoder(self) -> GreedyDecoder | None:
        """What turns the condensed output into words, if it stands for any."""
        return None

    def shaped(self, y: Tensor) -> Tensor:
        return tf.ensure_shape(y, self.output_shape)

    def fill_padding(self, y: Tensor, valid: Tensor) -> Tensor:
        return self.shaped(y) if self.per_clip else zero_padding(self.shaped(y), valid)

    def condense(self, y: Tensor) -> Tensor:
        """As much of one window's output as the answer needs."""
        return y

    def answer(self, y: Tensor, lengths: Tensor) -> Outputs:
        """The signature's reply, from the condensed output and its lengths."""
        raise NotImplementedError

    def as_files(self, answer: Outputs) -> Outputs:
        """The reply to a request that sent WAV files."""
        return answer

    def trial_outputs(self) -> Iterator[np.ndarray]:
        """Made-up outputs of one clip each that, together, call for every possible answer."""
        return iter(())

    def typical_input(self, voice: np.ndarray, other: np.ndarray) -> np.ndarray:
        return voice

    def loss(self) -> keras.losses.Loss | None:
        return None
