"""The frame that all kinds of wav2vec2 share: convolutions, a context network, then a head."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tf_models.layers.attention import tiled
from tf_models.layers.basic import (
    FROZEN,
    Activation,
    Conv1D,
    InstanceNorm,
    Layer,
    LayerNorm,
    Tensor,
    dropout,
    frame,
    full,
    masked_mean,
    standardize,
    zero_padding,
)
from tf_models.model import SpeechModel, Step
from tf_models.training.sampling import span_mask
from tf_models.wav2vec2.heads import apply_head, make_layer
from tf_models.wav2vec2.quantizer import Quantizer
from weights import Description

WINDOW_SECONDS, CONTEXT_SECONDS = 16, 2  # each window also hears this much on either side
NEVER = -1e4  # a logit whose probability is 0 in float32


class ConvBlock(Layer):
    """Convolution, norm and activation. `parts` has the three modules' names."""

    def __init__(
        self,
        name: str,
        parts: Sequence[str],
        inputs: int,
        outputs: int,
        size: int,
        stride: int,
        bias: bool,
        norm: str | None,
        activation: str,
    ) -> None:
        super().__init__(name)
        self.conv = Conv1D(parts[0], inputs, outputs, size, stride, bias)
        kinds = {"layer": LayerNorm, "group": InstanceNorm}
        self.norm: Any = norm and kinds[norm](parts[1], outputs, 1e-5)
        self.act = Activation(parts[2], activation)

    def frames(self, lengths: Tensor) -> Tensor:
        return (lengths - self.conv.size) // self.conv.stride + 1

    def call(self, x: Tensor, lengths: Tensor) -> Tensor:
        shape = [tf.shape(x)[0], -1, self.conv.units]
        if not isinstance(self.norm, InstanceNorm):
            y = self.conv(x)
            return tf.reshape(self.act(y if self.norm is None else self.norm(y)), shape)
        valid = tf.sequence_mask(self.frames(lengths), self.frames(tf.shape(x)[1]))
        if FROZEN.get() and not tf.executing_eagerly():  # an export takes one row at a time
            return self._folded(x, valid)
        return self.act(self.norm(tf.reshape(self.conv(x), shape), valid=valid))

    def _folded(self, x: Tensor, valid: Tensor) -> Tensor:
        """One row of raw audio, with the norm folded into the kernel.

        Each channel's statistics follow from the small covariance matrix of the input frames,
        which saves several passes over the model's largest activation.
        """
        (kernel, *_), (gamma, beta) = self.conv.read(), self.norm.read()  # the norm cancels a bias
        frames = tf.cast(frame(x, self.conv.size, self.conv.stride), tf.float64)
        frames = zero_padding(frames - masked_mean(frames, valid), valid)[0]
        covariance = tf.matmul(frames, frames, transpose_a=True)
        covariance /= tf.reduce_sum(tf.cast(valid, tf.float64))
        taps = tf.cast(kernel, tf.float64)
        variance = full(tf.reduce_sum(taps * (covariance @ taps), 0))
        scaled = full(taps) * gamma * tf.math.rsqrt(variance + self.norm.epsilon)
        return self.act(tf.nn.bias_add(full(frames) @ scaled, beta))[None]


class ConvStack(Layer):
    """[batch, samples] -> [batch, frames, channels]. `block` is a name with {} for the number."""

    def __init__(
        self, name: str, block: str, parts: Sequence[str], convs: Sequence[dict[str, Any]]
    ) -> None:
        super().__init__(name)
        self.blocks = [ConvBlock(block.format(i), parts, **conv) for i, conv in enumerate(convs)]
        self.width, self.hop, self.reach = convs[-1]["outputs"], 1, 1
        for conv in convs:
            self.reach += (conv["size"] - 1) * self.hop
            self.hop *= conv["stride"]

    def call(self, audio: Tensor, lengths: Tensor, training: bool = False) -> Tensor:
        def run(x: Tensor, lengths: Tensor) -> Tensor:
            for block in self.blocks:
                x, lengths = block(x, lengths=lengths), block.frames(lengths)
            return full(x)

        x = audio[..., None]
        x = run(x, lengths) if training else tiled(run, 1, x, lengths)
        return tf.ensure_shape(x, [None, None, self.width])


class Masking(Layer):
    """Dropout, then the mask embedding on the given frames or, in training, on random spans."""

    def __init__(self, rate: float, spans: dict[str, Any] | None = None) -> None:
        super().__init__("masking")
        self.rate, self.spans = rate, spans

    def call(
        self,
        x: Tensor,
        valid: Tensor,
        masked: Tensor | None = None,
        embedding: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        x = dropout(full(x), self.rate, training)
        if masked is None and training and self.spans:
            masked = span_mask(valid, **self.spans)
        return x if masked is None else tf.where(masked[..., None], embedding, x)


class SpeechEncoder(SpeechModel):
    """[batch, samples] -> features or logits for each frame, or logits for each clip.

    A family gives `extractor`, `latents` and `contextualize`; pretraining uses them too.
    """

    extractor: ConvStack

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        c = description.config
        self.head = [make_layer(**spec) for spec in c["head"]]
        self.quantizer = c["pretraining"] and Quantizer(**c["pretraining"]["quantizer"])
        self.projections = {
            role: make_layer(**spec)
            for role, spec in (c["pretraining"]["projections"] if self.quantizer else {}).items()
        }
        self.waveform_epsilon = (
            None if c["waveform_epsilon"] is None else float(c["waveform_epsilon"])
        )
        self.pooled = description.task == "classify"
        self.output_shape_ = (c["outputs"],) if self.pooled else (None, c["outputs"])
        names = description.spellings or description.labels
        if (names and len(names) != c["outputs"]) or not 0 <= description.blank < c["outputs"]:
            raise ValueError(f"the vocabulary or labels do not fit {c['outputs']} outputs")

    def latents(self, audio: Tensor, lengths: Tensor) -> Tensor:
        """The convolutions' frames, as the quantizer reads them."""
        return self.extractor(audio, lengths=lengths)

    def contextualize(self, latents: Tensor, valid: Tensor, masked: Tensor | None) -> Tensor:
        """The context network, with the `masked` frames hidden from it."""
        raise NotImplementedError

    def normalized(self, audio: Tensor, lengths: Tensor) -> Tensor:
        epsilon = self.waveform_epsilon
        valid = tf.sequence_mask(lengths, tf.shape(audio)[1])
        return audio if epsilon is None else zero_padding(standardize(audio, valid, epsilon), valid)

    def forward(self, audio: Tensor, lengths: Tensor) -> Tensor:
        latents = self.latents(self.normalized(audio, lengths), lengths)
        valid = tf.sequence_mask(self.output_lengths(lengths), tf.shape(latents)[1])
        return apply_head(self.head, self.contextualize(latents, valid, None), valid)

    def outermost_layers(self) -> list[Layer]:
        return [self.extractor.blocks[0].conv, *self.head[-1:], *self.projections.values()]

    def freeze_feature_encoder(self) -> None:
        """Keep the convolutions as they are, as is usual when fine-tuning."""
        self.extractor.trainable = False

    @property
    def min_samples(self) -> int:  # type: ignore[override]
        return self.extractor.reach

    @property
    def boundary(self) -> int:  # type: ignore[override]
        return self.extractor.reach + 24 * self.extractor.hop

    @property
    def longest_pass(self) -> int:  # type: ignore[override]
        tables = [layer.config.positions for layer in self.layers if hasattr(layer, "positions")]
        return min(filter(None, tables), default=10**6) * self.extractor.hop

    def output_lengths(self, lengths: Tensor) -> Tensor:
        return (lengths - self.extractor.reach) // self.extractor.hop + 1

    def windowed(self, step: Step, audio: Tensor, lengths: Tensor) -> Tensor:
        """Windows start on frame boundaries and each frame comes from exactly one of them."""
        hop, reach = self.extractor.hop, self.extractor.reach
        second = min(self.description.sample_rate, self.single_pass // 25) / hop
        context = 0 if self.pooled else int(CONTEXT_SECONDS * second)
        samples = tf.shape(audio)[1]
        frames = self.output_lengths(samples)
        count = tf.where(samples <= self.single_pass, 1, -(-frames // int(WINDOW_SECONDS * second)))

        def run(i: Tensor, pieces: tf.TensorArray) -> tuple[Tensor, tf.TensorArray]:
            start, stop = (
                n * (frames // count) + tf.minimum(n, frames % count) for n in (i, i + 1)
            )
            first = tf.maximum(start - context, 0)
            window = audio[:, first * hop : (stop + context) * hop + reach - 1]
            y = step(window, tf.minimum(lengths, tf.shape(window)[1]))
            y = y[:, None] if self.pooled else y[:, start - first : stop - first]
            return i + 1, pieces.write(i, tf.transpose(y, [1, 0, 2]))

        pieces = tf.TensorArray(tf.float32, count, infer_shape=False)
        _, pieces = tf.while_loop(lambda i, _: i < count, run, (0, pieces), parallel_iterations=1)
        y = tf.transpose(pieces.concat(), [1, 0, 2])
        return tf.reduce_mean(y, 1) if self.pooled else y

    def fill_padding(self, y: Tensor, lengths: Tensor) -> Tensor:
        """CTC frames past a row's end are certain blanks, so they change no loss or transcript."""
        y = tf.ensure_shape(y, [None, *self.output_shape_])
        if self.pooled:
            return y
        valid = tf.sequence_mask(self.output_lengths(lengths), tf.shape(y)[1])
        if self.description.task != "transcribe":
            return zero_padding(y, valid)
        return tf.where(
            valid[..., None], y, tf.one_hot(self.description.blank, y.shape[2], 0.0, NEVER)
        )
