"""The routes that a recipe's audio may take, as lists of its entries."""

from collections.abc import Sequence

from porting.sources.speechbrain.forward_pass import Route, returned_signals
from porting.sources.speechbrain.hyperparams import Call
from porting.sources.speechbrain.recipe import CHAINS, Recipe, children, named_calls
from porting.sources.speechbrain.saved_files import holder
from porting.sources.speechbrain.stock_layers import is_layer, stock_layer
from weights import PortError


def opened(recipe: Recipe, steps: Sequence[Call | str]) -> list:
    """The steps, with the content of each container that only lines up other entries."""
    flat: list[Call | str] = []
    for step in steps:
        if isinstance(step, Call) and _only_lines_up(recipe, step):
            flat += opened(recipe, list(children(step).values()))
        else:
            flat.append(step)
    return flat


def _only_lines_up(recipe: Recipe, call: Call) -> bool:
    inner = children(call).values()
    if call.name not in (*CHAINS, "EncoderWrapper") or {child.kind for child in inner} != {"new"}:
        return False
    return call.name != "Sequential" or not holder(recipe, call)  # or its weights bear its name


def scripted_routes(recipe: Recipe, through: Call) -> list[Route]:
    """The scripts' routes from the audio to each final result."""
    signals = [
        signal
        for script in recipe.scripts
        for methods in script.brains()
        for signal in returned_signals(recipe, methods)
    ]
    groups = [[tuple(opened(recipe, route)) for route in signal.routes] for signal in signals]
    groups = [[route for route in group if through in route] for group in groups]
    routes = [route for group in groups for route in group]

    def leads_on(route: Route) -> bool:  # it is returned as well, as features often are
        return any(len(other) > len(route) and other[: len(route)] == route for other in routes)

    final = [group for group in groups if len(group) != 1 or not leads_on(group[0])]
    return list(dict.fromkeys(route for group in final for route in group))


def script_names(recipe: Recipe) -> str:
    """Empty if no script has a forward pass."""
    return " and ".join(script.path.name for script in recipe.scripts if script.brains())


def named_layer(recipe: Recipe, name: str) -> Call:
    """What a word of --chain stands for: an entry, or a function such as `relu`."""
    entry = recipe.modules.get(name) or recipe.entries.get(name)
    if isinstance(entry, Call):
        return as_layer(entry)
    if layer := stock_layer(name, [1] if name == "mean" else [], {}):
        return layer
    entries = named_calls(recipe.entries | recipe.modules)
    known = ", ".join(key for key, call in entries.items() if is_layer(call))
    raise PortError(f"--chain names {name}, and the YAML's layers are: {known}.")


def as_layer(entry: Call) -> Call:
    """A `!name:` entry of a function, as the layer that does the same."""
    return (entry.kind == "name" and stock_layer(entry.name, entry.args, entry.kwargs)) or entry


def written(recipe: Recipe, calls: Sequence[Call]) -> str:
    return ",".join(map(recipe.name, calls))
