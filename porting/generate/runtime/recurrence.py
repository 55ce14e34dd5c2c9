"""Recurrent networks with torch's states."""

from typing import Any

import tensorflow as tf
from keras import layers, ops

from porting.generate.runtime.bases import Module


class RecurrentStack(Module):
    """Recurrent layers, one on top of the other. Their states go in and out in one flat list."""

    def __init__(self, stack: list, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stack, self.drop = stack, layers.Dropout(dropout)

    def call(self, x: Any, initial_state: Any = None) -> Any:
        last, each = [], len(initial_state or ()) // len(self.stack)
        for i, layer in enumerate(self.stack):
            given = initial_state[i * each : (i + 1) * each] if each else None
            x = layer(self.drop(x) if i else x, initial_state=given)
            if layer.return_state:
                x, *states = x
                last += states
        return (x, *last) if last else x


def bidirectional(layer: Any, name: str) -> Any:
    """Keras copies `layer`. Were it freed while a model loads, a later one could get its copy."""
    both = layers.Bidirectional(layer, name=name)
    both.original = lambda: layer
    return both


def with_states(layer: Any, x: Any, kinds: int, initial: Any = None) -> tuple:
    """States go in and out as (layers * directions, batch, units): an LSTM has two such."""
    if initial is not None:
        initial = [state for pair in zip(*map(tf.unstack, initial), strict=True) for state in pair]
    y, *last = layer(x, initial_state=initial)
    return (y, *(ops.stack(last[kind::kinds]) for kind in range(kinds)))


def lstm_step(x: Any, states: tuple, w: Any, u: Any, b: Any, c: Any, *projection: Any) -> tuple:
    i, f, g, o = tf.split(x @ w + b + states[0] @ u + c, 4, -1)
    memory = ops.sigmoid(f) * states[1] + ops.sigmoid(i) * ops.tanh(g)
    y = ops.sigmoid(o) * ops.tanh(memory)
    return y @ projection[0] if projection else y, memory


def gru_step(x: Any, states: tuple, w: Any, u: Any, b: Any, c: Any) -> tuple:
    new, old = tf.split(x @ w + b, 3, -1), tf.split(states[0] @ u + c, 3, -1)
    reset, keep = ops.sigmoid(new[0] + old[0]), ops.sigmoid(new[1] + old[1])
    return (keep * states[0] + (1 - keep) * ops.tanh(new[2] + reset * old[2]),)


def tanh_step(x: Any, states: tuple, w: Any, u: Any, b: Any, c: Any) -> tuple:
    return (ops.tanh(x @ w + b + states[0] @ u + c),)


def relu_step(x: Any, states: tuple, w: Any, u: Any, b: Any, c: Any) -> tuple:
    return (ops.relu(x @ w + b + states[0] @ u + c),)


def active_rows(rows: Any) -> Any:
    """(steps, batch), given how many rows, sorted by length, are left at each step."""
    return tf.sequence_mask(rows)


def rows_at_each_step(lengths: Any) -> Any:
    """It is its own inverse."""
    return tf.reduce_sum(tf.sequence_mask(lengths, dtype="int64"), 0)


def pack_steps(x: Any, rows: Any) -> Any:
    return tf.gather_nd(x, tf.where(active_rows(rows)))


def unpack_steps(packed: Any, rows: Any, steps: Any = 0, fill: Any = 0) -> Any:
    shape = (tf.maximum(tf.size(rows), steps), tf.cast(rows[0], "int32"), *packed.shape[1:])
    empty = tf.fill(shape, tf.cast(fill, packed.dtype))
    return tf.tensor_scatter_nd_update(empty, tf.where(active_rows(rows)), packed)


def recur(
    step: Any, x: Any, initial: tuple, weights: tuple, both_ways: bool = False, rows: Any = None
) -> tuple:
    """`x` is (steps, batch, width). There are weights for each layer and direction."""
    active = tf.ones_like(x[..., :1], "bool") if rows is None else active_rows(rows)[..., None]
    last, halves = [], []
    for i, own in enumerate(weights):
        backwards = both_ways and i % 2 == 1

        def advance(states: tuple, now: tuple, own: tuple = own) -> tuple:
            pairs = zip(step(now[0], states, *own), states, strict=True)
            return tuple(tf.ensure_shape(tf.where(now[1], a, b), b.shape) for a, b in pairs)

        states = tf.scan(advance, (x, active), tuple(s[i] for s in initial), reverse=backwards)
        last.append([state[0 if backwards else -1] for state in states])
        halves.append(states[0])
        if backwards or not both_ways:
            x, halves = tf.concat(halves, -1), []
    return (x, *map(tf.stack, zip(*last, strict=True)))
