"""Whatever is done to a port's folder, all commands agree on its model and no weights are lost.

PORT_WEIGHTS_SEQUENCES sets how many random sequences of commands are tried.
"""

import json
import os
import random
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import soundfile

import porting
import tf_models
import weights
from parity_tests import checkpoints
from parity_tests.helpers import clip, edit_npz
from porting import PortError
from porting.store.port import read_file
from tf_models.wav2vec2 import context
from weights.folder import PORT_FILES, Manifest

CLASSES, STEPS = 4, 8


class Killed(BaseException):
    pass


class Bench:
    """A model is known by its number: all its logits are that number, whatever the audio."""

    def __init__(self, root, command, monkeypatch):
        self.root, self.command, self.monkeypatch = root, command, monkeypatch
        self.port, self.count, self.backups = root / "port", 0, []
        soundfile.write(root / "a.wav", clip(2000), 16000)

    def new_number(self):
        self.count += 1
        return self.count

    def source(self, number):
        folder = self.root / f"source{number}"
        if not folder.exists():
            settings = {"num_labels": CLASSES, "problem_type": "regression", "num_hidden_layers": 1}
            checkpoints.wav2vec2(folder, "Wav2Vec2ForSequenceClassification", **settings)
            state = safetensors.numpy.load_file(folder / "model.safetensors")
            state["classifier.weight"] *= 0
            state["classifier.bias"][:] = number
            safetensors.numpy.save_file(state, folder / "model.safetensors")
        return folder

    def tuned(self):
        model = tf_models.load(porting.sources.read(self.source(1)).dump())
        model.head[-1].bias.assign(np.full(CLASSES, number := self.new_number()))
        return model, number

    def numbers_in(self, folder, pattern="**/*"):
        files = [
            f for f in folder.glob(pattern) if f.name in PORT_FILES and ".staging" not in str(f)
        ]
        return {int(read_file(file)["classifier/bias"][0]) for file in files}

    def convert(self, format="npz"):
        porting.convert(self.source(number := self.new_number()), self.port, format=format)
        return number

    def convert_to_yaml(self):
        return self.convert("yaml")

    def export_tuned(self):
        model, number = self.tuned()
        model.save(self.root / "tuned.keras")
        porting.export(self.root / "tuned.keras", self.port)
        return number

    def export_itself(self):
        number = int(tf_models.load(self.port).head[-1].bias[0])
        porting.export(self.port, self.port)
        return number

    def edit_map(self):
        file = next(self.port.glob("weights.*"))
        weight_map = weights.load(file)
        weight_map["classifier/bias"][:] = self.new_number()
        weights.save(weight_map, file)

    def tune_in_place(self):
        self.tuned()[0].save(self.port / "model.keras")

    def copy_back(self):
        shutil.copy(self.backups[0], self.port)

    def copy_without_hidden_files(self):
        copy = self.root / f"copy{self.new_number()}"
        self.port = shutil.copytree(self.port, copy, ignore=shutil.ignore_patterns(".*"))

    @contextmanager
    def killed_after(self, changes):
        """Stop a command at one of its changes to the folder."""
        left = iter(range(changes))

        def dying(real):
            def call(first, *args, **kwargs):
                target = (
                    args[0]
                    if args and isinstance(args[0], Path)
                    else getattr(first, "folder", first)
                )
                if (
                    self.port in (target, *target.parents)
                    and ".staging" not in str(target)
                    and next(left, None) is None
                ):
                    raise Killed
                return real(first, *args, **kwargs)

            return call

        with self.monkeypatch.context() as patch, suppress(Killed):
            for owner, name in (
                (Path, "replace"),
                (Path, "rename"),
                (Path, "unlink"),
                (Manifest, "record"),
            ):
                patch.setattr(owner, name, dying(getattr(owner, name)))
            yield

    def opinions(self):
        """Each command's model, or its refusal."""

        def run():
            status, out, errors = self.command("run", self.port, self.root / "a.wav", "--json")
            if status:
                raise PortError(errors.partition("error: ")[2].strip())
            return json.loads(out)["scores"]["LABEL_0"]

        def restore():
            out = self.root / f"restored{self.new_number()}"
            porting.restore(self.port, self.source(1), out)
            return safetensors.numpy.load_file(out / "model.safetensors")["classifier.bias"][0]

        def load():
            return float(tf_models.load(self.port).head[-1].bias[0])

        found = set()
        for opinion in (run, restore, load):
            try:
                found.add(opinion())
            except PortError as error:
                found.add(str(error))
        return found

    def assert_agreement(self, expected=None):
        opinions = self.opinions()
        assert len(opinions) == 1, opinions
        (opinion,) = opinions
        if isinstance(opinion, str):
            assert expected is None and "hold different models" in opinion and " and " in opinion
            return None
        assert opinion == (expected or opinion)
        return int(opinion)

    def assert_parity_and_export_agree(self, number):
        report = porting.check(self.source(number), self.port)
        assert report.passed, str(report)
        served = porting.Served(porting.export(self.port, self.root / "served"))
        assert served.run(audio=clip(900)[None], lengths=[900])["logits"][0, 0] == number


@pytest.fixture
def bench(tmp_path, command, monkeypatch):
    bench = Bench(tmp_path, command, monkeypatch)
    bench.convert()
    bench.backups.append(shutil.copy(bench.port / "weights.npz", tmp_path))
    return bench


@pytest.mark.long
def test_exported_weights_become_the_folders_and_the_earlier_ones_are_kept(bench):
    number = bench.export_tuned()
    bench.assert_agreement(number)
    bench.assert_parity_and_export_agree(number)
    assert bench.export_itself() == number and bench.numbers_in(bench.port / "earlier") == {1}
    assert (bench.port / "earlier/1/parity.html").exists() and not (
        bench.port / "parity.html"
    ).exists()

    bench.copy_back()
    bench.assert_agreement(1)
    bench.copy_without_hidden_files()
    bench.assert_agreement(1)
    bench.tune_in_place()
    assert bench.assert_agreement() is None
    porting.export(bench.port / "model.keras", bench.port / "serving")
    assert bench.assert_agreement() not in (None, 1, number)


def test_a_failed_port_stays_failed(source, command, refused, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(context, "zero_padding", lambda x, _: 2 * x)
        assert command("convert", source("ctc"), "-o", tmp_path / "a")[0] == 1
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b", ignore=shutil.ignore_patterns(".*"))
    assert "failed parity" in refused("export", copy, "-o", tmp_path / "served")
    edit_npz(copy / "weights.npz", copy / "weights.npz", lambda _: None)
    assert "failed parity" in refused("run", copy, tmp_path / "a.wav")
    (copy / "port-weights.jsonl").unlink()
    assert "failed parity" in refused("export", copy, "-o", copy)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PORT_WEIGHTS_SEQUENCES", "1"))))
@pytest.mark.full
def test_random_commands(seed, bench):
    pick = random.Random(seed)
    commands = [bench.convert, bench.convert_to_yaml, bench.export_tuned, bench.export_itself]
    by_hand = [
        bench.edit_map,
        bench.tune_in_place,
        bench.copy_back,
        bench.copy_without_hidden_files,
    ]
    for _ in range(STEPS):
        expected = None
        if pick.random() < 0.45:
            pick.choice(by_hand)()
        else:
            before = bench.numbers_in(bench.port)
            with bench.killed_after(pick.choice([*range(7), *[99] * 7])), suppress(PortError):
                expected = pick.choice(commands)()
            assert before <= bench.numbers_in(bench.port)
        number = bench.assert_agreement(expected)
    if number:
        bench.assert_parity_and_export_agree(number)
