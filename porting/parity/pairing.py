"""Pair a torch module's layers with a port's, and decide which one is first at fault."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from torch import nn

from porting import layouts
from porting.parity import causes, taps
from porting.parity.passes import Runs
from porting.parity.results import MODEL, Fault, LayerResult, Report
from tf_models.layers.tree import Names, named_layers, named_weights
from tf_models.loading import as_stock_keras

NOT_COMPARED = "not compared"


class Pair:
    """A torch module and its port, with their layers paired and their weights compared."""

    def __init__(self, module: nn.Module, model: keras.Layer, names: Names | None = None) -> None:
        modules = module.named_modules(remove_duplicate=False)
        self.modules = {name.replace(".", "/"): child for name, child in modules if name}
        self.layers = {name: layer for name, layer in named_layers(model, names).items() if name}
        self.paired = [name for name in self.modules if name in self.layers]
        self.model, self.tensors = model, 0
        self.differing: dict[str, tuple[np.ndarray, np.ndarray]] = {}  # source, port
        self.unmatched: list[str] = []
        self._compare_weights(module, named_weights(model, names))

    def _compare_weights(self, module: nn.Module, variables: dict[str, Any]) -> None:
        pending: dict[str, np.ndarray] = {}  # both halves of a weight norm may make one kernel
        for name, array, _ in layouts.keras_tensors(module):
            self.tensors += 1
            pending[name] = array
            near = {n: variables[n] for n in (name, name[:-2]) if n in variables}
            pending = as_stock_keras(pending, near)
            for ready in near.keys() & pending.keys():
                expected, found = pending.pop(ready), variables.pop(ready).numpy()
                if not np.array_equal(expected, found):
                    self.differing[ready] = expected, found
        self.unmatched = [*pending, *variables]

    def owner(self, tensor: str) -> str:
        """The innermost paired layer that holds a weight."""
        return max((n for n in self.paired if tensor.startswith(f"{n}/")), key=len, default=MODEL)

    def compare(
        self, run_torch: Callable[[], Any], run_keras: Callable[[], Any]
    ) -> tuple[Report, Runs]:
        # A module that is never called, such as a list, would leave its Keras layer waiting.
        paired = [n for n in self.paired if not isinstance(self.modules[n], nn.ModuleList)]
        modules, layers = ({n: side[n] for n in paired} for side in (self.modules, self.layers))
        runs = Runs(modules, layers, run_torch, run_keras)
        runs.run()
        if not np.all([np.isfinite(y).all() for y in runs.outputs["float32"]]):
            fault = Fault(MODEL, "NaN or infinity", "The source's own output is not finite.")
            return Report(list(runs.results.values()), fault), runs
        for tensor in self.differing:
            name = self.owner(tensor)
            runs.results.setdefault(name, LayerResult(name, "Weights")).weights_match = False
        report = Report(list(runs.results.values()), not_compared=self._not_compared(runs))
        faults = (
            self._unpaired(),
            self._wrong_step(runs),
            self._wrong_weights(),
            self._unreached(runs),
        )
        report.first_fault = next(filter(None, faults), None) or self._drift(report)
        return report, runs

    def _not_compared(self, runs: Runs) -> dict[str, str]:
        """The innermost modules with no result of their own."""
        reasons = {}
        for name, module in self.modules.items():
            if name not in runs.results and not module._modules:
                ran = any(key[0] == name for key in runs.published)
                if name in self.layers:
                    reasons[name] = (
                        "the port does not call it" if ran else "inference does not use it"
                    )
                else:
                    reasons[name] = (
                        f"no Keras layer has its name; it counts toward {self.owner(name)}"
                    )
        return reasons

    def _unpaired(self) -> Fault | None:
        if not self.unmatched:
            return None
        listed = ", ".join(self.unmatched[:20])
        evidence = f"Only one side has {listed}. Pair names that differ with names=."
        return Fault(self.unmatched[0].rpartition("/")[0] or MODEL, NOT_COMPARED, evidence)

    def _wrong_weights(self, layer: str | None = None) -> Fault | None:
        sources = {name: expected for name, (expected, _) in self.differing.items()}
        for name, tensors in self.differing.items():
            if layer in (None, self.owner(name)):
                return Fault(
                    self.owner(name), *causes.of_weights(name, *tensors, sources), tensors=tensors
                )
        return None

    def _wrong_step(self, runs: Runs) -> Fault | None:
        if (m := runs.mismatch) is None:
            return None
        tensors = None if m.expected is None or m.found is None else (m.expected, m.found)
        if fault := self._wrong_weights(m.layer):
            fault.tensors = tensors or fault.tensors
            return fault
        # A layer that the port left out, before the tensor that shows it.
        key = next(
            (k for k in runs.published if k[:2] == (runs.canonical.get(m.tap, m.tap), m.side)), None
        )
        if not m.crash and (fault := self._unreached(runs, before=key)):
            return fault
        cause, evidence = causes.of_activations(
            m, getattr(self.layers.get(m.layer), "epsilon", None)
        )
        layer = m.layer
        if (
            cause == causes.APPROXIMATE_GELU
            and m.previous
            and taps.fused_activation(self.layers[m.previous[0]])
        ):
            layer = m.previous[0]
        return Fault(layer, cause, evidence, tensors=tensors)

    def _unreached(self, runs: Runs, before: object = None) -> Fault | None:
        """Every call of a module with weights, and the result, must have had its counterpart."""
        for key in runs.published:
            name, _, call = key
            if key == before:
                break
            needed = (
                call == 1
                if name == MODEL
                else key not in runs.reached and self.modules[name].state_dict()
            )
            if needed and key not in runs.reached:
                return Fault(name, NOT_COMPARED, f"The source's call {call} has none in the port.")
        if MODEL not in runs.results:
            return Fault(MODEL, NOT_COMPARED, "There is no floating-point output to compare.")
        return None

    @staticmethod
    def _drift(report: Report) -> Fault | None:
        if layer := next((layer for layer in report.layers if not layer.passed), None):
            evidence = (
                f"No single step is wrong, but the error has grown to {layer.accumulated:.1e}."
            )
            return Fault(layer.name, "unknown", evidence)
        return None
