"""Keras-side configs, read off SpeechBrain's live modules."""

from collections.abc import Iterator
from typing import Any

from torch import nn

from porting.sources.networks import dense
from porting.sources.source import refuse
from weights.configs import layers
from weights.configs.layers import HeadLayer, TransformerConfig

ACTIVATIONS = {"ReLU": "relu", "SiLU": "silu", "Sigmoid": "sigmoid", "Tanh": "tanh"}
CONTAINERS = {
    "Sequential", "LengthsCapableSequential", "VanillaNN", "ModuleList", "Linear", "LayerNorm",
    "BatchNorm1d",
}  # fmt: skip


def activation(module: nn.Module) -> Any:
    if isinstance(module, nn.GELU):
        return "gelu" if module.approximate == "none" else "gelu_tanh"
    kind = type(module).__name__
    return ACTIVATIONS.get(kind) or refuse(f"The layer {kind} in this place")


def transformer(
    encoder: nn.Module, positions: nn.Module | None, causal: bool = False
) -> TransformerConfig:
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
    return TransformerConfig(
        layers=len(encoder.layers),
        width=layer.self_att.att.embed_dim,
        heads=layer.self_att.att.num_heads,
        ffn=layer.pos_ffn.ffn[0].out_features,
        activation=activation(layer.pos_ffn.ffn[1]),
        pre_norm=bool(layer.normalize_before),
        dropout=layer.dropout1.p,
        layer_drop=encoder.layerdrop_prob,
        positions=0 if positions is None else positions.max_len,
        causal=bool(causal),
    )


def head(name: str, module: nn.Module) -> Iterator[HeadLayer]:
    """The layers of anything that may follow a speech encoder."""
    kind = type(module).__name__
    if isinstance(module, nn.Linear):
        yield dense(name, module)
    elif isinstance(module, nn.Dropout):
        yield layers.DropoutHead(name=name, rate=module.p)
    elif isinstance(module, nn.LayerNorm) and module.elementwise_affine:
        (width,) = module.normalized_shape
        yield layers.LayerNormHead(name=name, width=width, epsilon=module.eps)
    elif isinstance(module, nn.BatchNorm1d) and module.affine and module.track_running_stats:
        yield layers.BatchNormHead(
            name=name, width=module.num_features, epsilon=module.eps, momentum=1 - module.momentum
        )
    elif isinstance(module, nn.LeakyReLU):
        yield layers.ActivationHead(name=name, function="leaky_relu", slope=module.negative_slope)
    elif (
        kind == "LogSoftmax"
        or getattr(getattr(module, "act", None), "__name__", "") == "log_softmax"
    ):
        yield layers.ActivationHead(name=name, function="log_softmax")
    elif kind == "InputNormalization" and module.norm_type == "sentence":
        yield layers.ClipNormHead(name=name, deviation=module.std_norm, epsilon=module.epsilon)
    elif kind == "StatisticsPooling" and module.return_mean:
        yield layers.PoolingHead(name=name, deviation=module.return_std)
    elif kind == "TransformerASR":
        yield from head(f"{name}.custom_src_module", module.custom_src_module)
        positions = getattr(module, "positional_encoding", None)
        config = transformer(module.encoder, positions, module.causal)
        yield layers.TransformerHead(
            name=name, config=config, stack="encoder", positions="positional_encoding"
        )
    elif kind in CONTAINERS and any(True for _ in module.children()):
        if getattr(module, "max_norm", None) or getattr(module, "skip_transpose", False):
            refuse(f"max_norm or skip_transpose in {name}")
        for path, child in module.named_modules(remove_duplicate=False):
            if path and "." not in path:  # named_children would drop a layer that stands twice
                yield from head(f"{name}.{path}", child)
    elif not isinstance(module, nn.Identity):
        yield layers.ActivationHead(name=name, function=activation(module))


def width_after(width: int, specs: list[HeadLayer]) -> int | None:
    """None if the layers cannot take that many channels."""
    for spec in specs:
        if width != getattr(spec, "inputs", getattr(spec, "width", width)):
            return None
        if spec.kind == "dense":
            width = spec.outputs
        elif spec.kind == "pooling" and spec.deviation:
            width *= 2
    return width
