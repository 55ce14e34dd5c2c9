"""Build a Keras model from a description, and fill it strictly by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np

import weights
from tf_models.layers.tree import Names, named_weights
from tf_models.model import FAMILIES, SpeechModel
from tf_models.training.pretraining import Pretraining
from weights import Description, PortError, WeightMap
from weights.errors import explained, mismatches
from weights.ledger import port_file


def build(description: Description) -> SpeechModel:
    """A model with fresh random weights."""
    if description.family is None:
        raise PortError(
            "This weight map describes no known model. Write the Keras model yourself and fill "
            "it with tf_models.assign (see docs/own-model.md)."
        )
    if description.family not in FAMILIES:
        raise PortError(f"Unknown model family {description.family!r}. Upgrade port-weights.")
    with explained(f"The {description.family} config is not valid", "Dump the source again."):
        return FAMILIES[description.family](description)


def as_stock_keras(
    tensors: Mapping[str, np.ndarray], variables: Mapping[str, Any]
) -> dict[str, np.ndarray]:
    """Meet the two stock Keras layers whose weights the torch module alone does not determine."""
    tensors = dict(tensors)
    for name, variable in variables.items():
        if name not in tensors and {f"{name}_g", f"{name}_v"} <= tensors.keys():
            gain, direction = tensors.pop(f"{name}_g"), tensors.pop(f"{name}_v")  # weight norm
            axes = tuple(np.flatnonzero(np.array(gain.shape) == 1)) if gain.ndim else None
            norm = np.sqrt(np.square(direction, dtype=np.float64).sum(axes, keepdims=True))
            tensors[name] = (gain * direction / norm).astype(direction.dtype)
        elif name.rpartition("/")[2] == "alpha" and name in tensors:
            shared = len(variable.shape) - tensors[name].ndim  # PReLU's shared axes have size 1
            tensors[name] = tensors[name][(None,) * shared]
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
    tensors = as_stock_keras(weight_map, variables)
    wanted = {name: tuple(variable.shape) for name, variable in variables.items()}
    if problems := mismatches(wanted, {name: array.shape for name, array in tensors.items()}):
        raise PortError(
            f"The weight map does not fit the Keras model:{problems}\n"
            "Dump the source again or, in a model of your own, pair names that differ with names=."
        )
    for name, variable in variables.items():
        variable.assign(tensors[name].astype(variable.dtype, copy=False))


def load(port: str | Path | WeightMap) -> SpeechModel:
    """Open a folder that `convert` wrote, a weight map or a .keras file."""
    if not isinstance(port, WeightMap):
        file = port_file(port)
        if file.suffix == ".keras":
            return _load_keras(file)
        port = weights.load(file)
    model = build(port.description)
    assign(model, port)
    return model


def _load_keras(file: Path) -> SpeechModel:
    with explained(f"{file} is not a readable .keras file", "Copy it again or convert anew."):
        model = keras.saving.load_model(file, compile=False)
    if isinstance(model, Pretraining):
        return model.model
    if not isinstance(model, SpeechModel):
        raise PortError(f"{file} is not a port; open it with keras.saving.load_model.")
    return model


def to_weight_map(model: SpeechModel) -> WeightMap:
    """The model's current weights, for instance after fine-tuning."""
    tensors = {name: variable.numpy() for name, variable in named_weights(model).items()}
    return WeightMap(tensors, model.description)
