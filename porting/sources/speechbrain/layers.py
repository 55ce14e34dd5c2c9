"""Keras-side settings, read off SpeechBrain's live modules."""

import operator
from collections.abc import Iterator
from typing import Any

from torch import nn

from porting.sources.source import refuse

Config = dict[str, Any]
ACTIVATIONS = {"ReLU": "relu", "SiLU": "silu", "Sigmoid": "sigmoid", "Tanh": "tanh"}
CONTAINERS = {"Sequential", "VanillaNN", "ModuleList", "Linear", "LayerNorm", "BatchNorm1d"}


def activation(module: nn.Module) -> str:
    if isinstance(module, nn.GELU):
        return "gelu" if module.approximate == "none" else "gelu_tanh"
    kind = type(module).__name__
    return ACTIVATIONS.get(kind) or refuse(f"The layer {kind} in this place")


def transformer(encoder: nn.Module, positions: nn.Module | None, causal: bool = False) -> Config:
    """For a TransformerEncoder and the PositionalEncoding that goes before it."""
    if type(encoder).__name__ != "TransformerEncoder" or not encoder.layers:
        refuse(f"{type(encoder).__name__} in place of a transformer with layers")
    layer = encoder.layers[0]
    if (kind := type(layer.self_att).__name__) != "MultiheadAttention":
        refuse(f"The attention_type {kind}")
    if layer.pos_ffn_type != "regularFFN":
        refuse(f"The ffn_type {layer.pos_ffn_type}")
    if encoder.output_hidden_states or layer.self_att.att.in_proj_weight is None:
        refuse("A transformer with output_hidden_states, kdim or vdim")
    return {
        "layers": len(encoder.layers),
        "width": layer.self_att.att.embed_dim,
        "heads": operator.index(layer.self_att.att.num_heads),
        "ffn": layer.pos_ffn.ffn[0].out_features,
        "activation": activation(layer.pos_ffn.ffn[1]),
        "pre_norm": bool(layer.normalize_before),
        "dropout": layer.dropout1.p,
        "layer_drop": encoder.layerdrop_prob,
        "positions": 0 if positions is None else positions.max_len,
        "causal": bool(causal),
    }


def dense(name: str, module: nn.Linear) -> Config:
    sizes = {"inputs": module.in_features, "outputs": module.out_features}
    return {"kind": "dense", "name": name, **sizes, "bias": module.bias is not None}


def head(name: str, module: nn.Module) -> Iterator[Config]:
    """The layer specs of anything that may follow a speech encoder."""
    kind = type(module).__name__
    if isinstance(module, nn.Linear):
        yield dense(name, module)
    elif isinstance(module, nn.Dropout):
        yield {"kind": "dropout", "name": name, "rate": module.p}
    elif isinstance(module, nn.LayerNorm) and module.elementwise_affine:
        (width,) = module.normalized_shape
        yield {"kind": "layer_norm", "name": name, "width": width, "epsilon": module.eps}
    elif isinstance(module, nn.BatchNorm1d) and module.affine and module.track_running_stats:
        numbers = {"epsilon": module.eps, "momentum": 1 - module.momentum}
        yield {"kind": "batch_norm", "name": name, "width": module.num_features, **numbers}
    elif isinstance(module, nn.LeakyReLU):
        leaky = {"function": "leaky_relu", "slope": module.negative_slope}
        yield {"kind": "activation", "name": name, **leaky}
    elif kind == "LogSoftmax" or getattr(module, "apply_log", False):
        yield {"kind": "activation", "name": name, "function": "log_softmax"}
    elif kind == "StatisticsPooling" and module.return_mean:
        yield {"kind": "pooling", "name": name, "deviation": module.return_std}
    elif kind == "TransformerASR":
        yield from head(f"{name}.custom_src_module", module.custom_src_module)
        config = transformer(
            module.encoder, getattr(module, "positional_encoding", None), module.causal
        )
        parts = {"stack": "encoder", "positions": "positional_encoding"}
        yield {"kind": "transformer", "name": name, "config": config, **parts}
    elif kind in CONTAINERS and module._modules:
        if getattr(module, "max_norm", None) or getattr(module, "skip_transpose", False):
            refuse(f"max_norm or skip_transpose in {name}")
        for child_name, child in module._modules.items():  # named_children drops a shared one
            yield from head(f"{name}.{child_name}", child)
    else:
        yield {"kind": "activation", "name": name, "function": activation(module)}
