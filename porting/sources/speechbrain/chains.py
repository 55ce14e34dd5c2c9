"""The order in which a model applies its layers. A YAML alone does not always say."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NoReturn

from porting.sources.source import refuse
from porting.sources.speechbrain.forward_pass import Route, returned_signals
from porting.sources.speechbrain.hyperparams import Call, calls_in, within
from porting.sources.speechbrain.layers import width_after
from porting.sources.speechbrain.recipe import CHAINS, Recipe, children, named_calls
from porting.sources.speechbrain.saved_files import holder
from porting.sources.speechbrain.stock_layers import (
    is_decoder,
    is_layer,
    is_log_softmax,
    is_softmax,
    stock_layer,
)
from weights import PortError
from weights.configs.layers import HeadLayer

CLASSIFIER_MODULES = ("compute_features", "mean_var_norm", "embedding_model", "classifier")
SEPARATOR_STEPS = {"stack", "a list", "Mult", "indexing", "unsqueeze", "squeeze", "cat", "pad"}
MAX_SEARCHED, MAX_SHOWN = 7, 6
Specs = Callable[[Call], list[HeadLayer]]


@dataclass
class Chain:
    layers: list[Call]  # those after the backbone
    softmax: Call | None  # one that ends the chain. The port's output comes before it
    interface: bool  # whether one of SpeechBrain's own interfaces defines it


def find_chain(recipe: Recipe, backbone: Sequence[Call], width: int, specs: Specs) -> Chain:
    """`backbone` has the entries that give the features, and any that pretrain them."""
    start = list(backbone[: 1 if len(backbone) == 1 else 2])
    defined, scripted = _by_interface(recipe), _routes(recipe, start[0])
    if names := recipe.options.chain_names:
        calls, why = [_entry(recipe, name) for name in names], "as --chain says"
        calls, defined = _flat(recipe, calls if start[0] in within(calls) else start + calls), None
        if scripted and [_without_softmax(calls)] != list(map(_without_softmax, scripted)):
            recipe.caveats.append("the chain is the one given, and the script's may differ")
    elif defined:
        calls, why = _flat(recipe, defined), "as the YAML defines it"
    elif len(backbone) > 2 and not _loose_layers(recipe, backbone):  # nothing follows the features
        calls, why = start, "the only one that fits"
    elif len(scripted) == 1 and not _unknown_steps(scripted):
        calls, why = (
            [step for step in scripted[0] if isinstance(step, Call)],
            f"as {_script_names(recipe)} has it",
        )
    else:
        fitting = _fitting(recipe, start, backbone, width, specs)
        if any(script.brains() for script in recipe.scripts):
            unknown = _unknown_steps(scripted)
            problem = f"it uses {', '.join(unknown)}" if unknown else "no one route was found in it"
            _ask(recipe, f"{_script_names(recipe)} does not settle it: {problem}", fitting)
        if len(fitting) != 1:
            _ask(recipe, "there is no training script beside it", fitting)
        calls, why = fitting[0], "the only one that fits"
        if recipe.run.weights.has("custom_interface.py"):
            recipe.caveats.append("custom_interface.py is neither run nor ported")
    if calls[: len(start)] != start or set(calls[len(start) :]) & set(backbone):
        refuse(f"The chain {_written(recipe, calls)}, which does not begin with its one backbone,")
    if (
        width_after(width, [s for c in _without_softmax(calls)[len(start) :] for s in specs(c)])
        is None
    ):
        raise PortError(f"In the chain {_written(recipe, calls)}, the layers' widths do not fit.")
    recipe.notes.append(f"Ported the chain {_written(recipe, calls)}: {why}.")
    layers = calls[len(start) :]
    softmax = layers[-1] if layers and is_softmax(layers[-1]) else None
    # A log-softmax that is one of the model's own modules stays: its values serve as logits.
    if softmax and not (is_log_softmax(softmax) and softmax in within(recipe.modules.values())):
        return Chain(layers[:-1], softmax, bool(defined))
    return Chain(layers, None, bool(defined))


def confirm_separator(recipe: Recipe, parts: Mapping[str, Call]) -> None:
    """A separator has one chain. Refuse a recipe that shows signs of another."""
    calls, written = list(parts.values()), ",".join(parts)
    routes = [route for route in _routes(recipe, calls[1]) if set(calls) <= set(route)]
    others = [recipe.name(call) for call in _loose_layers(recipe, calls)]
    if scripted := any(script.brains() for script in recipe.scripts):
        steps = {step for route in routes for step in route} - {*calls, *SEPARATOR_STEPS}
        others = sorted(step if isinstance(step, str) else recipe.name(step) for step in steps)
        others += [] if routes and all("Mult" in route for route in routes) else ["no masking"]
    elif not recipe.is_training:
        others = []  # SepformerSeparation calls these three, whatever else the YAML has
    if names := recipe.options.chain_names:
        if [parts.get(name) or _entry(recipe, name) for name in names] != calls:
            refuse(f"A separator with a chain other than {written}")
        if others:
            recipe.caveats.append(f"the chain is the one given, and leaves out {', '.join(others)}")
    elif others:
        where = _script_names(recipe) if scripted else "it"
        raise PortError(
            f"{recipe.run.hparams} may not be a plain SepFormer: {where} also has "
            f"{', '.join(others)}. If that plays no part at test time, add --chain {written}."
        )
    recipe.notes.append(f"Ported the chain {written}.")


def _by_interface(recipe: Recipe) -> list[Call] | None:
    """What EncoderClassifier, EncoderASR or WaveformEncoder would call."""
    modules = recipe.modules
    if recipe.is_training:
        return None
    if all(name in modules for name in CLASSIFIER_MODULES):
        return [modules[name] for name in CLASSIFIER_MODULES]
    if "encoder" in modules and ("decoding_function" in recipe.entries or len(modules) == 1):
        return [modules["encoder"]]
    return None


def _flat(recipe: Recipe, steps: Sequence[Call | str]) -> list:
    """Open the containers that only line up other entries."""
    flat: list[Call | str] = []
    for step in steps:
        inner = list(children(step).values()) if isinstance(step, Call) else []
        opens = isinstance(step, Call) and step.name in (*CHAINS, "EncoderWrapper") and inner
        # A Sequential that is saved gives its name to its weights.
        if not opens or any(call.kind != "new" for call in inner) or _is_saved(recipe, step):
            flat.append(step)
        else:
            flat += _flat(recipe, inner)
    return flat


def _is_saved(recipe: Recipe, step: Call | str) -> bool:
    return isinstance(step, Call) and step.name == "Sequential" and bool(holder(recipe, step))


def _routes(recipe: Recipe, through: Call) -> list[Route]:
    """The scripts' routes from the audio to each final result."""
    signals = [
        signal
        for script in recipe.scripts
        for methods in script.brains()
        for signal in returned_signals(recipe, methods)
    ]
    groups = [[tuple(_flat(recipe, route)) for route in signal.routes] for signal in signals]
    groups = [[route for route in group if through in route] for group in groups]
    routes = [route for group in groups for route in group]

    def leads_on(route: Route) -> bool:  # it is returned as well, as features often are
        return any(len(other) > len(route) and other[: len(route)] == route for other in routes)

    final = [group for group in groups if len(group) != 1 or not leads_on(group[0])]
    return list(dict.fromkeys(route for group in final for route in group))


def _unknown_steps(routes: Sequence[Route]) -> list[str]:
    return list(dict.fromkeys(step for route in routes for step in route if isinstance(step, str)))


def _without_softmax(route: Sequence[Call | str]) -> list:
    ends_so = route and isinstance(route[-1], Call) and is_softmax(route[-1])
    return list(route[:-1] if ends_so else route)


def _script_names(recipe: Recipe) -> str:
    return " and ".join(script.path.name for script in recipe.scripts if script.brains())


def _loose_layers(recipe: Recipe, placed: Sequence[Call]) -> list[Call]:
    """The layers that are no part of those `placed`, of each other or of a decoder."""
    entries = [*recipe.modules.values(), *named_calls(recipe.entries).values(), *recipe.saved]
    taken = set(within(placed))
    for decoder in filter(is_decoder, recipe.calls):  # of its layers, only the CTC head is ours
        modules = decoder.kwargs.get("modules")
        taken |= set(calls_in([decoder.kwargs.get("linear"), modules and modules[1:2]]))
    if recipe.mentions("AttentionalRNNDecoder|TransformerASR"):
        taken |= set(calls_in(recipe.entries.get("seq_lin")))
    layers = [
        call
        for call in dict.fromkeys(entries)
        if is_layer(call) and call not in taken and not set(placed) & set(within([call]))
        if call.name not in ("ModuleList", "ModuleDict")
    ]
    listed = [
        c for e in entries if e.name in ("ModuleList", "ModuleDict") for c in children(e).values()
    ]
    layers += [call for call in listed if is_layer(call) and call not in (*taken, *layers)]
    inner = {part for layer in layers for part in within([layer])[1:]}
    loose = [
        (c.kind == "name" and stock_layer(c.name, c.args, c.kwargs)) or c
        for c in layers
        if c not in inner
    ]
    return [
        call for call in loose if call.name not in ("Dropout", "Identity") and not is_softmax(call)
    ]


def _fitting(
    recipe: Recipe, start: list[Call], backbone: Sequence[Call], width: int, specs: Specs
) -> list[list[Call]]:
    """Chains that leave no layer over, and in which each layer takes the last one's width."""
    containers = (_flat(recipe, [call]) for call in recipe.modules.values())
    begun = next((chain for chain in containers if chain[: len(start)] == start), start)
    loose = _loose_layers(recipe, [*backbone, *begun])
    if len(loose) > MAX_SEARCHED:
        return []

    def extend(chain: list[Call], width: int | None, left: list[Call]) -> Iterator[list[Call]]:
        if width is None or not left:
            yield from [] if width is None else [chain]
            return
        for layer in left:
            # A mean after a plain linear layer equals the mean before it, which is also tried.
            is_mean = [(s.kind, getattr(s, "deviation", None)) for s in specs(layer)] == [
                ("pooling", False)
            ]
            if not (
                is_mean and chain[-1] in loose and [s.kind for s in specs(chain[-1])] == ["dense"]
            ):
                rest = [other for other in left if other is not layer]
                yield from extend([*chain, layer], width_after(width, specs(layer)), rest)

    ending = [c for c in recipe.modules.values() if is_softmax(c) and c not in begun][:1]
    after = width_after(width, [spec for call in begun[len(start) :] for spec in specs(call)])
    chains = islice(extend(begun, after, loose), MAX_SHOWN + 1)
    return [_flat(recipe, chain + ending) for chain in chains]


def _entry(recipe: Recipe, name: str) -> Call:
    entry = recipe.modules.get(name) or recipe.entries.get(name)
    if isinstance(entry, Call) and entry.kind == "name":
        entry = stock_layer(entry.name, entry.args, entry.kwargs)
    entry = entry or stock_layer(name, [1] if name == "mean" else [], {})
    if not isinstance(entry, Call):
        known = [
            key
            for key, call in named_calls(recipe.entries | recipe.modules).items()
            if is_layer(call)
        ]
        raise PortError(f"--chain names {name}, and the YAML's layers are: {', '.join(known)}.")
    return entry


def _written(recipe: Recipe, calls: Sequence[Call]) -> str:
    return ",".join(map(recipe.name, calls))


def _ask(recipe: Recipe, why: str, fitting: list[list[Call]]) -> NoReturn:
    shown = [f"\n  --chain {_written(recipe, chain)}" for chain in fitting[:MAX_SHOWN]]
    offer = "".join(shown) + "\n  ..." * (len(fitting) > MAX_SHOWN)
    if not fitting:
        names = _written(recipe, _loose_layers(recipe, []))
        offer = f"\n  none that uses all of {names}"
    raise PortError(
        f"{recipe.run.hparams} does not define the forward pass, and {why}. Name the layers in "
        f"the order of compute_forward with --chain A,B,C. By their widths, these fit:{offer}"
    )
