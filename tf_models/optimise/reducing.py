"""Give each product of a folded model the precision that a plan has for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import keras
import tensorflow as tf

from tf_models.inference.checks import require
from tf_models.layers.basic import Tensor
from tf_models.layers.transformer import ResidualLayer, Transformer
from tf_models.layers.tree import named_layers
from tf_models.model import SpeechModel
from tf_models.optimise import onednn
from tf_models.optimise.attention import FoldedAttention
from tf_models.optimise.grids import Grid
from tf_models.optimise.int8 import Absorbed, Int8Dense
from tf_models.optimise.kernels import with_onednn
from tf_models.optimise.stored import Reducible
from tf_models.optimise.swapping import swap

NEEDS_VNNI = (
    "this int8 export was made for a CPU with VNNI, which this one lacks; "
    "export it again on this kind of CPU"
)


@dataclass(frozen=True)
class Plan:
    precisions: Mapping[str, str]  # of every product, by name
    grids: Mapping[str, Grid] = field(default_factory=dict)  # of those that may be int8
    vnni: bool = False
    onednn: bool = False  # whether float32 layers call it themselves, as they do beside int8 ones

    def names(self, precision: str) -> list[str]:
        return [name for name, own in self.precisions.items() if own == precision]

    @property
    def lowest(self) -> str:
        return next(filter(self.names, ("int8", "bfloat16")), "float32")


def reducible(folded: SpeechModel) -> dict[str, Any]:
    """Every product, in the model's order. Norms and residual sums always stay in float32."""
    return {name: x for name, x in named_layers(folded).items() if isinstance(x, Reducible)}


def bounded(folded: SpeechModel) -> list[str]:
    """The products that may be int8: a layer norm bounds their input, whatever the audio."""
    layers, inside, exposed = named_layers(folded).values(), set(), set()
    for layer in layers:
        if isinstance(layer, FoldedAttention):
            inside |= {layer.joint, layer.out}
        elif isinstance(layer, ResidualLayer):
            inside |= {layer.expand, layer.contract}
        elif isinstance(layer, Transformer) and not layer.config.pre_norm:
            exposed |= {x for block in layer.blocks[:1] for x in _parts(block.attention)}
    return [name for name, layer in reducible(folded).items() if layer in inside - exposed]


def _parts(layer: keras.Layer) -> list[keras.Layer]:
    return list(named_layers(layer).values())


def reduce(folded: SpeechModel, plan: Plan) -> SpeechModel:
    layers = reducible(folded)
    replacements = {layers[name]: layers[name].cast(tf.bfloat16) for name in plan.names("bfloat16")}
    if plan.lowest != "int8":
        reduced = swap(folded, replacements.get)
        return with_onednn(reduced) if plan.onednn else reduced

    grids = {layers[name]: plan.grids[name] for name in plan.names("int8")}
    fused: dict[keras.Layer, tuple[str, Grid | None]] = {}
    for block in (layer for layer in _parts(folded) if isinstance(layer, ResidualLayer)):
        if block.expand in grids and (function := block.act.function) in onednn.ACTIVATIONS:
            is_chain = block.contract in grids and function == "relu"
            fused[block.expand] = function, grids[block.contract] if is_chain else None
            replacements[block.act] = Absorbed(block.act.name)
    for layer in grids:
        replacements[layer] = Int8Dense(layer, grids[layer], plan.vnni, *fused.get(layer, ()))
    reduced = with_onednn(swap(folded, replacements.get))
    # Padding changes the last bit of a sum, and rounding to bytes would make much of that.
    reduced.pack_seconds = 0
    if plan.vnni:
        reduced.checked = partial(_checked_on_vnni, folded)  # type: ignore[method-assign]
    return reduced


def _checked_on_vnni(model: SpeechModel, audio: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Without it, a request would take hours."""
    with tf.control_dependencies([require(onednn.has_vnni(), NEEDS_VNNI)]):
        return model.checked(tf.identity(audio), lengths)
