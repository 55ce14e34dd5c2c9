"""Compare any torch module with a Keras model whose layers carry the same names."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import torch
from torch import nn

from porting import layouts
from porting.parity import causes, taps
from porting.parity.numerics import full_float32
from porting.parity.results import MODEL, Fault, LayerResult, Report
from porting.parity.runs import Runs
from tf_models.loading import as_stock_keras
from tf_models.names import Names, named_layers, named_weights
from weights import PortError
from weights.version import VERSION

NOT_COMPARED = "not compared"


def library_versions(*more: str) -> dict[str, str]:
    libraries = ("torch", "keras", "numpy", *more)
    return {"port-weights": VERSION, "tensorflow": tf.__version__} | {
        n: version(n) for n in libraries
    }


def compare(
    torch_module: nn.Module,
    keras_model: keras.Layer,
    *inputs: Any,
    names: Names | None = None,
    keras_inputs: Any = None,
) -> Report:
    """Run both on `inputs`, given as the torch module takes them, and compare every layer.

    `names` pairs torch modules with Keras layers that are called otherwise. The Keras model gets
    the same inputs, with channels last if it refuses them as they are, or else `keras_inputs`.
    """
    if not inputs:
        raise PortError("compare needs at least one input to run the models on.")
    arrays = [
        x.detach().cpu().numpy() if isinstance(x, torch.Tensor) else np.asarray(x) for x in inputs
    ]
    arrays = [x.astype(np.float32) if x.dtype.kind == "f" else x for x in arrays]
    run_keras = _keras_call(keras_model, arrays, keras_inputs)
    with _in_eval_mode(torch_module) as module, full_float32():
        pair = Pair(module, keras_model, names)
        report, _ = pair.compare(lambda: module(*map(torch.tensor, arrays)), run_keras)
    report.tensors, report.skipped = pair.tensors, layouts.counters(module)
    report.versions, report.source = library_versions(), type(module).__name__
    return report


@contextmanager
def _in_eval_mode(module: nn.Module) -> Iterator[nn.Module]:
    if any(p.dtype != torch.float32 or not p.is_cpu for p in module.parameters()):
        module = copy.deepcopy(module).to("cpu", torch.float32)
    modes = {child: child.training for child in module.modules()}
    try:
        yield module.eval()
    finally:
        for child, mode in modes.items():
            child.training = mode


def _keras_call(model: keras.Layer, arrays: list[np.ndarray], given: Any) -> Callable[[], Any]:
    def call(values: list[np.ndarray]) -> Callable[[], Any]:
        tensors = [tf.constant(x) for x in values]
        as_list = (
            len(tensors) > 1
            and len(model._call_signature.parameters.keys() - {"training", "mask", "kwargs"}) == 1
        )
        return lambda: model(tensors) if as_list else model(*tensors)

    if given is not None:
        return lambda: model(given)
    for values in (arrays, [np.moveaxis(x, 1, -1) if x.ndim > 2 else x for x in arrays]):
        try:
            call(values)()
        except (ValueError, tf.errors.OpError):
            continue
        return call(values)
    return call(arrays)  # the comparison will name the layer that raises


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
