"""Export a port that has its own code. Needs no torch."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

import tf_models
import weights
from porting.jobs.export import ExportMismatch
from porting.progress import tell
from porting.runners import Runner
from porting.runners.served import Served
from porting.store.installing import install
from porting.store.own_code import CODE_FILE, names_code, split
from porting.store.own_port import OwnPort
from porting.store.staging import locked, staging
from porting.store.versions import give_number
from tf_models.distance import FLOAT32_TOLERANCE, distance
from tf_models.export.any_model import call_with, named_outputs, signature_of, write_version
from weights import PortError
from weights.errors import explained
from weights.folder import KERAS_FILE, MAP_FILES, weight_files

LENGTHS = (67, 224, 4001, 16000)  # tried in turn for an axis of any size
Feeds = dict[str, np.ndarray]


def _in_keras(model: keras.Model, feeds: Feeds) -> dict[str, np.ndarray]:
    results = named_outputs(call_with(model, [tf.constant(x) for x in feeds.values()]))
    return {name: np.asarray(y) for name, y in results.items()}


def takes(model: keras.Model, feeds: Feeds) -> bool:
    try:
        return all(y.size and not np.isnan(y).any() for y in _in_keras(model, feeds).values())
    except ValueError, tf.errors.OpError:
        return False


def made_up(model: keras.Model) -> Feeds:
    """Noise, or ones for ids and masks, at the first length that the model takes."""
    random, signature = np.random.default_rng(0), signature_of(model)
    varying = max(list(spec.shape[1:]).count(None) for spec in signature.values())
    for length in LENGTHS if varying < 2 else LENGTHS[:2]:
        feeds = {}
        for name, spec in signature.items():
            shape = [size or (length if axis else 2) for axis, size in enumerate(spec.shape)]
            values = random.normal(size=shape) if spec.dtype.is_floating else np.ones(shape)
            if name == "lengths":  # of a port within it
                values = np.full(shape, length)
            feeds[name] = values.astype(spec.dtype.as_numpy_dtype)
        if takes(model, feeds):
            return feeds
    raise PortError(
        "The model takes none of the inputs that were tried for checking its export. Put an "
        f"example.npz with {', '.join(signature)} beside its Python file."
    )


def check_against_keras(runner: Runner, model: keras.Model, feeds: Feeds) -> None:
    found, expected, again = runner.run(**feeds), *(_in_keras(model, feeds) for _ in "12")
    for name, y in expected.items():
        limit = max(FLOAT32_TOLERANCE, 4 * distance(again[name], y))  # a model may add noise
        if (error := distance(found[name], y)) > limit:
            raise ExportMismatch(
                f"The export's {name} is {error:.1e} from the Keras model's, past {limit:.0e}, so "
                "nothing was written."
            )


def opened_own(port: Any, weight_file: str | Path | None) -> tuple[keras.Model, Feeds | None]:
    """The model and, if it has one, its example."""
    if names_code(port):
        opened = OwnPort(port, weight_file)
        opened.need_weights()
        return opened.model, opened.example()
    if not isinstance(port, keras.Model):
        raise PortError(f"export takes a path or a Keras model, not {type(port).__name__}.")
    return port, None


def export_own(port: Any, out: Path, weight_file: str | Path | None) -> Path:
    """If `out` is the port's folder, the model becomes the folder's."""
    if out.name == "serving" and weight_files(out.parent):
        out = out.parent
    model, example = opened_own(port, weight_file)
    if names_code(port):
        if weight_files(out) and out.resolve() != split(port)[0].parent.resolve():
            raise PortError(f"{out} holds another port's weights. Choose another place with -o.")
    elif weight_files(out) and not (out / CODE_FILE).is_file():
        raise PortError(f"{out} holds another port's weights. Choose another place.")
    weight_map = tf_models.to_weight_map(model)
    model_id = weight_map.model_id()

    def provide(target: Path) -> None:
        model.save(target) if target.name == KERAS_FILE else weights.save(weight_map, target)

    with staging(out) as stage:
        tell("Exporting")
        with explained("The model cannot be exported", "Run with --verbose to see where."):
            feeds = example or made_up(model)
            write_version(model, stage / "version", model_id, feeds)
            tell("Checking it in the C++ runtime")
            check_against_keras(Served(stage / "version"), model, feeds)
        with locked(out):
            if names := [path.name for path in weight_files(out)]:
                map_name = next((name for name in MAP_FILES if name in names), MAP_FILES[0])
                install(out, stage, map_name, model_id, provide, own_code=True)
            is_port = names or (out / "serving").is_dir()
            return give_number(stage / "version", out / "serving" if is_port else out)
