"""The chains that a recipe's layers allow, going by their widths alone."""

from collections.abc import Callable, Iterator, Sequence

from porting.sources.speechbrain.hyperparams import Call, calls_in, within
from porting.sources.speechbrain.layers import width_after
from porting.sources.speechbrain.recipe import Recipe, children, named_calls
from porting.sources.speechbrain.routes import as_layer, opened
from porting.sources.speechbrain.stock_layers import (
    DECODER_CLASSES,
    is_decoder,
    is_layer,
    is_softmax,
)
from weights.configs.layers import HeadLayer

COLLECTIONS = ("ModuleList", "ModuleDict")
MAX_SEARCHED = 7  # layers, whose orders are all tried
Specs = Callable[[Call], list[HeadLayer]]


def loose_layers(recipe: Recipe, placed: Sequence[Call]) -> list[Call]:
    """The layers that could change a result, and are no part of those `placed` or of a decoder."""
    entries = [*recipe.modules.values(), *named_calls(recipe.entries).values(), *recipe.saved]
    entries += [part for e in entries if e.name in COLLECTIONS for part in children(e).values()]
    taken = {*within(placed), *_decoder_outputs(recipe)}
    layers = [
        call
        for call in dict.fromkeys(entries)
        if is_layer(call) and call.name not in COLLECTIONS and call not in taken
        if set(placed).isdisjoint(within([call]))
    ]
    inner = {part for layer in layers for part in within([layer])[1:]}
    outer = [as_layer(call) for call in layers if call not in inner]
    return [c for c in outer if c.name not in ("Dropout", "Identity") and not is_softmax(c)]


def _decoder_outputs(recipe: Recipe) -> list[Call]:
    """A seq2seq model's other linear layer, which fits wherever its CTC head does."""
    named = [recipe.entries.get("seq_lin")] if recipe.mentions(DECODER_CLASSES) else []
    for searcher in filter(is_decoder, recipe.calls):
        named += [searcher.kwargs.get("linear"), (searcher.kwargs.get("modules") or [])[1:2]]
    return calls_in(named)


def fitting_chains(
    recipe: Recipe, start: list[Call], backbone: Sequence[Call], width: int, specs: Specs
) -> Iterator[list[Call]]:
    """Chains that leave no layer over, and in which each layer takes the last one's width."""
    containers = (opened(recipe, [call]) for call in recipe.modules.values())
    begun = next((chain for chain in containers if chain[: len(start)] == start), start)
    loose = loose_layers(recipe, [*backbone, *begun])
    ending = [call for call in recipe.modules.values() if is_softmax(call) and call not in begun]

    def is_late_mean(last: Call, layer: Call) -> bool:
        """A mean after a plain linear layer equals the mean before it, which is also tried."""
        if last not in loose or [spec.kind for spec in specs(last)] != ["dense"]:
            return False
        return [spec.kind == "pooling" and not spec.deviation for spec in specs(layer)] == [True]

    def extend(chain: list[Call], left: list[Call]) -> Iterator[list[Call]]:
        layers = [call for call in chain[len(start) :] if not is_softmax(call)]
        if width_after(width, [spec for call in layers for spec in specs(call)]):
            if not left:
                yield opened(recipe, chain + ending[:1])
            for layer in (layer for layer in left if not is_late_mean(chain[-1], layer)):
                yield from extend([*chain, layer], [other for other in left if other is not layer])

    return extend(begun, loose) if len(loose) <= MAX_SEARCHED else iter(())
