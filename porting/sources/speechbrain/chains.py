"""The order in which an encoder applies its layers. A YAML alone does not always say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NoReturn

from porting.sources.source import refuse
from porting.sources.speechbrain.fitting import Specs, fitting_chains, loose_layers
from porting.sources.speechbrain.hyperparams import Call, within
from porting.sources.speechbrain.layers import width_after
from porting.sources.speechbrain.recipe import Recipe
from porting.sources.speechbrain.routes import (
    named_layer,
    opened,
    script_names,
    scripted_routes,
    written,
)
from porting.sources.speechbrain.stock_layers import is_log_softmax, is_softmax
from weights import PortError

CLASSIFIER_MODULES = ("compute_features", "mean_var_norm", "embedding_model", "classifier")
MAX_SHOWN = 6


@dataclass
class Chain:
    layers: list[Call]  # those after the backbone
    softmax: Call | None  # one that ends the chain. The port's output comes before it
    interface: bool  # whether one of SpeechBrain's own interfaces defines it


def find_chain(recipe: Recipe, backbone: Sequence[Call], width: int, specs: Specs) -> Chain:
    """`backbone` has the one or two entries that give the features, then any that pretrain them."""
    start, defined = list(backbone[:2]), _by_interface(recipe)
    if recipe.options.chain_names:
        calls, why = _as_given(recipe, start), "as --chain says"
    elif defined:
        calls, why = opened(recipe, defined), "as the YAML defines it"
    elif len(backbone) > 2 and not loose_layers(recipe, backbone):
        calls, why = start, "nothing follows the features"
    elif script_names(recipe):
        calls = _as_scripted(recipe, start, fitting_chains(recipe, start, backbone, width, specs))
        why = f"as {script_names(recipe)} has it"
    else:
        calls = _the_only(recipe, fitting_chains(recipe, start, backbone, width, specs))
        why = "the only one that fits"

    layers, text = calls[len(start) :], written(recipe, calls)
    if calls[: len(start)] != start or set(layers) & set(backbone):
        refuse(f"The chain {text}, which does not begin with its one backbone,")
    if not width_after(width, [spec for call in _without_softmax(layers) for spec in specs(call)]):
        raise PortError(f"In the chain {text}, the layers' widths do not fit.")
    recipe.notes.append(f"Ported the chain {text}: {why}.")
    softmax = layers[-1] if layers and is_softmax(layers[-1]) else None
    # A log-softmax that is one of the model's own modules stays: its values serve as logits.
    if softmax and not (is_log_softmax(softmax) and softmax in within(recipe.modules.values())):
        return Chain(layers[:-1], softmax, bool(defined))
    return Chain(layers, None, bool(defined))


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


def _as_given(recipe: Recipe, start: list[Call]) -> list[Call]:
    calls = [named_layer(recipe, name) for name in recipe.options.chain_names]
    calls = opened(recipe, calls if start[0] in within(calls) else start + calls)
    defined = _by_interface(recipe)
    stated = [opened(recipe, defined)] if defined else scripted_routes(recipe, start[0])
    same = [_without_softmax(calls)] == list(map(_without_softmax, stated))
    if (defined or script_names(recipe)) and not same:
        whose = "YAML's" if defined else "script's"
        recipe.caveats.append(f"the chain is the one given, and the {whose} may differ")
    return calls


def _as_scripted(recipe: Recipe, start: list[Call], fitting: Iterator[list[Call]]) -> list[Call]:
    routes = scripted_routes(recipe, start[0])
    unknown = dict.fromkeys(step for route in routes for step in route if isinstance(step, str))
    if len(routes) != 1 or unknown:
        problem = f"it uses {', '.join(unknown)}" if unknown else "no one route was found in it"
        _ask(recipe, f"{script_names(recipe)} does not settle it: {problem}", fitting)
    return [step for step in routes[0] if isinstance(step, Call)]


def _the_only(recipe: Recipe, fitting: Iterator[list[Call]]) -> list[Call]:
    if len(chains := list(islice(fitting, MAX_SHOWN + 1))) != 1:
        _ask(recipe, "there is no training script beside it", iter(chains))
    if recipe.run.weights.has("custom_interface.py"):
        recipe.caveats.append("custom_interface.py is neither run nor ported")
    return chains[0]


def _without_softmax(route: Sequence[Call | str]) -> list:
    ends_so = route and isinstance(route[-1], Call) and is_softmax(route[-1])
    return list(route[:-1] if ends_so else route)


def _ask(recipe: Recipe, why: str, fitting: Iterator[list[Call]]) -> NoReturn:
    offers = [f"--chain {written(recipe, chain)}" for chain in islice(fitting, MAX_SHOWN + 1)]
    if len(offers) > MAX_SHOWN:
        offers[-1] = "..."
    offers = offers or [f"none that uses all of {written(recipe, loose_layers(recipe, []))}"]
    raise PortError(
        f"{recipe.run.hparams} does not define the forward pass, and {why}. Name the layers in "
        "the order of compute_forward with --chain A,B,C. By their widths, these fit:\n  "
        + "\n  ".join(offers)
    )
