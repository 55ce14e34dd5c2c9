"""Choose the products of one checkpoint that can run in bfloat16, by measuring them."""

import heapq
import math
from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np
import tensorflow as tf

from tf_models.layers.products import Product
from tf_models.layers.tree import named_layers
from tf_models.model import SpeechModel
from tf_models.optimise.folding import Folded, fold
from tf_models.optimise.swapping import replace_named

BFLOAT16_TOLERANCE = 1e-2


def matrix_products(model: SpeechModel) -> list[str]:
    """In the model's order. Norms and residual sums always stay in float32."""
    return [name for name, layer in named_layers(model).items() if isinstance(layer, Product)]


def reduce(folded: SpeechModel, names: Collection[str]) -> SpeechModel:
    """A folded model with these products in bfloat16."""
    layers = named_layers(folded)
    return replace_named(folded, {name: layers[name].cast(tf.bfloat16) for name in names})


def choose_reduced(model: SpeechModel, clip: np.ndarray, target: float) -> list[str]:
    """As much arithmetic as keeps the task's error on `clip` within `target`."""
    folded, plain = fold(model), named_layers(model)
    layers: dict[str, Folded] = {
        name: layer
        for name, layer in named_layers(folded).items()
        if isinstance(layer, Folded) and plain[name] not in model.outermost_layers()
    }
    costs = dict.fromkeys(layers, 1)

    def run(replacements: dict[str, Folded]) -> np.ndarray:
        forward = replace_named(folded, replacements).forward
        return forward(tf.constant(clip[None]), tf.constant([len(clip)])).numpy()

    def counted(name: str, x: tf.Tensor) -> tf.Tensor:
        y = layers[name](x)
        costs[name] += math.prod(y.shape[:-1]) * math.prod(plain[name].kernel.shape)
        return y

    counters = {name: layer.cast(tf.float32) for name, layer in layers.items()}
    for name, counter in counters.items():
        counter.call = partial(counted, name)
    reference = run(counters)
    del counters
    halves = {name: layer.cast(tf.bfloat16) for name, layer in layers.items()}

    def error(reduced: Sequence[str]) -> float:
        return model.task.rounding_error(run({name: halves[name] for name in reduced}), reference)

    return _search(costs, error, target)


def _search(
    costs: dict[str, int], error: Callable[[Sequence[str]], float], target: float
) -> list[str]:
    """Halve the group with the most error for its cost until it is one layer; keep that; repeat."""
    reduced = list(costs)
    total, groups = error(reduced), [(0.0, list(costs))]
    while total > target and groups:
        _, group = heapq.heappop(groups)
        if len(group) == 1:
            reduced.remove(group[0])
            total = error(reduced)
            continue
        for part in (group[: len(group) // 2], group[len(group) // 2 :]):
            heapq.heappush(groups, (-(error(part) ** 2) / sum(map(costs.__getitem__, part)), part))
    return reduced
