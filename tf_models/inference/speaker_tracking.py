"""Separate a long recording window by window, keeping each speaker on one track.

A separator puts speakers in any order, so each window starts with audio whose separation is
known: a reminder, which mixes an excerpt of each voice at the window's own level, and the overlap
with the last window. Those two and the spectra of the voices decide the order.
"""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import tensorflow as tf

from tf_models.inference import voice_memory
from tf_models.inference.voice_memory import EXCERPT_FRAMES, FRAME_SECONDS, TINY, Memory, rms
from tf_models.layers.basic import Tensor

WINDOW_SECONDS, OVERLAP_SECONDS = 12.0, 1.0
PASS_SECONDS = WINDOW_SECONDS + OVERLAP_SECONDS + EXCERPT_FRAMES * FRAME_SECONDS
# Against the window's RMS. A loud reminder steadies a window that one voice fills, but from 3 on
# it drowns the window.
REMINDER_GAIN = 1.7
REMINDER_VOTE, OVERLAP_VOTE = 0.3, 0.3  # beside the spectra's, which is about 1


class State(NamedTuple):
    """All that one window hands to the next."""

    tail: Tensor  # [overlap, speakers], or empty before the first window
    memory: Memory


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


def _agreement(known: Tensor, found: Tensor, level: Tensor) -> Tensor:
    """Two separations [samples, speakers] -> [known, found]. Sound below `level` counts less."""
    samples = tf.cast(tf.shape(known)[0], tf.float32)
    energy = tf.maximum(tf.norm(known) * tf.norm(found), samples * tf.square(level))
    return tf.matmul(known, found, transpose_a=True) / (energy + TINY)


def _join(
    state: State, y: Tensor, reminder: Tensor, level: Tensor, frame: int
) -> tuple[Tensor, Memory]:
    """Put a pass [reminder + window, speakers] in the known order, and fade into its window."""
    lead, shared = tf.shape(reminder)[0], tf.shape(state.tail)[0]
    echo, y = y[:lead], y[lead:]
    heard = voice_memory.listen(tf.transpose(y), frame)
    votes = (
        voice_memory.likeness(state.memory, heard)
        + REMINDER_VOTE * _agreement(reminder, echo, level)
        + OVERLAP_VOTE * _agreement(state.tail, y[:shared], level)
    )
    order = speaker_orders(y.shape[1])[tf.argmax(order_scores(votes))]
    y = tf.gather(y, order, axis=1)
    fade_in = tf.cast(tf.range(shared) / shared, tf.float32)[:, None]
    y = tf.concat([state.tail + fade_in * (y[:shared] - state.tail), y[shared:]], 0)
    return y, voice_memory.learn(state.memory, heard, order)


def separate_in_windows(
    step: Callable[[Tensor, Tensor], Tensor],
    audio: Tensor,
    lengths: Tensor,
    speakers: int,
    rate: int,
    single_pass: int,
) -> Tensor:
    """Audio of up to `single_pass` samples is one exact pass. Longer audio is a single row."""
    second = min(rate, single_pass / PASS_SECONDS)
    overlap, frame = int(OVERLAP_SECONDS * second), max(int(FRAME_SECONDS * second), 1)
    samples = tf.shape(audio)[1]
    count = tf.where(samples <= single_pass, 1, -(-samples // int(WINDOW_SECONDS * second)))

    def bound(i: Tensor) -> Tensor:
        return i * (samples // count) + tf.minimum(i, samples % count)

    def run(i: Tensor, pieces: tf.TensorArray, state: State) -> tuple:
        start, stop = bound(i), bound(i + 1)
        window = audio[:, start : stop + overlap]
        level = rms(window)[0, 0]
        remembers = tf.reduce_any(state.memory.claims > 0) & (speakers > 1)
        lead = tf.where(remembers, EXCERPT_FRAMES * frame, 0)
        reminder = REMINDER_GAIN * level * tf.transpose(voice_memory.recall(state.memory))[:lead]
        prefix = tf.tile(tf.reduce_sum(reminder, 1)[None], [tf.shape(audio)[0], 1])
        mixture = tf.concat([prefix, window], 1)
        y = step(mixture, tf.minimum(lengths, tf.shape(window)[1]) + lead)
        y = tf.ensure_shape(y, [None, None, speakers])

        def joined() -> tuple[Tensor, Memory]:
            tracks, memory = _join(state, match_levels(y, mixture)[0], reminder, level, frame)
            return tracks[None], memory

        y, memory = tf.cond(count > 1, joined, lambda: (y, state.memory))
        pieces = pieces.write(i, tf.transpose(y[:, : stop - start], [1, 0, 2]))
        return i + 1, pieces, State(y[0, stop - start :], memory)

    state = State(tf.zeros([0, speakers]), voice_memory.blank(speakers, frame))
    shapes = State(tf.TensorShape([None, speakers]), Memory(*(x.shape for x in state.memory)))
    pieces = tf.while_loop(
        lambda i, *_: i < count,
        run,
        (0, tf.TensorArray(tf.float32, count, infer_shape=False), state),
        shape_invariants=(tf.TensorShape([]), None, shapes),
        parallel_iterations=1,
    )[1]
    return tf.transpose(pieces.concat(), [1, 0, 2])
