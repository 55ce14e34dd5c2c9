"""The whole check of a ported speech model against its source."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from porting import memory
from porting.parity import answers
from porting.parity.criteria import ERROR_LIMIT
from porting.parity.gate import Gate, shortfall
from porting.parity.layerwise import library_versions
from porting.parity.numerics import (
    ACCUMULATED_MARGIN,
    ROUNDING,
    ROUNDINGS,
    Float64,
    full_float32,
    tolerance,
)
from porting.parity.pairing import Pair
from porting.parity.probes import FILL, Probe, default_probes
from porting.parity.results import EXPORT, MODEL, Check, Example, Fault, Findings, Measure
from porting.parity.trials import Trial
from porting.progress import tell
from porting.runners import Runner
from porting.runners.batches import padded, trimmed
from porting.runners.in_keras import KerasRunner
from porting.sources import Source
from tf_models import SpeechModel
from tf_models.metrics import relative_error
from weights import PortError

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
        self._gate: Gate | None = None
        self._pair: Pair | None = Pair(source.module, model)
        self._exact: dict[Probe, np.ndarray] = {}  # the source's result in float64
        self._noise: dict[Probe, float] = {}  # and its own distance from that in float32
        self._referencing: Iterator[np.ndarray] | None = None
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

    def expect(self, precision: str, recordings: Sequence[np.ndarray] = ()) -> None:
        """Below float32, results are judged by the gate, on its own audio and the `recordings`."""
        self.findings.precision = precision
        if precision == "float32":
            self._gate = None
        elif self._gate is None:
            self._gate = Gate(self.model(), recordings, self._source_on, self.more_trials())

    def more_trials(self) -> list[Trial]:
        """What this kind of export adds to the gate's own."""
        return []

    def start_references(self) -> None:
        """Run the source on the other probes in the background. An export uses only one core."""
        if self._referencing is None:
            pool, gate = ThreadPoolExecutor(1), self._gate
            self._referencing = (
                pool.map(gate.expected, gate.trials)
                if gate
                else pool.map(self._reference, self.probes)
            )
            pool.shutdown(wait=False)

    def release_model(self, load: Callable[[], SpeechModel]) -> None:
        """Make room for the export. The model is loaded again only to locate a fault."""
        self.model, self._pair = load, None
        gc.collect()
        memory.trim()

    def outputs(self, start: Callable[[], Runner] | None = None, target: str = KERAS) -> None:
        """Every probe as a row of one padded batch, against the source on that clip alone."""
        count = len(self._gate.trials if self._gate else self.probes)
        tell(f"Comparing the {target}'s results on {count} probes")
        findings, output = self.findings, self.source.description.output
        findings.outputs, findings.answers, findings.examples = [], [], []
        every_signature = bool(start) and self.task.has_answer and findings.passed
        start = cache(start or (lambda: KerasRunner(self.model())))
        replies = self._run(start, every_signature)
        raw = [row[output] for row in replies.pop("serving_default")]
        if tables := answers.compare_tables(self.source, self.task, target):
            findings.answers.append(tables)
            self._blame_answer(tables, MODEL, "vocabulary or labels differ")
        if self._gate:
            memory.trim()  # of the requests that ran side by side
            self._pass_gate(self._gate, start(), target)
            limits = [ERROR_LIMIT] * len(raw)
        else:
            for probe, found in zip(self.probes, raw, strict=True):
                findings.outputs.append(self._check_output(probe, found, target))
            limits = [check.measure.tolerance for check in findings.outputs]
        if findings.passed and (self.source.answer or output == "sources"):
            asked = [i for i, probe in enumerate(self.probes) if probe.answered]
            raw, limits = [raw[i] for i in asked], [limits[i] for i in asked]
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
        findings = self.findings
        vague, findings.first_fault = findings.first_fault, None
        if not probe.layerwise:
            findings.absorb(self._layers_on(probe, Pair(self.source.module, self.model())))
        if findings.passed and optimised:
            pair = Pair(self.source.module, optimised(), optimised=True)
            found = self._layers_on(probe, pair, ROUNDINGS[findings.precision])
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
            clips = [probe.audio for probe in self.probes if probe.answered]
            requests[self.task.name] = padded(clips, FILL)
            requests[f"{self.task.name}_wav"] = {"wav": [answers.as_wav(x, rate) for x in clips]}

        # Loading a graph and each signature's first run are mostly work for one core.
        with ThreadPoolExecutor(2) as pool:
            loading = pool.submit(start)
            pending = {
                name: pool.submit(
                    lambda name, feeds: loading.result().run(name, **feeds), name, feeds
                )
                for name, feeds in requests.items()
            }
            self.start_references()
            list(self._referencing or ())
        return {name: trimmed(reply.result()) for name, reply in pending.items()}

    def _layers_on(self, probe: Probe, pair: Pair, rounding: float = ROUNDING) -> Findings:
        tell(f"Comparing every layer on {probe.name}")
        audio = probe.audio[None]
        with full_float32():
            found, passes = pair.compare(
                lambda: self.source.run(torch.tensor(audio)), lambda: pair.model(audio), rounding
            )
        exact, single = (passes.outputs[dtype][0][0] for dtype in ("float64", "float32"))
        self._exact[probe], self._noise[probe] = exact, relative_error(single, exact)
        if found.first_fault:
            found.first_fault.probe = probe.name
        return found

    def _reference(self, probe: Probe) -> np.ndarray:
        if probe not in self._exact:
            with Float64():
                self._exact[probe] = self._source_on(probe.audio.astype(np.float64))
        return self._exact[probe]

    def _source_on(self, audio: np.ndarray) -> np.ndarray:
        with torch.no_grad(), full_float32():
            return self.source.run(torch.tensor(audio[None]))[0].numpy()

    def _tolerance(self, probe: Probe, error: float) -> float:
        """A probe's own noise is measured only if that of the first ones does not cover `error`."""
        usual = max(noise for other, noise in self._noise.items() if other.layerwise)
        if error > tolerance(usual, ACCUMULATED_MARGIN) and probe not in self._noise:
            self._noise[probe] = relative_error(
                self._source_on(probe.audio), self._reference(probe)
            )
        return tolerance(max(usual, self._noise.get(probe, 0.0)), ACCUMULATED_MARGIN)

    def _check_output(self, probe: Probe, found: np.ndarray, target: str) -> Check:
        findings, exact = self.findings, self._reference(probe)
        error = relative_error(found, exact)
        limit = self._tolerance(probe, error)
        check = Check(probe.name, Measure(error, limit), target)
        self._describe(check, probe.audio if probe.shown else None, found, exact)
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

    def _pass_gate(self, gate: Gate, runner: Runner, target: str) -> None:
        findings, found, speech = self.findings, gate.run(runner), gate.trials[0]
        findings.outputs = gate.checks(found, target)
        self._describe(findings.outputs[0], speech.audio, found[0], gate.expected(speech))
        if findings.outputs[0].measure.passed:
            self._blame_answer(findings.outputs[0], MODEL, "vocabulary or labels differ")
        failed = [check for check in findings.outputs if not check.passed]
        if failed and findings.passed:
            evidence = f"The Keras layers are right, but in the {target}, {shortfall(failed[0])}."
            findings.first_fault = Fault(EXPORT, "answer differs", evidence, failed[0].name)
            self._unexplained = self.probes[0]

    def _describe(
        self, check: Check, shown: np.ndarray | None, found: np.ndarray, exact: np.ndarray
    ) -> None:
        """What each side makes of its output, and an example of the `shown` audio."""
        if np.isfinite(check.measure.error):
            check.task = answers.summary(self.source, self.task, found, exact)
            if shown is not None:
                tracks = (exact, found) if "si_snr" in check.task else (None, None)
                rate = self.source.description.sample_rate
                self.findings.examples.append(Example(check.name, rate, shown, *tracks))

    def _blame_answer(self, check: Check, where: str, cause: str) -> None:
        if check.passed or not self.findings.passed:
            return
        if "port" in check.task:
            evidence = f"The port says {check.task['port']!r}, the source {check.task['source']!r}."
        else:
            evidence = f"The scores or tracks are off by {check.measure.error:.1e}."
        self.findings.first_fault = Fault(where, cause, evidence, check.name)
