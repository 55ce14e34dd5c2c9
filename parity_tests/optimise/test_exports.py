"""bfloat16 and int8, from the command to the C++ runtime."""

import json
import os

import numpy as np
import pytest
import soundfile

import porting
import tf_models
from parity_tests.helpers import clip, python, reference
from porting import progress, sources
from porting.jobs import optimising, wanted
from porting.parity import criteria
from porting.runners.batches import padded, trimmed
from porting.store.versions import precision_of
from tf_models.export.saved_model import write_version
from tf_models.metrics import relative_error
from tf_models.optimise import Plan, optimise
from tf_models.optimise.choosing import Chooser

pytestmark = pytest.mark.long
RUN = """
import sys, numpy as np, porting
audio = np.load(sys.argv[2])
try:
    np.save(sys.argv[3], porting.Served(sys.argv[1]).run(audio=audio, lengths=[audio.size])["sources"])
except porting.PortError as error:
    print(error)
"""


@pytest.fixture(scope="module", params=["int8", "bfloat16"])
def reduced(request, source, tmp_path_factory):
    out = tmp_path_factory.mktemp(request.param)
    report = porting.convert(source("demo"), out, precision=request.param)
    assert report.passed and report.precision == request.param, str(report)
    return out, report


def test_export_keeps_the_answer_on_other_audio(reduced, source):
    out, report = reduced
    served, original = porting.Served(out / "serving/1"), sources.read(source("demo"))
    clips = [
        level * clip(size, 8000, 11000) for level, size in ((1, 9000), (30, 8000), (1e-3, 7500))
    ]
    rows = trimmed(served.run(**padded(clips, 0.9)))
    for audio, row in zip(clips, rows, strict=True):
        assert 1e-4 < relative_error(row["sources"], reference(original, audio)) < 1e-2
        if report.precision == "int8":
            np.testing.assert_array_equal(
                row["sources"], served.run(**padded([audio]))["sources"][0]
            )


def test_report_names_each_products_precision(reduced):
    out, report = reduced
    content = json.loads((out / "parity.json").read_text())
    assert content["precisions"] == report.precisions and len(report.precisions) == 46
    assert set(content["precisions"].values()) >= {report.precision, "float32"}
    # With more than about ten in int8, this model exceeds the limit on one voice.
    fewest = {"int8": 5, "bfloat16": 11}[report.precision]
    assert sum(precision != "float32" for precision in content["precisions"].values()) >= fewest
    assert "encoder/conv1d" in content["kept_float32"]
    assert "encoder/conv1d" in (out / "parity.html").read_text().partition("kept in float32")[2]
    assert "speech: change in SI-SNRi, dB" in [check["name"] for check in content["outputs"]]


def test_parity_judges_it_again(reduced, source):
    again = porting.check(source("demo"), reduced[0])
    assert again.passed and again.precision == reduced[1].precision


def in_every_runtime(version, tmp_path):
    """The results for in.npy."""
    environments = [{"TF_ENABLE_ONEDNN_OPTS": flag} for flag in "01"]
    if older := os.environ.get("PORT_WEIGHTS_OLD_TF"):
        environments.append({"TF_LIB_DIR": older})
    for i, environment in enumerate(environments):
        files = [version, tmp_path / "in.npy", tmp_path / f"{i}.npy"]
        assert not python(RUN, *files, env=os.environ | environment)
        yield np.load(files[2])


def test_it_runs_in_every_runtime(reduced, served, tmp_path):
    np.save(tmp_path / "in.npy", audio := clip(9000, 8000)[None])
    exact = served("demo").run(**padded(audio))["sources"]
    for found in in_every_runtime(reduced[0] / "serving/1", tmp_path):
        assert relative_error(found, exact) < 1e-2


def test_an_export_for_vnni_is_refused_without_it(port, tmp_path):
    model, audio = tf_models.load(port("sepformer")), clip(900, 8000)
    plan = Chooser(lambda: model, ["int8"], [audio], 1, lambda *_: 0).choose(1)
    write_version(optimise(model, Plan(plan.precisions, plan.grids, vnni=True)), tmp_path / "1", "")
    np.save(tmp_path / "in.npy", audio[None])
    files = [tmp_path / name for name in ("1", "in.npy", "out.npy")]
    said = python(RUN, *files, env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"})
    assert "made for a CPU with VNNI" in said


@pytest.fixture
def told(monkeypatch):
    monkeypatch.setattr(progress, "listeners", [(messages := []).append])
    return messages


def test_only_an_export_that_asks_for_it_has_onednns_own_ops(
    source, port, told, monkeypatch, tmp_path
):
    monkeypatch.setattr(wanted, "onednn_is_on", lambda: False)
    report = porting.convert(source("sepformer"), tmp_path, onednn=True)
    assert report.passed and report.precision == "float32" and wanted.ONEDNN_IS_OFF not in told
    stock = porting.export(port("sepformer"), tmp_path / "stock")
    assert wanted.ONEDNN_IS_OFF in told and b"_Mkl" not in (stock / "saved_model.pb").read_bytes()
    assert b"_MklBatchMatMul" in (tmp_path / "serving/1/saved_model.pb").read_bytes()

    np.save(tmp_path / "in.npy", audio := clip(900, 8000)[None])
    exact = porting.Served(stock).run(**padded(audio))["sources"]
    for found in in_every_runtime(tmp_path / "serving/1", tmp_path):
        assert relative_error(found, exact) < 1e-5


def test_onednn_is_refused_where_it_cannot_work(port, refused, monkeypatch, tmp_path):
    assert ".tflite file" in refused("export", port("ctc"), "-o", tmp_path / "a.tflite", "--onednn")
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    assert "Linux on x86-64" in refused("export", port("ctc"), "-o", tmp_path, "--onednn")


@pytest.mark.parametrize("kind", ["ctc", "mms-classifier"])
def test_all_three_precisions_in_one_export(kind, port, told, monkeypatch, tmp_path):
    monkeypatch.setattr(wanted, "has_fast_bfloat16", lambda: True)
    soundfile.write(mine := tmp_path / "mine.wav", clip(40000), 16000)
    version = porting.export(port(kind), tmp_path / "versions", "int8", audio=[mine])
    assert precision_of(version) != "float32" and f" in {precision_of(version)}" in told[-1]


def test_an_export_that_fails_the_gate_is_chosen_again(port, told, monkeypatch, tmp_path):
    monkeypatch.setattr(optimising, "TARGETS", (np.inf, 0.0))
    monkeypatch.setattr(criteria, "ERROR_LIMIT", 1e-4)
    version = porting.export(port("large-bare"), tmp_path, "int8")
    assert version.name == "1" and precision_of(version) == "float32"
    assert wanted.NOTHING_REDUCED in told[-1]


def test_recordings_for_a_float32_export_are_refused(port, refused, tmp_path):
    assert "bfloat16 or int8" in refused("export", port("ctc"), "-o", tmp_path, "--audio", "a.wav")
