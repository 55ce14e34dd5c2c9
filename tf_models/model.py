"""What every ported model shares: its description, input checks and exact batching."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, ClassVar

import keras
import tensorflow as tf

from tf_models.inference.checks import require
from tf_models.layers.basic import Tensor, pad_steps
from tf_models.layers.tree import named_layers
from tf_models.training.distributed import DistributedModel
from weights import Description
from weights.weight_map import FORMAT_VERSION, MAX_SECONDS, SINGLE_PASS_SECONDS, check_version

AUDIO = tf.TensorSpec([None, None], tf.float32, "audio")
LENGTHS = tf.TensorSpec([None], tf.int32, "lengths")
PACK_SECONDS = 12  # short rows share a pass up to this much audio

Step = Callable[[Tensor, Tensor], Tensor]
FAMILIES: dict[str, type["SpeechModel"]] = {}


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


class SpeechModel(DistributedModel):
    """Raw audio in; each row's result is that of its clip alone.

    A family gives `forward`, one pass over a padded batch, and `windowed`, which cuts a
    long recording into such passes.
    """

    family: ClassVar[str]
    min_samples: int
    boundary: int  # a length at which the model starts a new chunk or frame; parity probes it
    longest_pass: int = 2**31 - 1  # in samples, where a table of positions sets a limit
    output_shape_: tuple[int | None, ...]  # without the batch axis

    def __init_subclass__(cls, family: str | None = None) -> None:
        super().__init_subclass__()
        if family:
            cls.family = family
            FAMILIES[family] = cls
            keras.saving.register_keras_serializable("port_weights", family)(cls)

    def __init__(self, description: Description) -> None:
        super().__init__(name=self.family, dtype="float32", autocast=False)
        self.description = description
        self.supports_jit = False  # shapes depend on the data
        self.built = True
        # A graph that takes any batch and length, so plain calls are fast and never retrace.
        self._graph = tf.function(
            lambda audio, lengths: self.fill_padding(
                self.infer(self.forward, audio, lengths), lengths
            ),
            input_signature=[AUDIO, LENGTHS],
            autograph=False,
        )

    def forward(self, audio: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def windowed(self, step: Step, audio: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def output_lengths(self, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def fill_padding(self, y: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def outermost_layers(self) -> list[Any]:
        raise NotImplementedError

    @property
    def single_pass(self) -> int:
        """Rows longer than this many samples are cut into windows."""
        return min(SINGLE_PASS_SECONDS * self.description.sample_rate, self.longest_pass)

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Any, lengths: Any = None, training: bool = False) -> Tensor:
        audio, lengths = split_inputs(inputs, lengths)
        if training:
            return self.fill_padding(self.forward(*self.checked(audio, lengths)), lengths)
        return self._graph(audio, lengths)

    def checked(self, audio: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Refuse what would give garbage, and zero whatever follows each row's length."""
        rate, shortest = self.description.sample_rate, self.min_samples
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

    def infer(self, step: Step, audio: Tensor, lengths: Tensor) -> Tensor:
        """Run `step` over the batch: short rows of like length together, long rows in windows."""
        audio, lengths = self.checked(audio, lengths)
        order = tf.argsort(lengths, direction="DESCENDING")
        steps = self.output_lengths(tf.shape(audio)[1])
        budget = min(PACK_SECONDS * self.description.sample_rate, self.single_pass)

        def run_pack(done: Tensor, packs: tf.TensorArray) -> tuple[Tensor, tf.TensorArray]:
            longest = lengths[order[done]]
            rows = order[done : done + tf.maximum(budget // longest, 1)]
            alike = tf.gather(lengths, rows) >= longest - longest // 4
            rows = rows[: tf.reduce_sum(tf.cast(alike, tf.int32))]
            y = self.windowed(step, tf.gather(audio[:, :longest], rows), tf.gather(lengths, rows))
            if y.shape.rank == 3:
                y = pad_steps(y, 0, steps - tf.shape(y)[1])
            return done + tf.size(rows), packs.write(packs.size(), y)

        packs = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
        _, packs = tf.while_loop(
            lambda done, _: done < tf.size(order), run_pack, (0, packs), parallel_iterations=1
        )
        y = tf.gather(packs.concat(), tf.math.invert_permutation(order))
        return tf.ensure_shape(y, [None] * (1 + len(self.output_shape_)))

    def compute_output_shape(self, *_: Any, **__: Any) -> tuple[int | None, ...]:
        return (None, *self.output_shape_)

    def get_config(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "description": asdict(self.description),
            "frozen": [name for name, layer in named_layers(self).items() if not layer.trainable],
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "SpeechModel":
        check_version(config["format_version"])
        model = cls(Description(**config["description"]))
        for name, layer in named_layers(model).items():  # parents come before their children
            if layer.trainable == (name in config["frozen"]):
                layer.trainable = not layer.trainable
        return model
