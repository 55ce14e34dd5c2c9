"""The whole check of a ported speech model against its source."""

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import torch

from porting.parity import answers
from porting.parity.layerwise import library_versions
from porting.parity.numerics import (
    ACCUMULATED_MARGIN,
    BFLOAT16_ROUNDING,
    ROUNDING,
    Float64,
    full_float32,
    tolerance,
)
from porting.parity.pairing import Pair
from porting.parity.probes import Probe, default_probes
from porting.parity.results import EXPORT, MODEL, Check, Example, Fault, Findings, Measure
from porting.progress import tell
from porting.runners import Runner
from porting.runners.batches import padded, trimmed
from porting.runners.in_keras import KerasRunner
from porting.sources import Source
from tf_models import SpeechModel
from tf_models.metrics import relative_error
from tf_models.optimise.bfloat16 import BFLOAT16_TOLERANCE
from weights import PortError

FILL = 0.9  # a caller may pad a row with anything
KERAS = "Keras model"
Rows = list[dict[str, Any]]


class Verification:
    """Call `layers`, `outputs` and `locate`, in that order. Results gather in `findings`."""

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
        self.source, self.task = source, model.task
        self.probes = default_probes(model, audio)
        self.model: Callable[[], SpeechModel] = lambda: model
        self._pair: Pair | None = Pair(source.module, model)
        self._references: dict[Probe, tuple[np.ndarray, np.ndarray]] = {}  # float64, float32
        self._unexplained: Probe | None = None  # its result is wrong, and no layer is blamed yet
        self.findings = Findings(
            tensors=self._pair.tensors,
            skipped=source.skipped(),
            source=source.name,
            caveats=list(source.description.caveats),
            notes=list(source.description.notes),
            versions=library_versions(*source.libraries),
        )

    def layers(self) -> None:
        assert self._pair
        for probe in self.probes:
            if probe.layerwise:
                self.findings.absorb(self._layers_on(probe, self._pair))

    def release_model(self, load: Callable[[], SpeechModel]) -> None:
        """Make room for the export. The model is loaded again only to locate a fault."""
        self.model, self._pair = load, None
        gc.collect()

    def outputs(self, start: Callable[[], Runner] | None = None, target: str = KERAS) -> None:
        """Every probe as a row of one padded batch, against the source on that clip alone."""
        tell(f"Comparing the {target}'s results on {len(self.probes)} probes")
        findings, output = self.findings, self.source.description.output
        findings.outputs, findings.answers, findings.examples = [], [], []
        every_signature = bool(start) and self.task.has_answer and findings.passed
        replies = self._run(start or (lambda: KerasRunner(self.model())), every_signature)
        raw = [row[output] for row in replies.pop("serving_default")]
        if tables := answers.compare_tables(self.source, self.task, target):
            findings.answers.append(tables)
            self._blame_answer(tables, MODEL, "vocabulary or labels differ")
        for probe, found in zip(self.probes, raw, strict=True):
            findings.outputs.append(self._check_output(probe, found, target))
        if findings.passed and (self.source.answer or output == "sources"):
            limits = [check.measure.tolerance for check in findings.outputs]
            for name, rows in replies.items():
                check = answers.compare_signature(
                    name, target, rows, raw, limits, self.source.answer
                )
                findings.answers.append(check)
                self._blame_answer(check, EXPORT, "answer differs")

    def locate(self, optimised: Callable[[], SpeechModel] | None = None) -> None:
        """Trace a wrong result to a layer of the Keras model, or of the one that was exported."""
        if (probe := self._unexplained) is None:
            return
        findings, reduced = self.findings, self.findings.precision != "float32"
        vague, findings.first_fault = findings.first_fault, None
        if not probe.layerwise:
            findings.absorb(self._layers_on(probe, Pair(self.source.module, self.model())))
        if findings.passed and optimised:
            pair = Pair(self.source.module, optimised(), optimised=True)
            found = self._layers_on(probe, pair, BFLOAT16_ROUNDING if reduced else ROUNDING)
            if found.first_fault:
                found.first_fault.evidence += " The Keras layer is right; its exported form is not."
                findings.absorb(found)
        findings.first_fault = findings.first_fault or vague

    def forget_outputs(self) -> None:
        """Before another export is tried."""
        self.findings.first_fault = self._unexplained = None

    def _run(self, start: Callable[[], Runner], every_signature: bool) -> dict[str, Rows]:
        clips, rate = [probe.audio for probe in self.probes], self.source.description.sample_rate
        requests: dict[str, dict[str, Any]] = {"serving_default": padded(clips, FILL)}
        if every_signature:
            requests[self.task.name] = requests["serving_default"]
            requests[f"{self.task.name}_wav"] = {"wav": [answers.as_wav(x, rate) for x in clips]}

        def run_all() -> dict[str, Rows]:
            runner = start()
            return {name: trimmed(runner.run(name, **feeds)) for name, feeds in requests.items()}

        with ThreadPoolExecutor(1) as pool:  # a graph's first run mostly optimises it, on one core
            pending = pool.submit(run_all)
            for probe in self.probes:
                self._reference(probe)
        return pending.result()

    def _layers_on(self, probe: Probe, pair: Pair, rounding: float = ROUNDING) -> Findings:
        tell(f"Comparing every layer on {probe.name}")
        audio = probe.audio[None]
        with full_float32():
            found, passes = pair.compare(
                lambda: self.source.run(torch.tensor(audio)), lambda: pair.model(audio), rounding
            )
        self._references[probe] = passes.outputs["float64"][0][0], passes.outputs["float32"][0][0]
        if found.first_fault:
            found.first_fault.probe = probe.name
        return found

    def _reference(self, probe: Probe) -> tuple[np.ndarray, float]:
        """The source's result for this clip alone, and float32's distance from it."""
        if probe not in self._references:
            audio = torch.tensor(probe.audio[None])
            with torch.no_grad(), full_float32():
                single = self.source.run(audio)[0].numpy()
                with Float64():
                    self._references[probe] = self.source.run(audio.double())[0].numpy(), single
        exact, single = self._references[probe]
        return exact, relative_error(single, exact)

    def _check_output(self, probe: Probe, found: np.ndarray, target: str) -> Check:
        findings, description = self.findings, self.source.description
        exact, noise = self._reference(probe)
        usual = max(self._reference(other)[1] for other in self.probes if other.layerwise)
        limit = tolerance(max(noise, usual), ACCUMULATED_MARGIN)
        if target != KERAS and findings.precision == "bfloat16":
            limit = max(limit, self._bfloat16_limit(probe))
        check = Check(probe.name, Measure(relative_error(found, exact), limit), target)
        if np.isfinite(check.measure.error):
            check.task = answers.summary(self.source, self.task, found, exact)
            if probe.shown:
                tracks = (exact, found) if "si_snr" in check.task else (None, None)
                findings.examples.append(
                    Example(probe.name, description.sample_rate, probe.audio, *tracks)
                )
        if check.measure.passed:
            self._blame_answer(check, MODEL, "vocabulary or labels differ")
        elif findings.passed:
            evidence = (
                f"The Keras layers are right, but in a padded batch the {target} is "
                f"off by {check.measure.error:.1e} (tolerance {limit:.1e})."
            )
            tensors = (exact, found) if exact.shape == found.shape else None
            where = MODEL if target == KERAS else EXPORT
            findings.first_fault = Fault(where, "unknown", evidence, probe.name, tensors)
            self._unexplained = probe
        return check

    def _bfloat16_limit(self, probe: Probe) -> float:
        """Silence and a lone frame can be so ill-conditioned that no bfloat16 run comes close."""
        if not probe.degenerate:
            return BFLOAT16_TOLERANCE
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            rounded = self.source.run(torch.tensor(probe.audio[None]))[0].float().numpy()
        return max(BFLOAT16_TOLERANCE, 4 * relative_error(rounded, self._reference(probe)[0]))

    def _blame_answer(self, check: Check, where: str, cause: str) -> None:
        if check.passed or not self.findings.passed:
            return
        if "port" in check.task:
            evidence = f"The port says {check.task['port']!r}, the source {check.task['source']!r}."
        else:
            evidence = f"The scores or tracks are off by {check.measure.error:.1e}."
        self.findings.first_fault = Fault(where, cause, evidence, check.name)
