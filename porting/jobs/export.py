"""Export a Keras port as a serving version. Needs no torch."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

import tf_models
from porting.runners.batches import padded
from porting.runners.served import Served
from porting.store import staging as outputs
from porting.store.versions import refuse_if_failed
from porting.voices import speech, voices
from tf_models import SpeechModel
from tf_models.export.saved_model import write_version
from tf_models.metrics import relative_error
from tf_models.optimise.bfloat16 import BFLOAT16_TOLERANCE, choose_reduced, matrix_products
from weights import PortError
from weights.ledger import PORT_FILES

log = logging.getLogger("porting")
# Against the Keras model, with no float64 run to derive a tolerance from.
TOLERANCES = {"float32": 5e-4, "bfloat16": BFLOAT16_TOLERANCE}


class ExportMismatch(PortError):
    """The written version does not compute what the Keras model does."""


def slow_bfloat16() -> str | None:
    from numpy._core._multiarray_umath import __cpu_features__

    if __cpu_features__.get("AVX512BF16") or __cpu_features__.get("AVX512_SPR"):
        return None
    return (
        "This CPU has no fast bfloat16 (AVX512-BF16 or AMX), so the export will be slower here "
        "than a float32 one."
    )


def _calibration(model: SpeechModel) -> np.ndarray:
    """Audio that no probe uses: the second voice, alone or across the first one reversed."""
    first, second = voices(model.description.sample_rate)
    if model.description.task == "separate":
        second = first[::-1] + second
    return second[: min(3 * model.description.sample_rate, model.single_pass)]


def attempts(precision: str) -> Sequence[float | None]:
    """The calibration errors to aim for, one after the other, until an export passes its check."""
    if precision not in TOLERANCES:
        raise PortError(f"The precision must be float32 or bfloat16, not {precision}.")
    if precision == "float32":
        return [None]
    if warning := slow_bfloat16():
        log.warning(warning)
    return [share * BFLOAT16_TOLERANCE for share in (0.5, 0.4, 0.3, 0.1)]


def stage_version(model: SpeechModel, folder: Path, target: float | None) -> list[str]:
    """Write an unnumbered version. With a `target`, return the products that stay in float32."""
    reduced: list[str] = []
    if target:
        log.info("Choosing bfloat16 layers for an error of %.1e", target)
        reduced = choose_reduced(model, _calibration(model), target)
    log.info("Exporting the SavedModel")
    shutil.rmtree(folder, ignore_errors=True)
    write_version(model, folder, reduced)
    return [name for name in matrix_products(model) if name not in reduced] if target else []


def export(port: str | Path | SpeechModel, out: str | Path, precision: str = "float32") -> Path:
    """Add a version under `out`, or under `out/serving` if `out` is a port's folder.

    It gets its number only after the C++ runtime has loaded it and reproduced the Keras model.
    """
    if not isinstance(port, SpeechModel):
        refuse_if_failed(Path(port))
    model = port if isinstance(port, SpeechModel) else tf_models.load(port)
    out = Path(out)
    is_port = any((out / name).exists() for name in ("serving", *PORT_FILES))
    feeds = padded(
        [speech(model.description)[: 2 * model.description.sample_rate][: model.single_pass]]
    )
    expected = model.forward(*map(tf.constant, feeds.values())).numpy()
    with outputs.staging(out) as stage:
        for target in attempts(precision):
            kept = stage_version(model, stage / "version", target)
            log.info("Checking it in the C++ runtime")
            found = Served(stage / "version").run(**feeds)[model.description.output]
            if (error := relative_error(found, expected)) <= TOLERANCES[precision]:
                if kept:
                    log.info("Kept in float32: %s", ", ".join(kept))
                with outputs.locked(out):
                    return outputs.publish_version(
                        stage / "version", out / "serving" if is_port else out
                    )
    raise ExportMismatch(
        f"The export is {error:.1e} from the Keras model, past {TOLERANCES[precision]:.0e}, "
        "so no version was written. Check the weights with `port-weights parity`."
    )
