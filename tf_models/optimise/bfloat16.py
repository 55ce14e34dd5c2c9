"""Choose the layers of one checkpoint that can run in bfloat16, by measuring them."""

import heapq
import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np
import tensorflow as tf

from tf_models.layers.basic import Dense, GroupedConv1D
from tf_models.layers.tree import named_layers
from tf_models.metrics import relative_error
from tf_models.model import SpeechModel
from tf_models.optimise.folding import freeze, using

BFLOAT16_TOLERANCE = 1e-2


def matrix_products(model: SpeechModel) -> list[str]:
    """In the model's order. Norms and residual sums always stay in float32."""
    layers = named_layers(model).items()
    return [name for name, layer in layers if isinstance(layer, Dense | GroupedConv1D)]


def choose_reduced(model: SpeechModel, clip: np.ndarray, target: float) -> list[str]:
    """As much arithmetic as keeps the steady error on `clip` within `target`."""
    layers = named_layers(model)
    # The layers that touch raw audio or give the result cost next to nothing.
    outermost = {id(layer) for layer in model.outermost_layers()}
    names = [name for name in matrix_products(model) if id(layers[name]) not in outermost]
    single, half = freeze(model), freeze(model, names)
    costs = dict.fromkeys(names, 1)

    def run(reduced: Sequence[str]) -> np.ndarray:
        with using(single | {id(layers[name]): half[id(layers[name])] for name in reduced}):
            return model.forward(tf.constant(clip[None]), tf.constant([len(clip)])).numpy()

    def counted(name: str, call: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor) -> tf.Tensor:
        y = call(x)
        costs[name] += math.prod(y.shape[:-1]) * math.prod(layers[name].kernel.shape)
        return y

    with ExitStack() as stack:
        for name in names:
            wrapped = partial(counted, name, layers[name].call)
            stack.enter_context(patch.dict(vars(layers[name]), call=wrapped))
        reference = run([])
    error = relative_error if model.description.task == "separate" else _steady_error
    return _search(costs, lambda reduced: error(run(reduced), reference), target)


def _steady_error(found: np.ndarray, reference: np.ndarray) -> float:
    """Relative error with the worst frames capped.

    A frame on the edge between two readings can flip on any rounding at all, and would send the
    search after whichever layer happened to tip it.
    """
    squares = np.square(found - reference).sum(-1)
    squares = np.minimum(squares, np.quantile(squares, 0.9))
    return float(np.sqrt(squares.sum() / max(np.square(reference).sum(), 1e-30)))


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
