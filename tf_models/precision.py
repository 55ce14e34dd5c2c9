"""Choose the layers of one checkpoint that can run in bfloat16, by measuring them."""

import heapq
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from tf_models.freezing import freeze, using
from tf_models.model import SpeechModel
from tf_models.names import named_layers
from weights.metrics import relative_error

BFLOAT16_TOLERANCE = 1e-2
TARGET = 0.6 * BFLOAT16_TOLERANCE  # on the calibration audio; the rest is room for other audio


def reducible_layers(model: SpeechModel) -> list[str]:
    """The matrix products, in order. Norms, residual sums and heads' statistics stay float32."""
    layers = named_layers(model).items()
    return [name for name, layer in layers if getattr(layer, "reducible", False)]


def choose_reduced(model: SpeechModel, clips: Sequence[np.ndarray]) -> list[str]:
    """As many layers as keep the error on every clip within TARGET."""
    names, layers = reducible_layers(model), named_layers(model)
    single, half = freeze(model), freeze(model, names)

    def run(reduced: Sequence[str]) -> list[np.ndarray]:
        with using(single | {id(layers[name]): half[id(layers[name])] for name in reduced}):
            return [
                model.forward(tf.constant(c[None]), tf.constant([len(c)])).numpy() for c in clips
            ]

    reference = run([])
    return _search(names, lambda reduced: max(map(relative_error, run(reduced), reference)))


def _search(names: list[str], error: Callable[[Sequence[str]], float]) -> list[str]:
    """Halve the group that does the most harm until it is one layer, keep that one, and repeat."""
    reduced, total = list(names), error(names)
    groups = [(-total, names)]
    while total > TARGET and groups:
        _, group = heapq.heappop(groups)
        if len(group) == 1:
            reduced.remove(group[0])
            total = error(reduced)
        else:
            for part in (group[: len(group) // 2], group[len(group) // 2 :]):
                heapq.heappush(groups, (-error(part) / len(part) ** 0.5, part))
    return reduced
