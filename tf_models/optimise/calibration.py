"""Watch a folded model at work: what each product is given, and what rounding it would harm."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_models.layers.basic import Tensor, full
from tf_models.layers.transformer import ResidualLayer
from tf_models.layers.tree import named_layers
from tf_models.model import SpeechModel
from tf_models.optimise.grids import Seen
from tf_models.optimise.swapping import copied, replace_named


def one_pass(model: SpeechModel, clip: Any) -> Tensor:
    return model.forward(tf.convert_to_tensor(clip)[None], tf.constant([len(clip)]))[0]


def _watched(model: SpeechModel, names: Collection[str], call: Callable[..., Any]) -> SpeechModel:
    """A copy in which these layers run `call(name, layer, x, **arguments)`."""
    layers = named_layers(model)
    twins = {name: copied(layers[name]) for name in names}
    for name, twin in twins.items():
        twin.call = partial(call, name, layers[name])
    return replace_named(model, twins)


class Observer:
    """Runs clips. It counts each named product's work, and keeps the `ranged` ones' ranges."""

    def __init__(
        self, folded: SpeechModel, names: Collection[str], ranged: Collection[str]
    ) -> None:
        self.work: Counter[str] = Counter()
        layers = named_layers(folded)
        self.seen = {name: Seen(layers[name].fan_in, layers[name].units) for name in ranged}
        self._model = _watched(folded, names, self._call)

    def run(self, clip: np.ndarray) -> np.ndarray:
        return one_pass(self._model, clip).numpy()

    def _call(self, name: str, layer: Any, x: Tensor, **arguments: Any) -> Tensor:
        y = layer(x, **arguments)
        self.work[name] += layer.work(y, **arguments)
        if name in self.seen:
            self.seen[name].add(x.numpy())
        return y


def harms(
    folded: SpeechModel,
    rivals: Mapping[str, Mapping[str, keras.Layer]],
    clips: Sequence[np.ndarray],
) -> dict[tuple[str, str], float]:
    """By (name, precision): the squared error that this rival alone would add to the output.

    To first order it is the rival's own error times the gradient there, so one backward pass
    gives them all.
    """
    found: dict[tuple[str, str], float] = defaultdict(float)
    zero = tf.zeros([])  # watched in place of the clip, so the tape starts at the first rival

    def call(name: str, layer: keras.Layer, x: Tensor, **arguments: Any) -> Tensor:
        @tf.custom_gradient
        def tapped(y: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
            def backward(gradient: Tensor) -> Tensor:
                for precision, rival in rivals[name].items():
                    by_token = tf.reduce_sum((full(rival(x, **arguments)) - y) * gradient, -1)
                    # The whole sum's square is right on average but scatters widely. The tokens'
                    # own squares are steady, but miss an error that all of them share.
                    squares = tf.reduce_sum(by_token) ** 2 + tf.reduce_sum(by_token**2)
                    found[name, precision] += float(squares) / 2
                return gradient

            return y, backward

        return tapped(layer(x, **arguments) + zero)

    def recomputed(_: str, layer: keras.Layer, x: Tensor, **arguments: Any) -> Tensor:
        """So that only one layer's activations are held at a time."""
        return tf.recompute_grad(lambda x: layer(x, **arguments))(x + zero)

    model = _watched(folded, [name for name in rivals if rivals[name]], call)
    blocks = [name for name, x in named_layers(model).items() if isinstance(x, ResidualLayer)]
    model, random = _watched(model, blocks, recomputed), np.random.default_rng(0)
    for clip in clips:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(zero)
            y = one_pass(model, clip)
        direction = random.standard_normal(y.shape, np.float32) / max(float(tf.norm(y)), 1e-30)
        tape.gradient(y, zero, tf.constant(direction))
    return found
