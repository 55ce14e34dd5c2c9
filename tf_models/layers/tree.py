"""One walk of a Keras model's tree gives its weights' names and its parity taps."""

from collections.abc import Iterator, Mapping
from typing import Any

import keras

Names = Mapping[str, str]


def _path(*parts: str) -> str:
    return "/".join(part.replace(".", "/") for part in parts if part)


def _children(layer: keras.Layer) -> list[tuple[str, keras.Layer]]:
    if isinstance(layer, keras.layers.Bidirectional):
        return [("forward", layer.forward_layer), ("backward", layer.backward_layer)]
    if isinstance(layer, keras.layers.RNN):  # its cell's weights count as its own
        return []
    children = layer._flatten_layers(include_self=False, recursive=False)
    return [(c.name, c) for c in children if not isinstance(c, keras.layers.InputLayer)]


def _walk(layer: keras.Layer, path: str) -> Iterator[tuple[str, keras.Layer]]:
    yield path, layer
    for name, child in _children(layer):
        yield from _walk(child, _path(path, name))


def _renamed(path: str, names: Names | None) -> str:
    """A Keras path as the torch side spells it. The longest paired prefix wins."""
    pairs = {_path(ours): _path(theirs) for theirs, ours in (names or {}).items()}
    for prefix in sorted(pairs, key=len, reverse=True):
        if path == prefix or path.startswith(prefix + "/"):
            return _path(pairs[prefix], path[len(prefix) + 1 :])
    return path


def named_layers(model: keras.Layer, names: Names | None = None) -> dict[str, keras.Layer]:
    """Every layer by path, the model itself under "". `names` maps torch names to Keras names."""
    return {_renamed(path, names): layer for path, layer in _walk(model, "")}


def named_weights(model: keras.Layer, names: Names | None = None) -> dict[str, Any]:
    """Every variable under the name that it has in a weight map."""
    variables = {}
    for path, layer in _walk(model, ""):
        inherited = {id(weight) for _, child in _children(layer) for weight in child.weights}
        for weight in layer.weights:
            if id(weight) not in inherited:
                variables[_renamed(_path(path, weight.name), names)] = weight
    return variables
