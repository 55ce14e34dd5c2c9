"""One walk of a Keras model's tree gives its weights' names and its parity taps."""

from collections.abc import Iterator, Mapping
from typing import Any

import keras

from tf_models.keras_internals import direct_layers

Names = Mapping[str, str]


def join(*parts: str) -> str:
    return "/".join(part.replace(".", "/") for part in parts if part)


def _children(layer: keras.Layer) -> list[tuple[str, keras.Layer]]:
    if isinstance(layer, keras.layers.Bidirectional):
        return [("forward", layer.forward_layer), ("backward", layer.backward_layer)]
    if isinstance(layer, keras.layers.RNN):  # its cell's weights count as its own
        return []
    children = direct_layers(layer)
    return [(c.name, c) for c in children if not isinstance(c, keras.layers.InputLayer)]


def _walk(layer: keras.Layer, path: str) -> Iterator[tuple[str, keras.Layer]]:
    yield path, layer
    for name, child in _children(layer):
        yield from _walk(child, join(path, name))


def _renamed(path: str, names: Names | None) -> str:
    """A Keras path as the torch side spells it. The longest paired prefix wins."""
    pairs = {join(ours): join(theirs) for theirs, ours in (names or {}).items()}
    for prefix in sorted(pairs, key=len, reverse=True):
        if path == prefix or path.startswith(prefix + "/"):
            return join(pairs[prefix], path[len(prefix) + 1 :])
    return path


def named_layers(model: keras.Layer, names: Names | None = None) -> dict[str, keras.Layer]:
    """Every layer by path, the model itself under "". `names` maps torch names to Keras names."""
    return {_renamed(path, names): layer for path, layer in _walk(model, "")}


def own_weights(layer: keras.Layer) -> list[Any]:
    inherited = {id(weight) for _, child in _children(layer) for weight in child.weights}
    return [weight for weight in layer.weights if id(weight) not in inherited]


def named_weights(model: keras.Layer, names: Names | None = None) -> dict[str, Any]:
    """Every variable under the name that it has in a weight map."""
    return {
        _renamed(join(path, weight.name), names): weight
        for path, layer in _walk(model, "")
        for weight in own_weights(layer)
    }
