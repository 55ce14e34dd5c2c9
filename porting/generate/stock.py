"""torch's own layers, as Keras's own. A module counts as one if nothing about it is special."""

import inspect
from collections.abc import Callable
from typing import Any

from torch import nn
from torch.nn.utils.weight_norm import WeightNorm

from porting.generate.internals import hooks_of
from porting.generate.ops import RULES
from porting.generate.ops.activations import dropout_layer
from porting.generate.ops.code import Tensor, Unsupported, call, listed, one_or_all, setting
from porting.generate.ops.convolution import conv_padding, cropped
from porting.generate.ops.joining import padded
from porting.generate.ops.norms import last_axes
from porting.generate.ops.registry import Op, Rule

Test = Callable[[Any], Any]
LAYERS: dict[type, tuple[Rule, Test]] = {}
WEIGHT_NORM = {"weight_g", "weight_v", *(f"parametrizations.weight.original{i}" for i in (0, 1))}
ACTIVATIONS = {
    nn.ReLU: "relu", nn.ReLU6: "relu6", nn.SiLU: "silu", nn.Tanh: "tanh", nn.Sigmoid: "sigmoid",
    nn.Hardswish: "hard_silu", nn.Mish: "mish", nn.Identity: "linear",
}  # fmt: skip
BUILT_IN = {"layer", "weight", "constant", "guard"}  # the writer's own kinds of node


def has_rule(op: str) -> bool:
    return op in RULES or op in BUILT_IN


def _stock(*kinds: type, when: Test = lambda _: True) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        LAYERS.update(dict.fromkeys(kinds, (function, when)))
        return function

    return register


def _kind(module: nn.Module) -> Any:
    """The torch class whose code the module runs, unchanged."""
    kind = next((kind for kind in type(module).__mro__ if kind in LAYERS), None)
    own = [c for c in type(module).__mro__ if kind and issubclass(c, kind) and c is not kind]
    changed = any(name.endswith("forward") for c in (module, *own) for name in vars(c))
    return None if changed else kind


def is_stock(module: nn.Module) -> bool:
    if (kind := _kind(module)) is None or not LAYERS[kind][1](module):
        return False
    keys = set(module.state_dict())
    normed = keys & WEIGHT_NORM
    if normed and not (len(normed) == 2 and (hasattr(module, "kernel_size") or kind is nn.Linear)):
        return False
    usual = ("weight", "bias", "running_", "num_batches", "in_proj", "out_proj", "q_", "k_", "v_")
    plain = all(
        key.startswith(usual) and not key.endswith(("_orig", "_mask")) for key in keys - normed
    )
    return plain and all(isinstance(hook, WeightNorm) for hook in hooks_of(module))


def is_inlined(module: nn.Module) -> bool:
    """Too slight for a class: its calls count as its parent's."""
    home = type(module).forward.__module__ or ""
    slight = (
        home.startswith(("torch.nn.modules", "transformers.activations"))
        and not module.state_dict()
    )
    return (
        slight or home.startswith("torch.nn.utils") or type(module).forward is nn.Sequential.forward
    )


def write(op: Op, *args: Any, **kwargs: Any) -> Any:
    module = inspect.unwrap(op.node.function)  # if it works in place
    return LAYERS[_kind(module)][0](op, module, *args, **kwargs)


def _layer(op: Op, kind: str, *args: Any, **kwargs: Any) -> str:
    return op.writing.layer(op.node.path, call(kind, *args, **kwargs))


def _false(present: Any) -> bool | None:
    """Keras's default is to have it."""
    return False if present is None or present is False else None


def _keyword(name: str, value: Any, default: Any) -> str:
    """The writer leaves it out if every instance has the default."""
    return f"OPTIONAL({setting(value, name)}, {default!r})"


def _same(items: tuple[int, ...]) -> Any:
    return items[0] if len(set(items)) == 1 else tuple(items)


@_stock(nn.Linear)
def _dense(op: Op, m: Any, input: Tensor) -> Tensor:
    x = input.last(-1)
    layer = _layer(op, "layers.Dense", setting(m.out_features, "units"), use_bias=_false(m.bias))
    return op.result(f"{layer}({x}[None])[0]" if x.rank == 1 else f"{layer}({x})", x.order)


@_stock(nn.Conv1d, nn.Conv2d, nn.Conv3d, when=lambda m: min(max(m.stride), max(m.dilation)) == 1)
def _conv(op: Op, m: Any, input: Tensor) -> Tensor:
    spatial = len(m.kernel_size)
    x, amounts = input.channels_last(spatial), conv_padding(m.padding, m.kernel_size, m.dilation)
    is_padded = any(pair != (0, 0) for pair in amounts.values())
    is_same = max(m.stride) == 1 and amounts == conv_padding("same", m.kernel_size, m.dilation)
    is_grouped = m.groups > 1 and not (
        m.groups == m.in_channels and spatial < 3 and len(set(m.stride)) == 1
    )
    own = m.padding_mode == "zeros" and is_same and not is_grouped
    if explicit := op.writing.needed_anywhere(op.node.path, is_padded and not own):
        x = x.changed(padded(x, amounts, m.padding_mode.replace("zeros", "constant")))
    size, filters = one_or_all(m.kernel_size, "kernel_size"), setting(m.out_channels, "filters")
    options = {
        "strides": _keyword("strides", _same(m.stride), 1),
        "padding": _keyword("padding", "same" if is_padded and not explicit else "valid", "valid"),
        "dilation_rate": _keyword("dilation_rate", _same(m.dilation), 1),
        "use_bias": _keyword("use_bias", m.bias is not None, True),
    }
    if is_grouped:
        layer = _layer(
            op,
            f"GroupedConv{spatial}D",
            filters,
            size,
            groups=setting(m.groups, "groups"),
            **options,
        )
    elif m.groups > 1:
        multiplier = _keyword("depth_multiplier", m.out_channels // m.groups, 1)
        layer = _layer(
            op, f"layers.DepthwiseConv{spatial}D", size, depth_multiplier=multiplier, **options
        )
    else:
        layer = _layer(op, f"layers.Conv{spatial}D", filters, size, **options)
    return op.result(f"{layer}({x})", x.order)


def _transposes_plainly(m: Any) -> bool:
    sides = zip(m.kernel_size, m.stride, m.padding, m.output_padding, strict=True)
    fits = all(size >= stride and padding >= extra for size, stride, padding, extra in sides)
    return fits and m.groups == 1 == max(m.dilation)


@_stock(nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d, when=_transposes_plainly)
def _conv_transpose(op: Op, m: Any, input: Tensor, output_size: Any = None) -> Tensor:
    if output_size is not None:
        raise Unsupported
    x = input.channels_last(spatial := len(m.kernel_size))
    layer = _layer(
        op, f"layers.Conv{spatial}DTranspose", setting(m.out_channels, "filters"),
        one_or_all(m.kernel_size, "kernel_size"), strides=one_or_all(m.stride, "strides"),
        use_bias=_false(m.bias),
    )  # fmt: skip
    after = [side - extra for side, extra in zip(m.padding, m.output_padding, strict=True)]
    return op.result(cropped(f"{layer}({x})", m.padding, after), x.order)


def _norm(op: Op, m: Any, kind: str, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    affine = {"scale": _false(m.weight), "center": _false(m.bias)}
    layer = _layer(
        op,
        f"layers.{kind}Normalization",
        *args,
        epsilon=setting(m.eps, "epsilon"),
        **kwargs,
        **affine,
    )
    return op.result(f"{layer}({x})", x.order)


@_stock(nn.LayerNorm)
def _layer_norm(op: Op, m: Any, input: Tensor) -> Tensor:
    x, axes = last_axes(input, len(m.normalized_shape))
    return _norm(op, m, "Layer", x, axis=None if axes == -1 else axes)


@_stock(nn.GroupNorm)
def _group_norm(op: Op, m: Any, input: Tensor) -> Tensor:
    x = input.last(1) if input.order[0] == 0 else input.channels_last(input.rank - 2)
    return _norm(op, m, "Group", x, setting(m.num_groups, "groups"))


@_stock(
    nn.BatchNorm1d,
    nn.BatchNorm2d,
    nn.BatchNorm3d,
    nn.SyncBatchNorm,
    when=lambda m: m.running_mean is not None,
)
def _batch_norm(op: Op, m: Any, input: Tensor) -> Tensor:
    momentum = setting(round(1 - (m.momentum or 0.1), 10), "momentum")
    return _norm(op, m, "Batch", input.last(1), momentum=momentum)


@_stock(
    nn.InstanceNorm1d,
    nn.InstanceNorm2d,
    nn.InstanceNorm3d,
    when=lambda m: m.affine and m.running_mean is None,
)
def _instance_norm(op: Op, m: Any, input: Tensor) -> Tensor:
    spatial = int(_kind(m).__name__[-2])
    return _norm(op, m, "Group", input.channels_last(spatial), setting(m.num_features, "groups"))


@_stock(nn.Embedding, when=lambda m: m.max_norm is None)
def _embedding(op: Op, m: Any, input: Tensor) -> Tensor:
    layer = _layer(
        op, "layers.Embedding", setting(m.num_embeddings, "rows"), setting(m.embedding_dim, "width")
    )
    return op.result(f"{layer}({input})", (*input.order, input.rank))


@_stock(nn.PReLU)
def _prelu(op: Op, m: Any, input: Tensor) -> Tensor:
    is_shared = m.num_parameters == 1
    x = input if is_shared else input.last(1)
    layer = _layer(op, "layers.PReLU", shared_axes=list(range(1, x.rank - (not is_shared))) or None)
    return op.result(f"{layer}({x})", x.order)


@_stock(nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, when=lambda m: 0 < m.p < 1)
def _dropout(op: Op, m: Any, input: Tensor) -> Tensor:
    x, constructor = dropout_layer(input, m.p, not isinstance(m, nn.Dropout))
    return op.result(f"{op.writing.layer(op.node.path, constructor)}({x})", x.order)


@_stock(*ACTIVATIONS)
def _activation(op: Op, m: Any, input: Any) -> Any:
    name = ACTIVATIONS[_kind(m)]
    is_slot = "act" in op.node.path.rpartition(".")[2].lower()  # others of its class may fill it
    if is_slot and isinstance(input, Tensor):
        code = f"{_layer(op, 'layers.Activation', setting(name, 'activation'))}({input})"
    elif name == "linear":
        return input
    else:
        code = f"{'keras.activations' if name == 'mish' else 'ops'}.{name}({input})"
    return op.result(code, input.order)


@_stock(nn.LSTM, nn.GRU, nn.RNN, when=lambda m: not m.proj_size)
def _recurrent(op: Op, m: Any, input: Tensor, hx: Any = None) -> list[Any]:
    if input.rank != 3:
        raise Unsupported
    x = input.to((0, 1, 2) if m.batch_first else (1, 0, 2))
    kind = {"LSTM": "LSTM", "GRU": "GRU"}.get(m.mode, "SimpleRNN")
    stateful = hx is not None or any(map(op.writing.is_used, op.node.outputs[1:]))
    stateful = op.writing.needed_anywhere(op.node.path, stateful)
    cell = call(
        f"layers.{kind}", setting(m.hidden_size, "units"), use_bias=_false(m.bias),
        activation="'relu'" if m.mode == "RNN_RELU" else None,
        return_sequences=True, return_state=stateful or None,
    )  # fmt: skip
    cell = f"bidirectional({cell})" if m.bidirectional else cell
    if m.num_layers > 1:
        cells = f"[{cell[:-1]}, name=str(i)) for i in range({setting(m.num_layers, 'num_layers')})]"
        cell = call(
            "RecurrentStack", cells, dropout=setting(m.dropout, "dropout") if m.dropout else None
        )
    layer = op.writing.layer(op.node.path, cell)
    if not stateful:
        return [op.result(f"{layer}({x})", x.order), *[None] * (len(op.node.outputs) - 1)]
    states = [] if hx is None else hx if isinstance(hx, list | tuple) else [hx]
    initial = listed(state.plain for state in states) if states else None
    y, *last = op.results(call("with_states", layer, x, len(op.node.outputs) - 1, initial=initial))
    return [op.result(y.code, x.order), *last]


@_stock(nn.MultiheadAttention, when=lambda m: m.bias_k is None and not m.add_zero_attn)
def _attention(
    op: Op, m: Any, query: Tensor, key: Tensor, value: Tensor, key_padding_mask: Any = None,
    need_weights: bool = True, attn_mask: Any = None, average_attn_weights: bool = True,
    is_causal: bool = False,
) -> list[Any]:  # fmt: skip
    if query.rank != 3:
        raise Unsupported
    order = (0, 1, 2) if m.batch_first else (1, 0, 2)
    q, k, v = (x.to(order) for x in (query, key, value))
    sizes = setting(m.num_heads, "num_heads"), setting(m.head_dim, "head_dim")
    options = {"use_bias": _false(m.in_proj_bias), "dropout": _keyword("dropout", m.dropout, 0.0)}
    scored = need_weights and op.writing.is_used(op.node.outputs[1])
    masks = {
        "padding": key_padding_mask and key_padding_mask.plain,
        "hidden": attn_mask and attn_mask.plain,
    }
    if not op.writing.needed_anywhere(op.node.path, scored or any(masks.values())):
        layer = _layer(op, "layers.MultiHeadAttention", *sizes, **options)
        code = call(layer, q, v, *[k] * (k.code != v.code))
        return [op.result(code, order), *[None] * need_weights]
    layer = _layer(op, "MaskedAttention", *sizes, **options)
    y, weights = op.writing.unpack(call(layer, q, k, v, **masks), 2)
    scores = f"ops.mean({weights}, axis=1)" if average_attn_weights else weights
    return [op.result(y, order), *[scores] * need_weights]
