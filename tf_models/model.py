"""What every ported model shares: raw audio in, and each row's result that of its clip alone."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from tf_models.inference.checks import AUDIO, LENGTHS, checked, split_inputs
from tf_models.inference.packing import PACK_SECONDS, Step, in_packs
from tf_models.keras_internals import attach_mask
from tf_models.layers.basic import Tensor
from tf_models.policy import products_in
from tf_models.saving import DescribedModel
from tf_models.summary import in_forward_order
from tf_models.tasks import TASKS
from tf_models.tasks.task import Outputs
from tf_models.text import Alphabet
from weights import Description
from weights.limits import SINGLE_PASS_SECONDS

FAMILIES: dict[str, type[SpeechModel]] = {}


class SpeechModel(DescribedModel):
    """A family gives `forward`, one pass over a padded batch, and `windowed`, which cuts a long
    recording into such passes.
    """

    family: ClassVar[str]
    boundary: int  # a length at which the model starts a new chunk or frame; parity probes it
    longest_pass: int = 2**31 - 1  # in samples, where a table of positions sets a limit
    pack_seconds = PACK_SECONDS

    def __init_subclass__(cls, family: str | None = None) -> None:
        super().__init_subclass__()
        if family:
            cls.family = family
            FAMILIES[family] = cls
            keras.saving.register_keras_serializable("port_weights", family)(cls)

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self.task = TASKS[str(description.task)](description)
        self.min_samples: int = description.config.min_samples
        self.supports_jit = False  # shapes depend on the data
        self.built = True
        # A graph that takes any batch and length, so plain calls are fast and never retrace.
        self._graph = tf.function(
            lambda audio, lengths: self.infer(self.forward, audio, lengths),
            input_signature=[AUDIO, LENGTHS],
            autograph=False,
        )

    def forward(self, audio: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def windowed(self, step: Step, audio: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def output_lengths(self, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def outermost_layers(self) -> list[Any]:
        """Those that touch raw audio or give the result. They stay in float32."""
        raise NotImplementedError

    @property
    def single_pass(self) -> int:
        """Rows longer than this many samples are cut into windows."""
        return min(SINGLE_PASS_SECONDS * self.description.sample_rate, self.longest_pass)

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Any, lengths: Any = None, training: bool = False) -> Tensor:
        audio, lengths = split_inputs(inputs, lengths)
        with self.under_policy():
            if training:
                y = self.forward(*self.checked(audio, lengths))
            else:
                y = self._graph(audio, lengths)
        return self.fill_padding(y, lengths)

    def under_policy(self) -> AbstractContextManager[None]:
        """Within it, products follow the model's dtype policy. Exports never do."""
        if self.compute_dtype == "float32":
            return nullcontext()
        return products_in(self.compute_dtype, self, self.outermost_layers())

    def checked(self, audio: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return checked(audio, lengths, self.description.sample_rate, self.min_samples)

    def infer(self, step: Step, audio: Tensor, lengths: Tensor) -> Tensor:
        """Run `step` over the batch: short rows of like length together, long rows in windows."""
        audio, lengths = self.checked(audio, lengths)
        budget = min(self.pack_seconds * self.description.sample_rate, self.single_pass)
        steps = self.output_lengths(tf.shape(audio)[1])
        y = in_packs(partial(self.windowed, step), audio, lengths, budget, steps)
        return tf.ensure_shape(y, [None] * len(self.task.output_shape))

    def answer(self, y: Tensor, audio: Tensor, lengths: Tensor) -> Outputs:
        """The reply of the task's signature, from the condensed output for this audio."""
        return self.task.answer(y, self.output_lengths(lengths))

    def fill_padding(self, y: Tensor, lengths: Tensor) -> Tensor:
        valid = tf.sequence_mask(self.output_lengths(lengths), tf.shape(y)[1])
        y = self.task.fill_padding(y, valid)
        if self.task.gives_frames:
            attach_mask(y, valid)
        return y

    def compute_output_shape(self, *_: Any, **__: Any) -> tuple[int | None, ...]:
        return self.task.output_shape

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        """With no `loss`, the one that the source trains with."""
        super().compile(optimizer, self.task.loss() if loss is None else loss, *args, **kwargs)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras's own does nothing for a model that has its own `compile`."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.optimizer is not None:
            self.optimizer.build(self.trainable_variables)

    def export(
        self,
        filepath: Any,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        input_signature: Any = None,
        **kwargs: Any,
    ) -> None:
        """Keras's own export, of the raw output. `porting.export` gives the served signatures."""
        input_signature = input_signature or [{"audio": AUDIO, "lengths": LENGTHS}]
        super().export(filepath, format, verbose, input_signature, **kwargs)

    def summary(self, *args: Any, **kwargs: Any) -> None:
        def run(rows: int) -> None:
            self.forward(tf.ones([rows, rows * self.boundary]), tf.fill([rows], self.boundary))

        with in_forward_order(self, run):
            super().summary(*args, **kwargs)

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(self.description)

    def text_to_ids(self, text: str) -> list[int]:
        """A transcript as targets for `Ctc`."""
        return self._alphabet.ids(text)

    def ids_to_text(self, ids: Sequence[int] | np.ndarray) -> str:
        """The inverse of `text_to_ids`. Padding is left out, and repeats are not merged."""
        return self._alphabet.text(ids)
