"""Separate a long recording window by window, keeping each speaker on one track.

A separator puts speakers in any order, so each window starts with audio whose separation is
known: the overlap with the last window and, since that may be a pause, a mixture of each
track's clearest excerpt so far.
"""

from collections.abc import Callable
from itertools import permutations

import tensorflow as tf

from tf_models.layers.basic import Tensor

WINDOW_SECONDS, OVERLAP_SECONDS, EXCERPT_SECONDS = 12.0, 1.0, 2.0
FORGETTING = 0.9  # each window, an old excerpt's claim shrinks by this factor


def speaker_orders(speakers: int) -> Tensor:
    return tf.constant(list(permutations(range(speakers))))


def order_scores(pairs: Tensor) -> Tensor:
    """Each order's sum of scores: [..., wanted speaker, found speaker] -> [..., orders]"""
    speakers = pairs.shape[-1]
    return tf.einsum("...wf,owf->...o", pairs, tf.one_hot(speaker_orders(speakers), speakers))


def match_levels(sources: Tensor, mixture: Tensor) -> Tensor:
    """Scale [batch, samples, speakers] so that they add up to the mixture as best they can."""
    gram = tf.cast(tf.matmul(sources, sources, transpose_a=True), tf.float64)
    target = tf.cast(tf.matmul(sources, mixture[..., None], transpose_a=True), tf.float64)
    # The ridge keeps a track that holds only leakage from being turned up to full level.
    ridge = 1e-4 * tf.linalg.trace(gram)[:, None, None] + 1e-30
    gains = tf.linalg.solve(gram + ridge * tf.eye(sources.shape[2], dtype=tf.float64), target)
    return sources * tf.cast(tf.transpose(gains, [0, 2, 1]), tf.float32)


def _clearest(tracks: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """For each track, the `size` samples where it most outweighs the others, and by how much."""
    power = tf.square(tracks)
    lead = tf.cumsum(2 * power - tf.reduce_sum(power, 1, keepdims=True))
    lead = lead[size:] - lead[: tf.shape(lead)[0] - size]
    at = tf.argmax(lead, output_type=tf.int32)[:, None] + tf.range(size)
    excerpts = tf.gather(tf.transpose(tracks), at, batch_dims=1)
    return tf.transpose(excerpts), tf.reduce_max(lead, 0)


def separate_in_windows(
    step: Callable[[Tensor, Tensor], Tensor],
    audio: Tensor,
    lengths: Tensor,
    speakers: int,
    rate: int,
    single_pass: int,
) -> Tensor:
    """Audio of up to `single_pass` samples is one exact pass. Longer audio is a single row."""
    second = min(rate, single_pass / (WINDOW_SECONDS + OVERLAP_SECONDS + EXCERPT_SECONDS))
    overlap = int(OVERLAP_SECONDS * second)
    excerpt = int(EXCERPT_SECONDS * second) if speakers > 1 else 0
    samples = tf.shape(audio)[1]
    count = tf.where(samples <= single_pass, 1, -(-samples // int(WINDOW_SECONDS * second)))
    fade_in = tf.linspace(0.0, 1.0, overlap)[:, None]

    def bound(i: Tensor) -> Tensor:
        return i * (samples // count) + tf.minimum(i, samples % count)

    def join(y: Tensor, mixture: Tensor, tail: Tensor, voices: Tensor, claims: Tensor) -> tuple:
        y = match_levels(y, mixture)[0]
        known = tf.concat([voices, tail], 0)
        agreement = tf.matmul(known, y[: tf.shape(known)[0]], transpose_a=True)
        order = speaker_orders(speakers)[tf.argmax(order_scores(agreement))]
        y = tf.gather(y, order, axis=1)[tf.shape(voices)[0] :]
        shared = tf.shape(tail)[0]
        y = tf.concat([tail + fade_in[:shared] * (y[:shared] - tail), y[shared:]], 0)
        candidates, leads = _clearest(y, excerpt)
        voices = tf.pad(voices, [[0, excerpt - tf.shape(voices)[0]], [0, 0]])
        voices = tf.where(leads > claims, candidates, voices)
        return y[None], voices, FORGETTING * tf.maximum(leads, claims)

    def run(
        i: Tensor, pieces: tf.TensorArray, tail: Tensor, voices: Tensor, claims: Tensor
    ) -> tuple:
        start, stop = bound(i), bound(i + 1)
        window = audio[:, start : stop + overlap]
        reminder = tf.tile(tf.reduce_sum(voices, 1)[None], [tf.shape(audio)[0], 1])
        mixture = tf.concat([reminder, window], 1)
        y = step(mixture, tf.minimum(lengths, tf.shape(window)[1]) + tf.shape(voices)[0])
        y = tf.ensure_shape(y, [None, None, speakers])
        y, next_voices, next_claims = tf.cond(
            count > 1, lambda: join(y, mixture, tail, voices, claims), lambda: (y, voices, claims)
        )
        pieces = pieces.write(i, tf.transpose(y[:, : stop - start], [1, 0, 2]))
        return i + 1, pieces, y[0, stop - start :], next_voices, next_claims

    nothing, tracks = tf.zeros([0, speakers]), tf.TensorShape([None, speakers])
    pieces = tf.TensorArray(tf.float32, count, infer_shape=False)
    pieces = tf.while_loop(
        lambda i, *_: i < count,
        run,
        (0, pieces, nothing, nothing, tf.zeros([speakers])),
        shape_invariants=(tf.TensorShape([]), None, tracks, tracks, tf.TensorShape([speakers])),
        parallel_iterations=1,
    )[1]
    return tf.transpose(pieces.concat(), [1, 0, 2])
