"""Export a Keras port as a serving version. Needs no torch."""

from pathlib import Path

import tf_models
import weights
from porting.jobs.optimising import calibration_targets, stage_version
from porting.progress import tell
from porting.store.installing import install
from porting.store.port import Port
from porting.store.staging import locked, staging
from porting.store.version_check import TOLERANCES, export_error
from porting.store.versions import give_number
from tf_models import SpeechModel
from tf_models.optimise.bfloat16 import matrix_products
from weights import PortError
from weights.folder import KERAS_FILE, MAP_FILES, weight_files


class ExportMismatch(PortError):
    """The written version does not compute what the Keras model does."""


def export(port: str | Path | SpeechModel, out: str | Path, precision: str = "float32") -> Path:
    """Add a version under `out`. If that is a port's folder, the model becomes the folder's.

    The version gets its number only after the C++ runtime has reproduced the Keras model.
    """
    out, targets, file = Path(out), calibration_targets(precision), None
    if not isinstance(port, SpeechModel):
        opened = Port(port)
        opened.refuse_if_failed()
        file = opened.file
    model = port if isinstance(port, SpeechModel) else tf_models.load(str(file))
    model_id, errors = tf_models.to_weight_map(model).model_id(), list[float]()
    if out.name == "serving" and weight_files(out.parent):
        out = out.parent

    def passes(version: Path) -> bool:
        tell("Checking it in the C++ runtime")
        errors.append(export_error(version, model))
        return errors[-1] <= TOLERANCES[precision]

    def provide(target: Path) -> None:
        if target.name == KERAS_FILE:
            model.save(target)
        elif file and file.suffix != ".keras":  # a map also says where its tensors came from
            weights.save(weights.load(file), target)
        else:
            weights.save(tf_models.to_weight_map(model), target)

    with staging(out) as stage:
        reduced = stage_version(lambda: model, model_id, stage / "version", targets, passes)
        if errors[-1] > TOLERANCES[precision]:
            raise ExportMismatch(
                f"The export is {errors[-1]:.1e} from the Keras model, past "
                f"{TOLERANCES[precision]:.0e}, so no version was written. Check the weights with "
                "`port-weights parity`."
            )
        if precision != "float32":
            kept = [name for name in matrix_products(model) if name not in reduced]
            tell(f"Kept in float32: {', '.join(kept)}")
        with locked(out):
            if names := [path.name for path in weight_files(out)]:
                map_name = next((name for name in MAP_FILES if name in names), MAP_FILES[0])
                install(out, stage, map_name, model_id, provide)
            is_port = names or (out / "serving").is_dir()
            return give_number(stage / "version", out / "serving" if is_port else out)
