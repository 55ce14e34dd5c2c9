"""A separator has one chain. Refuse a recipe that shows signs of another."""

from collections.abc import Mapping

from porting.sources.source import refuse
from porting.sources.speechbrain.fitting import loose_layers
from porting.sources.speechbrain.hyperparams import Call
from porting.sources.speechbrain.recipe import Recipe
from porting.sources.speechbrain.routes import named_layer, script_names, scripted_routes
from weights import PortError

# All that SpeechBrain's recipes do between the three parts. "Mult" is the masking.
USUAL_STEPS = {"stack", "a list", "Mult", "indexing", "unsqueeze", "squeeze", "cat", "pad"}


def confirm_separator(recipe: Recipe, parts: Mapping[str, Call]) -> None:
    calls, usual = list(parts.values()), ",".join(parts)
    others = ", ".join(_other_steps(recipe, calls))
    if names := recipe.options.chain_names:
        if [parts.get(name) or named_layer(recipe, name) for name in names] != calls:
            refuse(f"A separator with a chain other than {usual}")
        if others:
            recipe.caveats.append(f"the chain is the one given, and the recipe also has {others}")
    elif others:
        raise PortError(
            f"{recipe.run.hparams} may not be a plain SepFormer: {script_names(recipe) or 'it'} "
            f"also has {others}. If that plays no part at test time, add --chain {usual}."
        )
    recipe.notes.append(f"Ported the chain {usual}.")


def _other_steps(recipe: Recipe, calls: list[Call]) -> list[str]:
    if not recipe.is_training:  # SepformerSeparation calls these three, whatever else there is
        return []
    if not script_names(recipe):
        return [recipe.name(call) for call in loose_layers(recipe, calls)]
    routes = [route for route in scripted_routes(recipe, calls[1]) if set(calls) <= set(route)]
    steps = {step for route in routes for step in route} - {*calls, *USUAL_STEPS}
    others = sorted(step if isinstance(step, str) else recipe.name(step) for step in steps)
    return (
        others if routes and all("Mult" in route for route in routes) else [*others, "no masking"]
    )
