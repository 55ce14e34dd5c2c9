"""Compare any torch module with a Keras model whose layers carry the same names."""

import inspect
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import torch
from torch import nn

from porting import layouts
from porting.parity import taps
from porting.parity.numerics import full_float32
from porting.parity.pairing import Pair
from porting.parity.results import Findings
from porting.parity.samples import in_eval_mode
from tf_models.layers.tree import Names
from weights import PortError
from weights.version import VERSION


def library_versions(*more: str) -> dict[str, str]:
    libraries = ("torch", "keras", "numpy", *more)
    return {"port-weights": VERSION, "tensorflow": tf.__version__} | {
        n: version(n) for n in libraries
    }


def compare_layers(
    torch_module: nn.Module,
    keras_model: keras.Layer,
    inputs: Sequence[Any],
    names: Names | None,
    keras_inputs: Any,
) -> Findings:
    if not inputs:
        raise PortError("compare needs at least one input to run the models on.")
    arrays = [
        x.detach().cpu().numpy() if isinstance(x, torch.Tensor) else np.asarray(x) for x in inputs
    ]
    arrays = [x.astype(np.float32) if x.dtype.kind == "f" else x for x in arrays]
    run_keras = _keras_call(keras_model, arrays, keras_inputs)
    with in_eval_mode(torch_module) as module:
        pair = Pair(module, keras_model, names)
        return compare_pair(module, pair, lambda: module(*map(torch.tensor, arrays)), run_keras)


def compare_pair(
    module: nn.Module, pair: Pair, run_torch: Callable[[], Any], run_keras: Callable[[], Any]
) -> Findings:
    with full_float32(), taps.without_failed_calls(module, run_torch) as run_torch:
        findings, _ = pair.compare(run_torch, run_keras)
    findings.tensors, findings.skipped = pair.tensors, layouts.counters(module)
    findings.versions, findings.source = library_versions(), type(module).__name__
    return findings


def _keras_call(model: keras.Layer, arrays: list[np.ndarray], given: Any) -> Callable[[], Any]:
    def call(values: list[np.ndarray]) -> Callable[[], Any]:
        tensors = [tf.constant(x) for x in values]
        as_list = (
            len(tensors) > 1
            and len(
                inspect.signature(model.call).parameters.keys() - {"training", "mask", "kwargs"}
            )
            == 1
        )
        return lambda: model(tensors) if as_list else model(*tensors)

    if given is not None:
        return lambda: model(given)
    for values in (arrays, [np.moveaxis(x, 1, -1) if x.ndim > 2 else x for x in arrays]):
        try:
            call(values)()
        except ValueError, tf.errors.OpError:
            continue
        return call(values)
    return call(arrays)  # the comparison will name the layer that raises
