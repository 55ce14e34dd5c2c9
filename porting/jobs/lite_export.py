"""Export a Keras port as a .tflite file for LiteRT. Needs no torch."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

import tf_models
from porting.jobs.export import ExportMismatch, opened_model
from porting.jobs.lite_choosing import LiteChooser
from porting.jobs.optimising import TARGETS
from porting.jobs.wanted import NOTHING_REDUCED
from porting.parity.gate import Gate, shortfall
from porting.parity.lite import FULL_LENGTH, longest_clip, longest_trial
from porting.parity.probes import FILL, Probe, default_probes
from porting.parity.results import Check, Measure, counted
from porting.parity.trials import shared_out
from porting.progress import tell
from porting.runners.batches import padded, trimmed
from porting.runners.lite_file import LiteFile, read_facts
from porting.store.lite_files import staged_file
from porting.store.version_check import TOLERANCES
from tf_models import SpeechModel
from tf_models.export.litert import LiteWriter, limited
from tf_models.metrics import relative_error
from tf_models.optimise.calibration import one_pass
from tf_models.optimise.lite.rounding import Operands
from weights import PortError

MIN_SECONDS = 0.5  # a long recording's windows must each hold some frames


def export_lite(
    port: str | Path | SpeechModel,
    out: Path,
    precision: str = "float32",
    *,
    audio: Sequence[str | Path] = (),
    seconds: float | None = None,
) -> Path:
    """The file gets its name only after LiteRT's interpreter has reproduced the Keras model."""
    if precision not in ("float32", "int8"):
        raise PortError(f"A .tflite file's precision must be float32 or int8, not {precision}.")
    model, _ = opened_model(port)
    model_id = tf_models.to_weight_map(model).model_id()
    model = limited(model, _samples(model, seconds))
    for_check, for_calibration = shared_out(model, audio)

    def reference(clip: np.ndarray) -> np.ndarray:
        return one_pass(model, clip).numpy()

    gate = cache(lambda: Gate(model, for_check, reference, [longest_trial(model)]))

    def faults(file: LiteFile) -> list[Check]:
        tell("Checking it in LiteRT's interpreter")
        if file.facts.precision == "float32":
            checks = _float32_checks(file, model, audio, reference)
        else:
            checks = gate().checks(gate().run(file), "export")
        return [check for check in checks if not check.passed]

    with staged_file(out, model_id, model.single_pass, precision) as staged:
        tell("Converting to LiteRT")
        writer = LiteWriter(model, model_id)
        for plan in _plans(writer, for_calibration, staged) if precision == "int8" else [{}]:
            writer.write(staged, plan)
            if not (failed := faults(LiteFile(staged))):
                break
            if plan:
                tell(f"With {len(plan)} products in int8, {shortfall(failed[0])}.")
        else:
            raise ExportMismatch(
                f"The export differs from the Keras model ({shortfall(failed[0])}), so no file "
                "was written. Check the weights with `port-weights parity`."
            )
        if precision == "int8":
            products = read_facts(staged).precisions
            tell(f"Products: {counted(products)}." if products else NOTHING_REDUCED)
    return out


def _samples(model: SpeechModel, seconds: float | None) -> int:
    if seconds is None:
        return model.single_pass
    rate = model.description.sample_rate
    least, most = max(MIN_SECONDS * rate, 3 * model.min_samples), model.single_pass
    if not (math.isfinite(seconds) and least <= round(seconds * rate) <= most):
        raise PortError(
            f"--seconds must be {math.ceil(100 * least / rate) / 100:g} to "
            f"{100 * most // rate / 100:g} for this model, not {seconds:g}. `run` takes longer "
            "recordings in windows."
        )
    return round(seconds * rate)


def _plans(
    writer: LiteWriter, recordings: Sequence[np.ndarray], scratch: Path
) -> Iterator[dict[str, Operands]]:
    """Ever fewer int8 products, and last none."""
    tell("Calibrating")
    chooser, tried = LiteChooser(writer, recordings, scratch), set()
    for target in TARGETS:
        tell(f"Choosing each product's precision for {target:.0%} of the allowed error")
        if len(plan := chooser.choose(target)) not in tried:
            tried.add(len(plan))
            yield plan


def _float32_checks(
    file: LiteFile,
    model: SpeechModel,
    audio: Sequence[str | Path],
    reference: Callable[[np.ndarray], np.ndarray],
) -> list[Check]:
    """Every probe, padded to the full length, against Keras on that clip alone."""
    probes = [*default_probes(model, audio), Probe(FULL_LENGTH, longest_clip(model))]
    rows, checks = trimmed(file.run(**padded([probe.audio for probe in probes], FILL))), []
    for probe, row in zip(probes, rows, strict=True):
        error = relative_error(row[model.description.output], reference(probe.audio))
        checks.append(Check(f"{probe.name}: relative error", Measure(error, TOLERANCES["float32"])))
    return checks
