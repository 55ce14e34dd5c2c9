"""Export a Keras port as a serving version. Needs no torch."""

import logging
from pathlib import Path

import numpy as np
import tensorflow as tf

import tf_models
from porting import outputs
from porting.audio import padded, speech, voices
from porting.runtime import Served
from tf_models import SpeechModel
from tf_models.deployment import write_version
from tf_models.precision import BFLOAT16_TOLERANCE, choose_reduced, reducible_layers
from weights import PortError
from weights.ledger import PORT_FILES
from weights.metrics import relative_error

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


def _calibration(model: SpeechModel) -> list[np.ndarray]:
    """Audio that no probe uses: the second voice, alone or across the first."""
    first, second = voices(model.description.sample_rate)
    if model.description.task == "separate":
        return [(first[::-1] + second)[-2 * model.description.sample_rate :][: model.single_pass]]
    return [second]


def stage_version(model: SpeechModel, folder: Path, precision: str) -> list[str]:
    """Write an unnumbered version, and return the matrix products that stayed in float32."""
    if precision not in TOLERANCES:
        raise PortError(f"The precision must be float32 or bfloat16, not {precision}.")
    reduced: list[str] = []
    if precision == "bfloat16":
        log.info("Measuring which layers tolerate bfloat16")
        if warning := slow_bfloat16():
            log.warning(warning)
        reduced = choose_reduced(model, _calibration(model))
    log.info("Exporting the SavedModel")
    write_version(model, folder, reduced)
    return (
        [n for n in reducible_layers(model) if n not in reduced] if precision == "bfloat16" else []
    )


def export(port: str | Path | SpeechModel, out: str | Path, precision: str = "float32") -> Path:
    """Add a version under `out`, or under `out/serving` if `out` is a port's folder.

    It gets its number only after the C++ runtime has loaded it and reproduced the Keras model.
    """
    model = port if isinstance(port, SpeechModel) else tf_models.load(port)
    out = Path(out)
    is_port = any((out / name).exists() for name in ("serving", *PORT_FILES))
    with outputs.staging(out) as stage:
        stage_version(model, stage / "version", precision)
        log.info("Checking it in the C++ runtime")
        feeds = padded(
            [speech(model.description)[: min(model.description.sample_rate, model.single_pass)]]
        )
        expected = model.forward(*map(tf.constant, feeds.values())).numpy()
        found = Served(stage / "version").run(**feeds)[model.description.output]
        if not (error := relative_error(found, expected)) <= TOLERANCES[precision]:
            raise ExportMismatch(
                f"The export is {error:.1e} from the Keras model (the limit is "
                f"{TOLERANCES[precision]:.0e}), so no version was written. Check the weights with "
                "`port-weights parity`, or export in float32."
            )
        with outputs.locked(out):
            return outputs.publish_version(stage / "version", out / "serving" if is_port else out)
