"""From a Keras model to a staged serving version that passes its check. Needs no torch."""

import gc
import platform
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from porting import memory
from porting.parity.criteria import criterion
from porting.parity.gate import joint_risk
from porting.parity.trials import trials
from porting.progress import tell
from tf_models import SpeechModel
from tf_models.export.saved_model import write_version
from tf_models.optimise import Plan, optimise
from tf_models.optimise.choosing import Chooser
from weights import PortError

# The share of the gate's limit that calibration aims for, until an export passes. The rest is room
# for other audio: one clip's error can be twice another's.
TARGETS = (0.55, 0.4, 0.2, 0.0)
SLOW_BFLOAT16 = (
    "This CPU has no fast bfloat16 (AVX512-BF16 or AMX), so the export will be slower here than a "
    "float32 one. --precision int8 does not need it."
)
NOTHING_REDUCED = "No product keeps the answer in a lower precision, so the export is all float32."
FOR_VNNI = "This export needs a CPU with VNNI, as this one has. Any other refuses its requests."
WITHOUT_VNNI = "This CPU has no VNNI. For one that has, an export made there will be faster."


def has_fast_bfloat16() -> bool:
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and bool(re.search(r"\b(avx512|amx)_bf16\b", cpu.read_text()))


def lower_precisions(precision: str) -> list[str]:
    """Those that an export may use beside float32."""
    if precision == "float32":
        return []
    if precision == "bfloat16":
        if not has_fast_bfloat16():
            tell(SLOW_BFLOAT16)
        return ["bfloat16"]
    if precision != "int8":
        raise PortError(f"The precision must be float32, bfloat16 or int8, not {precision}.")
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise PortError("TensorFlow's fast int8 kernels are for Linux on x86-64. Use float32 here.")
    return ["bfloat16", "int8"] if has_fast_bfloat16() else ["int8"]


def notes_on(plan: Plan) -> list[str]:
    if plan.lowest == "int8":
        return [FOR_VNNI if plan.vnni else WITHOUT_VNNI]
    if plan.lowest == "bfloat16":
        return [] if has_fast_bfloat16() else [SLOW_BFLOAT16]
    return [NOTHING_REDUCED] if plan.precisions else []


def chooser_for(
    model: Callable[[], SpeechModel], precisions: Sequence[str], recordings: Sequence[np.ndarray]
) -> Chooser:
    members, judge = trials(model(), "calibration", recordings), criterion(model().task)
    separates = judge.task.name == "separate"
    # On a few mixtures, a served separator's error is several times the usual one.
    weight, hardest = (2, 2) if separates else (1, 4)

    def risk(found: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> float:
        return weight * joint_risk(judge, members, found, expected)

    return Chooser(model, precisions, [trial.audio for trial in members], hardest, risk)


def stage_version(
    model: Callable[[], SpeechModel],
    model_id: str,
    folder: Path,
    precisions: Sequence[str],
    recordings: Sequence[np.ndarray],
    passes: Callable[[Path], bool],
) -> Plan:
    """Write an unnumbered version, with ever fewer products reduced until it passes.

    The model is asked for each time, so that `passes` may free it.
    """

    def attempt(plan: Plan) -> bool:
        gc.collect()
        memory.trim()
        tell("Exporting the SavedModel")
        shutil.rmtree(folder, ignore_errors=True)
        write_version(optimise(model(), plan), folder, model_id)
        return passes(folder)

    plan = Plan({})
    if not precisions:
        attempt(plan)
        return plan
    tell("Calibrating")
    chooser = chooser_for(model, precisions, recordings)
    for target in TARGETS:
        tell(f"Choosing each product's precision for {target:.0%} of the allowed error")
        earlier, plan = plan, chooser.choose(target)
        if plan.precisions != earlier.precisions and attempt(plan):
            break
    return plan
