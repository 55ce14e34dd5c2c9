"""Build a Keras model from a description, and fill it strictly by name."""

import json
import math
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

import weights
from tf_models.keras_internals import deferred_weights, start_with
from tf_models.layers.tree import Names, depthwise_kernels, is_constant, named_weights
from tf_models.model import FAMILIES, SpeechModel
from tf_models.saving import description_in
from tf_models.training.pretraining import Pretraining
from weights import Description, PortError, WeightMap
from weights.errors import explained, mismatches
from weights.folder import Manifest, model_file
from weights.limits import check_archive


def build(description: Description) -> SpeechModel:
    """A model with fresh random weights."""
    if description.family is None:
        raise PortError(
            "These weights are of no known model, so they need its Python file, which runs only "
            "if you name it: give the port's model.py in place of its folder, or fill the model "
            "with tf_models.assign (see docs/own-model.md)."
        )
    with explained(f"The {description.family} config is not valid", "Dump the source again."):
        return FAMILIES[description.family](description)


def _lengths(direction: np.ndarray, gain: np.ndarray) -> np.ndarray:
    axes = tuple(axis for axis, size in enumerate(gain.shape) if size == 1) if gain.ndim else None
    return np.sqrt(np.square(direction, dtype=np.float64).sum(axes, keepdims=True))


def as_stock_keras(
    tensors: Mapping[str, np.ndarray], variables: Mapping[str, Any], depthwise: Collection[str]
) -> dict[str, np.ndarray]:
    """Meet the stock Keras layers whose weights the torch module alone does not determine."""
    tensors = dict(tensors)
    for name, variable in variables.items():
        if name not in tensors and {f"{name}_g", f"{name}_v"} <= tensors.keys():
            gain, direction = tensors.pop(f"{name}_g"), tensors.pop(f"{name}_v")  # weight norm
            tensors[name] = (gain * direction / _lengths(direction, gain)).astype(direction.dtype)
        elif name.rpartition("/")[2] == "alpha" and name in tensors:
            shared = len(variable.shape) - tensors[name].ndim  # PReLU's shared axes have size 1
            tensors[name] = tensors[name][(None,) * shared]
        if name in depthwise and name in tensors:
            *taps, channels, multiplier = variable.shape
            if tensors[name].shape == (*taps, 1, channels * multiplier):  # a group for each channel
                tensors[name] = tensors[name].reshape(variable.shape)
    return tensors


def _fitted(
    tensors: Mapping[str, np.ndarray], variables: Mapping[str, Any], depthwise: Collection[str] = ()
) -> dict[str, np.ndarray]:
    tensors = as_stock_keras(tensors, variables, depthwise)
    wanted = {name: tuple(variable.shape) for name, variable in variables.items()}
    if problems := mismatches(wanted, {name: array.shape for name, array in tensors.items()}):
        raise PortError(
            f"The weight map does not fit the Keras model:{problems}\n"
            "Dump the source again or, in a model of your own, pair names that differ with names=."
        )
    return tensors


def assign(
    model: keras.Layer,
    weight_map: Mapping[str, np.ndarray] | str | Path,
    names: Names | None = None,
) -> None:
    """Fill every weight of `model` by name, or change nothing and list all that does not fit.

    `names` pairs torch modules with Keras layers that are called otherwise:
    `{"encoder.0": "first_conv"}`.
    """
    if isinstance(weight_map, str | Path):
        weight_map = weights.load(weight_map)
    variables = named_weights(model, names)
    if weight_map and not variables:
        raise PortError("The Keras model has no weights yet. Build it, or call it once, first.")
    tensors = _fitted(weight_map, variables, depthwise_kernels(model, names))
    for name, variable in variables.items():
        variable.assign(tensors[name].astype(variable.dtype, copy=False))


def in_source_layout(model: keras.Layer, dumped: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The inverse of `assign`: the model's weights with the names and shapes of a source's dump."""
    variables = {
        name: v
        for name, v in named_weights(model).items()
        if name in dumped or not is_constant(name)
    }
    fitted, tensors = _fitted(dumped, variables, depthwise_kernels(model)), dict(dumped)
    for name, variable in variables.items():
        value = variable.numpy()
        if name in dumped:
            tensors[name] = value.reshape(dumped[name].shape)
        elif not np.array_equal(value, fitted[name]):  # weight norm: any length of v would do
            tensors[f"{name}_v"] = value = value.reshape(dumped[f"{name}_v"].shape)
            gain = dumped[f"{name}_g"]
            tensors[f"{name}_g"] = _lengths(value, gain).astype(gain.dtype).reshape(gain.shape)
    return tensors


def load(port: str | Path | WeightMap) -> SpeechModel:
    """Open a folder that `convert` wrote, a weight map or a .keras file."""
    if not isinstance(port, WeightMap):
        file = Path(port)
        if not file.exists():
            raise PortError(
                f"{port} does not exist. Name a port's folder, weight map or .keras file."
            )
        if file.is_dir():
            file = model_file(Manifest(file), lambda file: to_weight_map(load(file)).model_id())
        if file.suffix == ".keras":
            return _load_keras(file)
        port = weights.load(file)
    with deferred_weights():  # a config that its tensors do not bear out gets no memory
        model = build(port.description)
        variables = named_weights(model)
        for name, array in _fitted(port, variables).items():
            start_with(variables[name], array.astype(np.float32, copy=False))
    return model


def _load_keras(file: Path) -> SpeechModel:
    with explained(f"{file} is not a readable .keras file", "Copy it again or convert anew."):
        stored = check_archive(file)
        with zipfile.ZipFile(file) as archive:
            saved = json.loads(archive.read("config.json"))
        if saved.get("registered_name") == keras.saving.get_registered_name(Pretraining):
            saved = saved["config"]["model"]
        if "format_version" not in saved["config"]:
            raise PortError(
                f"{file} has code of its own. Name the Python file that defines it, and add "
                "--weights; or open it with keras.saving.load_model."
            )
        with deferred_weights(allocate=False):
            shapes = [weight.shape for weight in build(description_in(saved["config"])).weights]
        if (values := sum(map(math.prod, shapes))) > stored:
            raise ValueError(f"its config asks for {values:,} values, far more than it holds")
        model = keras.saving.load_model(file, compile=False)
    return model.model if isinstance(model, Pretraining) else model


def to_weight_map(model: keras.Layer) -> WeightMap:
    """The model's current weights, for instance after fine-tuning."""
    tensors = {name: variable.numpy() for name, variable in named_weights(model).items()}
    return WeightMap(
        tensors, model.description if isinstance(model, SpeechModel) else Description()
    )
