"""From a Keras model to a staged serving version that passes its check. Needs no torch."""

import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from porting.progress import tell
from porting.voices import voices
from tf_models import SpeechModel
from tf_models.export.saved_model import write_version
from tf_models.optimise import optimise
from tf_models.optimise.bfloat16 import BFLOAT16_TOLERANCE, choose_reduced
from weights import PortError


def slow_bfloat16() -> str | None:
    cpu = Path("/proc/cpuinfo")
    if cpu.exists() and re.search(r"\b(avx512|amx)_bf16\b", cpu.read_text()):
        return None
    return (
        "This CPU has no fast bfloat16 (AVX512-BF16 or AMX), so the export will be slower here "
        "than a float32 one."
    )


def calibration_targets(precision: str) -> Sequence[float | None]:
    """The errors to aim for, one after the other, until an export passes its check."""
    if precision == "float32":
        return [None]
    if precision != "bfloat16":
        raise PortError(f"The precision must be float32 or bfloat16, not {precision}.")
    if warning := slow_bfloat16():
        tell(warning)
    return [share * BFLOAT16_TOLERANCE for share in (0.5, 0.4, 0.3, 0.1)]


def stage_version(
    model: Callable[[], SpeechModel],
    model_id: str,
    folder: Path,
    targets: Sequence[float | None],
    passes: Callable[[Path], bool],
) -> list[str]:
    """Write an unnumbered version for each target until one passes. Gives its bfloat16 products.

    The model is asked for each time, so that `passes` may free it.
    """
    reduced: list[str] = []
    for target in targets:
        if target:
            tell(f"Choosing bfloat16 layers for an error of {target:.1e}")
            reduced = _choose(model(), target)
        tell("Exporting the SavedModel")
        shutil.rmtree(folder, ignore_errors=True)
        write_version(optimise(model(), reduced), folder, model_id)
        if passes(folder):
            break
    return reduced


def _choose(model: SpeechModel, target: float) -> list[str]:
    """On audio that no probe uses: the second voice, alone or across the first one reversed."""
    rate = model.description.sample_rate
    first, second = voices(rate)
    clip: np.ndarray = model.task.typical_input(second, first[::-1])
    return choose_reduced(model, clip[: min(3 * rate, model.single_pass)], target)
