"""Files that earlier releases wrote open whole."""

import json
import shutil
import zipfile

import h5py
import keras
import numpy as np
import pytest
import soundfile

import porting
import tf_models
import weights
from parity_tests.helpers import ROOT, python
from tf_models.layers.tree import named_weights
from tf_models.metrics import relative_error

RELEASED = ROOT / "parity_tests/released"
FORMAT_1 = RELEASED / "format-1"
FACTS = json.loads((FORMAT_1 / "facts.json").read_text())
AUDIO = np.sin(np.arange(2000, dtype=np.float32) ** 1.5 / 100)[None]


def trainable(model):
    names = {id(variable): name for name, variable in named_weights(model).items()}
    return [names[id(variable)] for variable in model.trainable_variables]


@pytest.mark.parametrize(
    "file", sorted(RELEASED.glob("*/*.[kny]*")), ids=lambda f: f"{f.parent.name}/{f.name}"
)
def test_files_of_every_release_open_whole(file):
    expected = np.float32(json.loads((file.parent / "outputs.json").read_text())[file.stem])
    model = keras.saving.load_model(file) if file.suffix == ".keras" else tf_models.load(file)
    model = model.model if isinstance(model, tf_models.Pretraining) else model
    assert relative_error(model(AUDIO).numpy().ravel()[: len(expected)], expected) < 1e-4
    if file.with_suffix(".npz").exists():  # also the weights that no output depends on
        stored = np.load(file.with_suffix(".npz"))
        assert all(np.array_equal(v, stored[name]) for name, v in named_weights(model).items())
    # An optimizer's state is saved by position, so this order is part of every format.
    assert trainable(model) == FACTS["trainable_order"].get(file.stem, trainable(model))


def test_training_state_of_format_1_resumes(tmp_path):
    keras.saving.load_model(FORMAT_1 / "tuned.keras").save(tmp_path / "again.keras")
    for file in (FORMAT_1 / "tuned.keras", tmp_path / "again.keras"):
        model = keras.saving.load_model(file)
        momenta = [v for v in model.optimizer.variables if v.name.endswith("momentum")]
        sums = dict(zip(trainable(model), (np.abs(v).sum() for v in momenta), strict=True))
        assert sums == pytest.approx(FACTS["tuned_momentum"])
        assert model.optimizer.iterations == 2 and not model.extractor.trainable
    model.fit(AUDIO, np.int32([[5, 6]]), verbose=0)


def test_weights_file_of_format_1_loads(tmp_path):
    (tmp_path / "old.weights.h5").write_bytes(
        zipfile.ZipFile(FORMAT_1 / "native.keras").read("model.weights.h5")
    )
    stored = weights.load(FORMAT_1 / "native.npz")
    model = tf_models.build(stored.description)
    model.load_weights(tmp_path / "old.weights.h5")
    assert tf_models.to_weight_map(model).model_id() == stored.model_id()


def test_keras_file_has_the_weight_maps_names(port):
    with zipfile.ZipFile(port("speechbrain-ctc") / "model.keras") as archive:
        saved = h5py.File(archive.open("model.weights.h5"))["vars"]
        for name, array in weights.load(port("speechbrain-ctc") / "weights.npz").items():
            np.testing.assert_array_equal(saved[name], array)


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "a.wav", AUDIO[0], 16000, "FLOAT")
    return shutil.copytree(FORMAT_1 / "port", tmp_path / "port")


def test_folder_of_format_1_serves_every_command(folder, command, tmp_path):
    code = "import sys; from porting import cli; cli.main(sys.argv[1:]); assert 'tensorflow' not in sys.modules"
    assert python(code, "run", folder, tmp_path / "a.wav").strip() == FACTS["ctc_transcript"]
    assert porting.check(FORMAT_1 / "ctc-source", folder, folder).outputs[0].target == "export"
    assert json.loads((folder / "parity.json").read_text())["passed"]
    porting.restore(folder, FORMAT_1 / "ctc-source", tmp_path / "back")
    assert porting.export(folder, folder).name == "2" and not (folder / "earlier").exists()
    (folder / ".port-weights").unlink()
    assert command("run", folder, tmp_path / "a.wav")[1].strip() == FACTS["ctc_transcript"]


def test_format_1_version_of_other_weights_is_a_conflict(folder, command, refused, tmp_path):
    """Release 0.1.0's `export tuned.keras -o port` left the folder so."""
    shutil.copytree(folder / "serving/1", folder / "serving/2")
    assert command("run", folder, tmp_path / "a.wav")[1].strip() == FACTS["ctc_transcript"]
    tuned = porting.export(FORMAT_1 / "tuned.keras", tmp_path / "served")
    (tuned / "assets.extra/model_id.txt").unlink()
    tuned.rename(folder / "serving/3")
    for words in (["run", folder, tmp_path / "a.wav"], ["export", folder, "-o", folder]):
        assert "serving/3" in (message := refused(*words)) and "weights.npz" in message
