"""Kinds of entry that a chain treats alike, whatever a recipe calls them."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from porting.sources.speechbrain.hyperparams import Call

# A function, the layer that does the same, and the one setting that both may take.
FUNCTIONS = {
    "relu": ("torch.nn.ReLU", "inplace"),
    "leaky_relu": ("torch.nn.LeakyReLU", "negative_slope"),
    "gelu": ("torch.nn.GELU", "approximate"),
    "silu": ("torch.nn.SiLU", "inplace"),
    "tanh": ("torch.nn.Tanh", None),
    "sigmoid": ("torch.nn.Sigmoid", None),
    "softmax": ("torch.nn.Softmax", "dim"),
    "log_softmax": ("torch.nn.LogSoftmax", "dim"),
}
DECODER_CLASSES = "AttentionalRNNDecoder|TransformerASR"  # those that make a model seq2seq
DECODERS = re.compile(r"AttentionalRNNDecoder|\.Embedding$|\.decoders\.")
NOT_LAYERS = re.compile(
    r"augment|optim|scheduler|loss|\.utils\.|\.dataio\.|tokenizer|sentencepiece|\.amp\.",
    re.IGNORECASE,
)


@cache
def _layer(function: str, target: str, setting: str | None = None, value: Any = None) -> Call:
    return Call("new", target, [], {setting: value} if setting else {}, function)


def stock_layer(function: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call | None:
    """The layer that does what `function(x, *args, **kwargs)` does, if there is one."""
    values = [*args, *kwargs.values()]
    if len(values) > 1 or not all(isinstance(value, int | float | str) for value in values):
        return None
    if function == "mean" and values == [1]:
        return _layer(function, "speechbrain.nnet.pooling.StatisticsPooling", "return_std", False)
    target, setting = FUNCTIONS.get(function, (None, None))
    if target is None or (values and list(kwargs) not in ([], [setting])):
        return None
    return _layer(function, target, setting, values[0]) if values else _layer(function, target)


def is_decoder(call: Call) -> bool:
    return bool(DECODERS.search(call.target))


def is_layer(call: Call) -> bool:
    """Whether a forward pass could apply this entry to the audio."""
    if call.kind == "name":
        return call.name in FUNCTIONS
    return call.kind == "new" and not (is_decoder(call) or NOT_LAYERS.search(call.target))


def is_softmax(call: Call) -> bool:
    return call.name in ("Softmax", "LogSoftmax")


def is_log_softmax(call: Call) -> bool:
    takes_log = call.kwargs.get("apply_log", [*call.args, False][0])
    return call.name == "LogSoftmax" or (call.target.endswith("activations.Softmax") and takes_log)
