"""Copy a model with some of its layers exchanged. The copy shares all the others."""

from collections.abc import Callable, Mapping
from typing import Any

import keras

from tf_models.keras_internals import direct_layers
from tf_models.layers.basic import Layer
from tf_models.layers.tree import named_layers
from tf_models.model import SpeechModel

Rule = Callable[[keras.Layer], keras.Layer | None]  # a replacement, or None to look inside


def swap[Part: keras.Layer](model: Part, rule: Rule) -> Part:
    done: dict[int, keras.Layer] = {}  # a layer that is used twice is still one layer

    def visit(value: Any) -> Any:
        if isinstance(value, list):
            return [visit(item) for item in value]
        if isinstance(value, dict):
            return {key: visit(item) for key, item in value.items()}
        if not isinstance(value, keras.Layer):
            return value
        if id(value) not in done:
            done[id(value)] = rule(value) or (
                copied(value, visit) if direct_layers(value) else value
            )
        return done[id(value)]

    return visit(model)


def copied(layer: keras.Layer, change: Callable[[Any], Any] = lambda value: value) -> keras.Layer:
    """A new layer of the same kind, with `change` applied to each of its own attributes."""
    kind: Any = type(layer)
    twin = kind.__new__(kind)
    if isinstance(layer, SpeechModel):
        SpeechModel.__init__(twin, layer.description)
    else:
        Layer.__init__(twin, layer.name)
    for name, value in vars(layer).items():
        if name not in vars(twin) and not name.startswith("_"):
            setattr(twin, name, change(value))
    return twin


def replace_named[Part: keras.Layer](model: Part, replacements: Mapping[str, keras.Layer]) -> Part:
    layers = named_layers(model)
    by_id = {id(layers[name]): layer for name, layer in replacements.items()}
    return swap(model, lambda layer: by_id.get(id(layer)))
