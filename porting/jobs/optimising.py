"""From a Keras model to a staged serving version that passes its check. Needs no torch."""

import gc
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from porting import memory
from porting.jobs.wanted import Wanted
from porting.parity.criteria import criterion
from porting.parity.gate import joint_risk
from porting.parity.trials import trials
from porting.progress import tell
from tf_models import SpeechModel
from tf_models.export.saved_model import write_version
from tf_models.optimise import Plan, optimise
from tf_models.optimise.choosing import Chooser

# The share of the gate's limit that calibration aims for, until an export passes. The rest is room
# for other audio: one clip's error can be twice another's.
TARGETS = (0.55, 0.4, 0.2, 0.0)


def chooser_for(
    model: Callable[[], SpeechModel], precisions: Sequence[str], recordings: Sequence[np.ndarray]
) -> Chooser:
    members, judge = trials(model(), "calibration", recordings), criterion(model().task)
    separates = judge.task.name == "separate"
    # On a few mixtures, a served separator's error is several times the usual one.
    weight, hardest = (2, 2) if separates else (1, 4)

    def risk(found: Sequence[np.ndarray], expected: Sequence[np.ndarray]) -> float:
        memory.trim()  # of the plan that was just run
        return weight * joint_risk(judge, members, found, expected)

    return Chooser(model, precisions, [trial.audio for trial in members], hardest, risk)


def stage_version(
    model: Callable[[], SpeechModel],
    model_id: str,
    folder: Path,
    wanted: Wanted,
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

    plan = Plan({}, onednn=wanted.onednn)
    if not wanted.lower:
        attempt(plan)
        return plan
    tell("Calibrating")
    chooser = chooser_for(model, wanted.lower, recordings)
    for target in TARGETS:
        tell(f"Choosing each product's precision for {target:.0%} of the allowed error")
        earlier, plan = plan, replace(chooser.choose(target), onednn=wanted.onednn)
        if plan.precisions != earlier.precisions and attempt(plan):
            break
    return plan
