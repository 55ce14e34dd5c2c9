"""Export a Keras port as a serving version. Needs no torch."""

from collections.abc import Sequence
from pathlib import Path

import tf_models
import weights
from porting.jobs.optimising import stage_version
from porting.jobs.wanted import Wanted, notes_on
from porting.parity.gate import Gate, shortfall
from porting.parity.results import Check, Measure, counted
from porting.parity.trials import shared_out
from porting.progress import tell
from porting.runners.served import Served
from porting.store.installing import install
from porting.store.port import Port
from porting.store.staging import locked, staging
from porting.store.version_check import TOLERANCES, export_error
from porting.store.versions import give_number, precision_of
from tf_models import SpeechModel
from tf_models.optimise.calibration import one_pass
from weights import PortError
from weights.folder import KERAS_FILE, MAP_FILES, weight_files


class ExportMismatch(PortError):
    """What was written does not compute what the Keras model does."""


def opened_model(port: str | Path | SpeechModel) -> tuple[SpeechModel, Path | None]:
    """The model, and the file that it was read from."""
    if isinstance(port, SpeechModel):
        return port, None
    opened = Port(port)
    opened.refuse_if_failed()
    return tf_models.load(opened.file), opened.file


def export(
    port: str | Path | SpeechModel,
    out: str | Path,
    precision: str = "float32",
    *,
    audio: Sequence[str | Path] = (),
    onednn: bool = False,
) -> Path:
    """Add a version under `out`. If that is a port's folder, the model becomes the folder's.

    The version gets its number only after the C++ runtime has reproduced the Keras model.
    Below float32, the recordings in `audio` add to calibration and to that check.
    With `onednn`, it calls oneDNN's kernels even in a server that has them switched off.
    """
    out, wanted = Path(out), Wanted.of(precision, onednn)
    if audio and not wanted.lower:
        raise PortError("--audio is for a bfloat16 or int8 export. `parity --audio` checks any.")
    model, file = opened_model(port)
    model_id, failed = tf_models.to_weight_map(model).model_id(), list[Check]()
    for_check, for_calibration = shared_out(model, audio)
    gate = wanted.lower and Gate(model, for_check, lambda clip: one_pass(model, clip).numpy())
    if out.name == "serving" and weight_files(out.parent):
        out = out.parent

    def passes(version: Path) -> bool:
        tell("Checking it in the C++ runtime")
        if gate and precision_of(version) != "float32":
            checks = gate.checks(gate.run(Served(version)), "export")
        else:
            measure = Measure(export_error(version, model), TOLERANCES["float32"])
            checks = [Check("the relative error", measure)]
        failed[:] = [check for check in checks if not check.passed]
        return not failed

    def provide(target: Path) -> None:
        if target.name == KERAS_FILE:
            model.save(target)
        elif file and file.suffix != ".keras":  # a map also says where its tensors came from
            weights.save(weights.load(file), target)
        else:
            weights.save(tf_models.to_weight_map(model), target)

    with staging(out) as stage:
        plan = stage_version(
            lambda: model, model_id, stage / "version", wanted, for_calibration, passes
        )
        if failed:
            raise ExportMismatch(
                f"The export differs from the Keras model ({shortfall(failed[0])}), so no version "
                "was written. Check the weights with `port-weights parity`."
            )
        if wanted.lower:
            tell(" ".join([f"Products: {counted(plan.precisions)}.", *notes_on(plan)]))
        with locked(out):
            if names := [path.name for path in weight_files(out)]:
                map_name = next((name for name in MAP_FILES if name in names), MAP_FILES[0])
                install(out, stage, map_name, model_id, provide)
            is_port = names or (out / "serving").is_dir()
            return give_number(stage / "version", out / "serving" if is_port else out)
