"""wav2vec2's self-supervised objective, for every source that has a quantizer."""

from dataclasses import asdict, replace
from typing import Any

import keras
import tensorflow as tf

from tf_models.inference.checks import split_inputs
from tf_models.keras_internals import DistributedModel
from tf_models.layers.basic import Tensor, dropout, zero_padding
from tf_models.policy import mixed_or_float32
from tf_models.training import sampling
from tf_models.wav2vec2.encoder import SpeechEncoder
from weights import PortError


def _everywhere(x: Tensor) -> Tensor:
    """The sum over all replicas, so that a split batch has the loss of the whole one."""
    return tf.distribute.get_replica_context().all_reduce("SUM", x)


@keras.saving.register_keras_serializable("port_weights")
class Pretraining(DistributedModel):
    """Trains `model` in place: `Pretraining(model).compile(optimizer)`, then `fit` on clips.

    A batch is `{"audio": ..., "lengths": ...}`. It may also fix the random draws `masked`,
    `negatives` and `noise`, as `draw` makes them. Keyword arguments change the objective.
    """

    def __init__(self, model: SpeechEncoder, **settings: Any) -> None:
        super().__init__(name="pretraining", dtype=mixed_or_float32(), autocast=False)
        if getattr(model, "quantizer", None) is None:
            raise PortError("This model has no quantizer. Port a pretraining checkpoint.")
        self.model = model
        self.objective = replace(model.description.config.pretraining.objective, **settings)
        self.trackers = {
            name: keras.metrics.Mean(name)
            for name in ("contrastive", "diversity", "accuracy", "perplexity")
        }
        self.supports_jit = False
        self.built = True

    def temperature(self, step: Any = None) -> Tensor:
        """At `step`, which is by default the optimizer's."""
        o, optimizer = self.objective, getattr(self, "optimizer", None)
        if step is None:
            step = 0 if optimizer is None else optimizer.iterations
        step = tf.cast(step, tf.float32)
        return tf.maximum(o.gumbel_start * o.gumbel_decay**step, o.gumbel_end)

    def draw(self, valid: Tensor, noisy: bool = True) -> dict[str, Tensor]:
        o, quantizer = self.objective, self.model.quantizer
        masked = sampling.span_mask(valid, o.mask_probability, o.mask_length, o.min_spans)
        draws = {"masked": masked, "negatives": sampling.negatives(masked, valid, o.negatives)}
        if noisy:
            shape = [*tf.unstack(tf.shape(valid)), quantizer.groups, quantizer.codewords]
            draws["noise"] = sampling.gumbel_noise(shape)
        return draws

    @tf.autograph.experimental.do_not_convert
    def call(self, inputs: Any, training: bool = False) -> dict[str, Tensor]:
        """The loss for each masked frame, its two terms, the accuracy and the perplexity."""
        audio, lengths = self.model.checked(*split_inputs(inputs))
        draws = inputs if isinstance(inputs, dict) and "masked" in inputs else None
        with self.model.under_policy():
            frames = self.model.convolve(audio, lengths)
            return self.scores(frames, lengths, self.temperature(), training, draws)

    def scores(
        self,
        frames: Tensor,
        lengths: Tensor,
        temperature: Tensor,
        training: bool,
        draws: dict[str, Tensor] | None = None,
    ) -> dict[str, Tensor]:
        """What `call` gives, from the convolutions' frames."""
        model, o, quantizer = self.model, self.objective, self.model.quantizer
        latents, valid = model.latents(frames, lengths)
        draws = draws or self.draw(valid, noisy=training)
        masked, negatives = draws["masked"], draws["negatives"]

        context = model.contextualize(latents, valid, masked)
        latents = dropout(latents, quantizer.rate, training)
        targets, codes, shares = quantizer(
            latents, noise=draws.get("noise"), temperature=temperature
        )
        if model.projections:
            context = model.projections["context"](context)
            targets = model.projections["targets"](targets)

        # All pairs in one product cost less than gathering each frame's negatives.
        context, targets = (tf.math.l2_normalize(x, -1, epsilon=1e-16) for x in (context, targets))
        cosines = tf.matmul(context, targets, transpose_b=True) / o.logit_temperature
        positive = tf.linalg.diag_part(cosines)
        same_code = tf.reduce_all(
            tf.gather(codes, negatives, batch_dims=1) == codes[:, :, None], -1
        )
        rivals = tf.where(same_code, -1e30, tf.gather(cosines, negatives, batch_dims=2))
        losses = tf.reduce_logsumexp(tf.concat([positive[..., None], rivals], -1), -1) - positive
        won = tf.cast(positive > tf.reduce_max(rivals, -1), tf.float32)

        count = tf.maximum(_everywhere(tf.reduce_sum(tf.cast(masked, tf.float32))), 1.0)

        def mean(x: Tensor) -> Tensor:
            return _everywhere(tf.reduce_sum(zero_padding(x, masked), [0, 1])) / count

        usage = mean(shares)
        entropy = -tf.reduce_sum(usage * tf.math.log(usage + o.entropy_epsilon), -1)
        perplexity = tf.reduce_sum(tf.exp(entropy))
        contrastive = mean(losses)
        diversity = 1 - perplexity / (quantizer.groups * quantizer.codewords)
        return {
            "loss": contrastive + o.diversity_weight * diversity,
            "contrastive": contrastive,
            "diversity": diversity,
            "accuracy": mean(won),
            "perplexity": perplexity,
        }

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, *_: Any, **__: Any
    ) -> Tensor:
        for name, tracker in self.trackers.items():
            tracker.update_state(y_pred[name])
        # Every replica holds the whole batch's loss, and the optimizer sums their gradients.
        return y_pred["loss"] / tf.distribute.get_strategy().num_replicas_in_sync

    def get_config(self) -> dict[str, Any]:
        return {"model": keras.saving.serialize_keras_object(self.model), **asdict(self.objective)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Pretraining:
        return cls(**config | {"model": keras.saving.deserialize_keras_object(config["model"])})
