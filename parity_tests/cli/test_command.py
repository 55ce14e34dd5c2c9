"""The command as a process: what it prints, and what it imports."""

import json
import subprocess

import pytest
import soundfile

from parity_tests.helpers import clip, port_weights, python
from porting.jobs.wanted import ONEDNN_IS_OFF
from porting.voices import voices
from tf_models.metrics import si_snr

WITHOUT = """
import sys
from porting import cli
try:
    sys.exit(cli.main(sys.argv[2:]))
finally:
    assert not sys.modules.keys() & set(sys.argv[1].split(","))
"""


def test_demo_is_quiet_and_separates(tmp_path):
    done = subprocess.run(port_weights("demo", "-o", tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("PASS") and "Next:" in done.stdout.splitlines()[-1]
    stages = ("Reading", "Writing", "Comparing", "Exporting", "Separating", ONEDNN_IS_OFF)
    assert all(line.startswith(stages) for line in done.stderr.splitlines())
    tracks = [soundfile.read(tmp_path / f"mixture.speaker{n}.wav")[0] for n in (1, 2)]
    assert (
        max(min(map(si_snr, order, voices(8000), strict=True)) for order in (tracks, tracks[::-1]))
        > 6
    )


@pytest.mark.long
def test_commands_import_only_what_they_need(source, port, tmp_path):
    torch = "torch,speechbrain,transformers,safetensors"
    soundfile.write(tmp_path / "a.wav", clip(9000), 16000)
    assert "examples:" in python(WITHOUT, f"{torch},tensorflow,keras", "--help")
    python(
        WITHOUT, "tensorflow,keras", "dump", source("speechbrain-ctc"), "-o", tmp_path / "w.yaml"
    )
    python(WITHOUT, torch, "export", tmp_path / "w.yaml", "-o", tmp_path / "served")
    assert python(
        WITHOUT, f"{torch},tensorflow", "run", tmp_path / "served", tmp_path / "a.wav"
    ).strip()
    assert python(WITHOUT, torch, "run", port("ctc") / "model.keras", tmp_path / "a.wav").strip()


def test_inspect(source, port, command):
    status, out, _ = command("inspect", source("ctc"))
    assert status == 0 and "It can be ported" in out and "lm_head/kernel" in out
    views = [
        json.loads(command("inspect", path, "--json")[1])
        for path in (source("ctc"), port("ctc"), port("ctc") / "model.keras")
    ]
    assert [view["kind"] for view in views] == ["source", "port", "port"]
    assert all(view["tensors"] == views[0]["tensors"] and view["vocabulary"] for view in views)


def test_wrong_arguments(source, port, refused, tmp_path):
    assert "does not exist" in refused("convert", tmp_path / "a b", "-o", tmp_path / "out")
    assert "not a model" in refused("convert", tmp_path, "-o", tmp_path / "out")
    assert ".npz or .yaml" in refused("dump", source("ctc"), "-o", tmp_path / "w.h5")
    assert "NAME=VALUE" in refused("inspect", source("ctc"), "--set", "x")
    assert "no setting colour" in refused("inspect", source("sepformer"), "--set", "colour=red")
    assert "family" in refused("parity", source("ctc"), port("sepformer"))
    assert "does not fit" in refused(
        "restore", port("ctc"), "--like", source("sepformer"), "-o", tmp_path
    )
    assert "x.wav" in refused("parity", source("ctc"), port("ctc"), "--audio", tmp_path / "x.wav")
    assert "convert" in refused("export", tmp_path, "-o", tmp_path / "out")
    assert not list(tmp_path.iterdir())
