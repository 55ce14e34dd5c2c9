"""The random draws of pretraining. `valid` [batch, frames] is False on padding."""

from typing import Any

import tensorflow as tf

from tf_models.layers.basic import Tensor, pad_steps


def _count(flags: Tensor) -> Tensor:
    return tf.reduce_sum(tf.cast(flags, tf.int32), 1, keepdims=True)


def span_mask(valid: Tensor, probability: float, length: int, minimum: int) -> Tensor:
    """Mask about `probability * frames / length` spans of each row, and at least `minimum`.

    Spans start at distinct frames and may overlap. A row shorter than one span is masked whole,
    and a row of a single frame not at all, since it has no negative.
    """
    frames, steps = _count(valid), tf.shape(valid)[1]
    wanted = probability * tf.cast(frames, tf.float32) / length + tf.random.uniform(
        tf.shape(frames)
    )
    spans = tf.maximum(tf.cast(wanted, tf.int32), minimum)
    spans = tf.minimum(spans, tf.maximum(frames // length, 1))
    may_start = tf.range(steps) <= tf.maximum(frames - length, 0)
    draws = tf.where(may_start, tf.random.uniform(tf.shape(valid)), 2.0)
    started = tf.cumsum(tf.cast(tf.argsort(tf.argsort(draws)) < spans, tf.int32), 1)
    ended = pad_steps(started, length, 0)[:, :steps]
    return (started > ended) & valid & (frames > 1)


def negatives(masked: Tensor, valid: Tensor, count: int) -> Tensor:
    """For each frame, `count` other masked frames of its own row: [batch, frames, count].

    A row with fewer than two masked frames draws from all of its valid frames.
    """
    pool = tf.where(_count(masked) > 1, masked, valid)
    inside = tf.cast(pool, tf.int32)
    members = tf.argsort(1 - inside, stable=True)
    others = tf.maximum(_count(pool) - inside, 1)[..., None]
    shape = [tf.shape(pool)[0], tf.shape(pool)[1], count]
    drawn = tf.random.uniform(shape, 0, 2**30, tf.int32) % others
    own = tf.cumsum(inside, 1, exclusive=True)[..., None]
    drawn += inside[..., None] * tf.cast(drawn >= own, tf.int32)  # step over the frame itself
    return tf.gather(members, tf.minimum(drawn, _count(pool)[..., None] - 1), batch_dims=1)


def gumbel_noise(shape: Any) -> Tensor:
    return -tf.math.log(-tf.math.log(tf.random.uniform(shape, 1e-20, 1.0)))
