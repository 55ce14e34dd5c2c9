"""Choose each product's precision for one checkpoint's SavedModel."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_models.inference.checks import AUDIO, LENGTHS
from tf_models.layers.tree import named_layers
from tf_models.model import SpeechModel
from tf_models.optimise import onednn
from tf_models.optimise.calibration import Observer
from tf_models.optimise.folding import fold
from tf_models.optimise.grids import best_grid
from tf_models.optimise.int8 import Int8Dense
from tf_models.optimise.kernels import with_onednn
from tf_models.optimise.reducing import Plan, bounded, reduce, reducible
from tf_models.optimise.search import Risk, Search, Step
from tf_models.optimise.stacking import stack_operands


class Chooser(Search):
    """`precisions` are those below float32 that may be used, from the highest.

    The model is asked for when it is needed, so that no copy is held while a plan is exported.
    """

    def __init__(
        self,
        model: Callable[[], SpeechModel],
        precisions: Sequence[str],
        clips: Sequence[np.ndarray],
        hardest: int,
        risk: Risk,
    ) -> None:
        super().__init__(clips, hardest, risk)
        self.model, plain = model, model()
        self.names, outermost = list(self._products), plain.outermost_layers()
        fixed = {name for name, layer in named_layers(plain).items() if layer in outermost}
        ranged = bounded(self.folded) if "int8" in precisions else []
        observer = Observer(with_onednn(self.folded) if ranged else self.folded, self.names, ranged)
        self.expected = [observer.run(clip) for clip in clips]
        self.work, self.vnni = observer.work, bool(ranged and onednn.has_vnni())
        self.grids = {
            name: best_grid(self._products[name].operands()[0].numpy().T, seen, self.vnni)
            for name, seen in observer.seen.items()
        }
        self.ladders = {
            name: [p for p in precisions if p != "int8" or name in ranged]
            for name in self.work
            if name not in fixed
        }

    def choose(self, target: float) -> Plan:
        """The fastest plan whose risk on the clips should be within `target`."""
        plan = self._plan(self.steps_within(target))
        for held in ("folded", "_products"):
            vars(self).pop(held, None)
        return plan

    @cached_property
    def folded(self) -> SpeechModel:  # type: ignore[override]
        return fold(self.model())

    @cached_property
    def _products(self) -> dict[str, Any]:
        return reducible(self.folded)

    def outputs(self, steps: Sequence[Step]) -> list[np.ndarray]:
        model = stack_operands(reduce(self.folded, self._plan(steps)))
        graph = tf.function(model.forward, autograph=False).get_concrete_function(AUDIO, LENGTHS)
        return [graph(tf.constant(x[None]), tf.constant([len(x)]))[0].numpy() for x in self.clips]

    def rival(self, name: str, precision: str) -> keras.Layer:
        if precision == "int8":
            return Int8Dense(self._products[name], self.grids[name], self.vnni)
        return self._products[name].cast(tf.bfloat16)

    def _plan(self, steps: Sequence[Step]) -> Plan:
        return Plan(dict.fromkeys(self.names, "float32") | dict(steps), self.grids, self.vnni)
