"""The whole check of a ported speech model against its source."""

import gc
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from porting.parity.layerwise import library_versions
from porting.parity.numerics import FREE_MARGIN, Float64, full_float32, tolerance
from porting.parity.pairing import Pair
from porting.parity.probes import Probe, default_probes
from porting.parity.results import EXPORT, MODEL, Check, Example, Fault, Measure, Report
from porting.runners.batches import padded, trimmed
from porting.sources import Source
from tf_models import SpeechModel
from tf_models.metrics import relative_error, si_snr
from tf_models.optimise.bfloat16 import BFLOAT16_TOLERANCE
from weights import Description, PortError

log = logging.getLogger("porting")
FILL = 0.9  # the server pads a row with its first sample, so the tail can hold anything


class Runner(Protocol):
    def run(self, signature: str = "serving_default", /, **feeds: Any) -> dict[str, Any]: ...


class KerasRunner:
    """The Keras model behind the export's interface."""

    NAME = "Keras model"

    def __init__(self, model: SpeechModel) -> None:
        self.model = model

    def run(self, signature: str = "serving_default", /, **feeds: Any) -> dict[str, Any]:
        return {
            self.model.description.output: self.model(feeds).numpy(),
            "lengths": np.asarray(self.model.output_lengths(feeds["lengths"])),
        }


def answer(description: Description, logits: np.ndarray) -> str | None:
    """The greedy transcript or the label."""
    best = logits.argmax(-1)
    if description.labels:
        return description.labels[best]
    if description.spellings:
        tokens = (token for token, _ in groupby(best) if token != description.blank)
        return "".join(description.spellings[token] for token in tokens).strip()
    return None


class Verification:
    """Call `layers`, then `outputs`; the findings gather in `report`."""

    def __init__(
        self, source: Source, model: SpeechModel, audio: Sequence[str | Path] = ()
    ) -> None:
        for fact in ("family", "task", "sample_rate"):
            theirs, ours = getattr(source.description, fact), getattr(model.description, fact)
            if theirs != ours:
                raise PortError(
                    f"The port's {fact} is {ours} and the source's is {theirs}. "
                    "Name the source that this port was made from."
                )
        self.source, self.ported = source, model.description
        self.probes = default_probes(model, audio)
        self.model: Callable[[], SpeechModel] = lambda: model
        self._pair: Pair | None = Pair(source.module, model)
        self.references: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.report = Report(
            tensors=self._pair.tensors,
            skipped=source.skipped(),
            source=source.name,
            notes=list(source.description.notes),
            versions=library_versions(*source.libraries),
        )

    def layers(self) -> None:
        for probe in self.probes:
            if probe.layerwise:
                self._layers_on(probe)

    def keras_runner(self) -> KerasRunner:
        return KerasRunner(self.model())

    def release_model(self, load: Callable[[], SpeechModel]) -> None:
        """Make room for the export. The model is loaded again only to trace a fault."""
        self.model, self._pair = load, None
        gc.collect()

    def _layers_on(self, probe: Probe) -> None:
        log.info("Comparing every layer on %s", probe.name)
        audio, pair = probe.audio[None], self._pair or Pair(self.source.module, self.model())
        with full_float32():
            found, runs = pair.compare(
                lambda: self.source.run(torch.tensor(audio)), lambda: pair.model(audio)
            )
        self.references[id(probe)] = runs.outputs["float64"][0][0], runs.outputs["float32"][0][0]
        if found.first_fault:
            found.first_fault.probe = probe.name
        self.report.absorb(found)

    def _reference(self, probe: Probe) -> tuple[np.ndarray, float]:
        """The source's result for this clip alone, and float32's distance from it."""
        if id(probe) not in self.references:
            audio = torch.tensor(probe.audio[None])
            with torch.no_grad(), full_float32():
                single = self.source.run(audio)[0].numpy()
                with Float64():
                    self.references[id(probe)] = self.source.run(audio.double())[0].numpy(), single
        exact, single = self.references[id(probe)]
        return exact, relative_error(single, exact)

    def outputs(self, start: Callable[[], Runner], target: str) -> None:
        """Every probe as a row of one padded batch, against the source on that clip alone."""
        log.info("Comparing the %s's results on %d probes", target, len(self.probes))
        description, report = self.source.description, self.report
        report.outputs, report.examples = [], []
        feeds = padded([probe.audio for probe in self.probes], FILL)
        with ThreadPoolExecutor(1) as pool:  # a graph's first run mostly optimises it, on one core
            pending = pool.submit(lambda: trimmed(start().run(**feeds)))
            for probe in self.probes:
                self._reference(probe)
        rows = pending.result()
        usual = max(self._reference(probe)[1] for probe in self.probes if probe.layerwise)
        for probe, row in zip(self.probes, rows, strict=True):
            found, (exact, noise) = row[description.output], self._reference(probe)
            limit = tolerance(max(noise, usual), FREE_MARGIN)
            if target != KerasRunner.NAME and report.precision == "bfloat16":
                limit = max(limit, self._bfloat16_limit(probe))
            check = Check(probe.name, Measure(relative_error(found, exact), limit), target)
            if np.isfinite(check.measure.error):
                check.task = self._task(found, exact)
                if probe.shown:
                    tracks = (exact, found) if description.task == "separate" else (None, None)
                    report.examples.append(
                        Example(probe.name, description.sample_rate, probe.audio, *tracks)
                    )
            report.outputs.append(check)
            if not check.passed and report.passed:
                self._explain(probe, check, exact, found)

    def _bfloat16_limit(self, probe: Probe) -> float:
        """Silence and a lone frame can be so ill-conditioned that no bfloat16 run comes close."""
        if not probe.degenerate:
            return BFLOAT16_TOLERANCE
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            rounded = self.source.run(torch.tensor(probe.audio[None]))[0].float().numpy()
        return max(BFLOAT16_TOLERANCE, 4 * relative_error(rounded, self._reference(probe)[0]))

    def _task(self, found: np.ndarray, exact: np.ndarray) -> dict[str, Any]:
        description = self.source.description
        if description.task == "separate":
            pairs = zip(found.T, exact.T, strict=True)
            return {"si_snr": min(si_snr(*pair) for pair in pairs)} if exact.any() else {}
        if (expected := answer(description, exact)) is None:
            return {}
        given = answer(self.ported, found)
        # Logits that agree within the tolerance can still break a tie the other way.
        fair = given == answer(description, found)
        return {"source": expected, "port": given, "equal": given == expected, "passed": fair}

    def _explain(self, probe: Probe, check: Check, exact: np.ndarray, found: np.ndarray) -> None:
        if check.measure.passed:
            evidence = f"The port says {check.task['port']!r}, the source {check.task['source']!r}."
            self.report.first_fault = Fault(
                MODEL, "vocabulary or labels differ", evidence, probe.name
            )
            return
        if not probe.layerwise and self.report.precision == "float32":
            self._layers_on(probe)
        evidence = (
            f"The Keras layers are right, but in a padded batch the {check.target} is "
            f"off by {check.measure.error:.1e} (tolerance {check.measure.tolerance:.1e})."
        )
        tensors = (exact, found) if exact.shape == found.shape else None
        where = MODEL if check.target == KerasRunner.NAME else EXPORT
        self.report.first_fault = self.report.first_fault or Fault(
            where, "unknown", evidence, probe.name, tensors
        )
