"""`train` and `evaluate`, from the files to the answer."""

import json
import shutil
import subprocess
import sys

import jiwer
import numpy as np
import pytest
import soundfile
import tensorflow as tf
import torch
from speechbrain.inference.separation import SepformerSeparation
from speechbrain.nnet.losses import get_si_snr_with_pitwrapper

import porting
import tf_models
import weights
from parity_tests import checkpoints
from parity_tests.helpers import port_weights
from parity_tests.models.test_training import on_workers
from parity_tests.training import data_sets
from parity_tests.training.test_citizen import QUIET
from porting import PortError, sources
from porting.data.examples import Example
from porting.training import probing
from porting.training.batches import Order
from porting.training.clips import Clip, hold_out
from tf_models.metrics import relative_error
from tf_models.training.adam import Adam


@pytest.fixture(scope="session")
def quiet(once):
    """A weight map whose training draws nothing at random."""

    def make(folder):
        weights.save(sources.read(checkpoints.wav2vec2(folder, **QUIET)).dump(), folder / "w.npz")
        return folder / "w.npz"

    return once("quiet-ctc", make)


@pytest.mark.long
def test_a_new_alphabet_is_learnt(quiet, command, tmp_path, caplog):
    data, out = data_sets.transcribed(tmp_path / "data", 6), tmp_path / "out"
    with (data / "metadata.csv").open("a") as file:
        file.write(f"gone.wav,a\nclips/0.wav,{'xy' * 50}\n")
    flags = ["--steps", 200]
    with caplog.at_level("INFO", "porting"):
        status, text, _ = command("train", quiet, data, "-o", out, *flags, "--json")
    result = json.loads(text)
    assert status == 0 and result["new_head"] and result["examples"] == 6
    before = caplog.text.partition("Training on")[0]
    assert (
        "line 8: gone.wav is missing" in before and "line 9: the transcript is too long" in before
    )
    assert tf_models.load(out).description.vocabulary == ["<pad>", "|", *"abcde", "<unk>"]
    assert {path.name for path in out.iterdir()} == {
        "weights.npz", "model.keras", "training.json", "serving", "port-weights.jsonl",
    }  # fmt: skip
    assert porting.evaluate(out, data_sets.transcribed(tmp_path / "clean", 6)).cer < 0.1

    porting.restore(out, quiet.parent, tmp_path / "back")
    assert sources.read(tmp_path / "back").dump().model_id() == result["model_id"]
    assert command("train", quiet, data, "-o", out, *flags)[0] == 0
    assert not (out / "earlier").exists() and not (out / "serving/2").exists()


@pytest.mark.full
def test_a_classifier_is_learnt_with_the_defaults(port, tmp_path):
    for seed, (split, count) in enumerate({"train": 30, "validation": 6, "test": 15}.items()):
        data_sets.classes(tmp_path / "data" / split, count, seed)
    result = porting.train(port("speechbrain-ctc"), tmp_path / "data", tmp_path / "out")
    assert (result.task, result.examples) == ("classify", 30)
    found = porting.evaluate(tmp_path / "out", tmp_path / "data")
    assert len(found.files) == 15 and found.accuracy >= 0.9


@pytest.mark.long
def test_the_best_weights_are_kept(quiet, tmp_path):
    """The validation clips have the wrong labels, so all that is learnt makes them worse."""
    data = data_sets.classes(tmp_path / "data", 12)
    shutil.copytree(data / "low", tmp_path / "wrong/high")
    shutil.copytree(data / "high", tmp_path / "wrong/low")
    result = porting.train(quiet, data, tmp_path / "out", validation=tmp_path / "wrong", steps=60)
    losses = {entry["step"]: entry["loss"] for entry in result.validations}
    assert result.kept_step < 60 and losses[result.kept_step] < losses[60]
    model, found = tf_models.load(tmp_path / "out"), []
    for file in (tmp_path / "wrong").glob("*/*.wav"):
        label = model.description.labels.index(file.parent.name)
        found.append(-tf.nn.log_softmax(model(soundfile.read(file)[0][None]))[0, label])
    assert np.mean(found) == pytest.approx(losses[result.kept_step], rel=1e-3)


def test_error_rates_are_jiwers_on_what_run_gives(port, command, tmp_path):
    data = data_sets.transcribed(tmp_path, 4)
    (data / "metadata.csv").write_text((data / "metadata.csv").read_text().replace("e ", "E, "))
    status, text, _ = command("evaluate", port("ctc"), data, "--json", "--per-file")
    found = json.loads(text)
    ran = [
        json.loads(x)["text"] for x in command("run", port("ctc"), data, "--json")[1].splitlines()
    ]
    assert status == 0 and [row["text"] for row in found["files"]] == ran
    references, ran = (
        [row["reference"] for row in found["files"]],
        [" ".join(x.split()) for x in ran],
    )
    assert found["wer"] == jiwer.wer(references, ran) and found["cer"] == jiwer.cer(references, ran)
    assert found["files"][1]["cer"] == jiwer.cer(references[1], ran[1])
    assert found["normalized_cer"] < found["cer"]

    (data / "clips/2.wav").unlink()
    status, text, _ = command("evaluate", port("ctc") / "serving/1", data)
    assert status == 2 and "on 3 examples" in text and "Left out 1 bad" in text


def test_si_snri_is_speechbrains(source, port, tmp_path):
    data, expected = data_sets.mixtures(tmp_path / "data", 2), []
    theirs = SepformerSeparation.from_hparams(str(source("demo")))
    for name in ("0.wav", "1.wav"):
        mix, *parts = (torch.tensor(soundfile.read(data / f / name, dtype="float32")[0]) for f in ("mix", "s1", "s2"))  # fmt: skip
        estimates = theirs.separate_batch(mix[None]), torch.stack([mix, mix], 1)[None]
        after, before = (
            get_si_snr_with_pitwrapper(torch.stack(parts, 1)[None], e) for e in estimates
        )
        expected.append(float(before - after))
    assert porting.evaluate(port("demo"), data)["si_snri"] == pytest.approx(
        np.mean(expected), abs=0.01
    )


def test_what_cannot_be_done_is_refused_before_training(port, refused, tmp_path):
    texts, mixed = data_sets.transcribed(tmp_path / "t", 2), data_sets.mixtures(tmp_path / "m", 1)
    out = ["-o", tmp_path / "out"]
    assert "needs mixtures" in refused("train", port("sepformer"), texts, *out)
    assert "is no separator" in refused("train", port("ctc"), mixed, *out)
    shutil.copytree(mixed / "s2", mixed / "s3")
    assert "has 3 sources" in refused("evaluate", port("sepformer"), mixed)
    assert "no quantizer" in refused("train", port("ctc"), texts / "clips", *out)
    assert "above 0" in refused("train", port("ctc"), texts, *out, "--steps", 0)
    assert "gives it a head" in refused("evaluate", port("pretraining"), texts)
    assert "scored on transcripts" in refused(
        "evaluate", port("ctc"), data_sets.classes(tmp_path / "c", 3)
    )
    assert "has no class high" in refused("evaluate", port("mms-classifier"), tmp_path / "c")
    assert not (tmp_path / "out").exists()
    (texts / "model.keras").write_text("mine")
    assert "did not write" in refused("train", port("ctc"), texts, "-o", texts)


def test_batches_are_of_like_length_and_an_epoch_has_each_clip_once():
    lengths = np.random.default_rng(0).integers(8000, 240000, 500)
    clips = [
        Clip(Example(str(i), None, str(i % 7 // 5)), 0, int(n), i) for i, n in enumerate(lengths)
    ]
    order = Order(clips, 512000, seed=0)
    epochs = [[order[e * len(order) + i] for i in range(len(order))] for e in (0, 1)]
    for epoch in epochs:
        assert sorted(clip.checksum for batch in epoch for clip in batch) == list(range(500))
        sizes = [len(batch) * max(clip.samples for clip in batch) for batch in epoch]
        assert sum(sizes) < 1.05 * lengths.sum() and max(sizes) < 1.11 * 512000
    assert epochs[0] != epochs[1]
    kept, held = hold_out(clips, True, 0)
    assert len(kept) == 450 and sum(clip.example.text == "1" for clip in held) == 14
    assert set(held) == set(hold_out(clips[::-1], True, 0)[1])


def test_adam_is_pytorchs():
    random = np.random.default_rng(0)
    start = random.normal(size=(3, 4)).astype(np.float32)
    ours, theirs = tf.Variable(start), torch.tensor(start)
    adam, optimizer = Adam([ours]), torch.optim.Adam([theirs], 0.1)
    for count in (1.0, 2.0, 3.0):
        theirs.grad = torch.tensor(gradient := random.normal(size=(3, 4)).astype(np.float32))
        optimizer.step()
        adam.apply([gradient], 0.1, tf.constant(count))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.long
def test_a_killed_run_ends_as_an_unbroken_one(quiet, tmp_path):
    data, out = data_sets.transcribed(tmp_path / "data", 24), tmp_path / "out"
    whole = porting.train(quiet, data, tmp_path / "whole", steps=200)
    code = (
        "import os, sys, porting, porting.training.loop as loop; loop.MIN_SAVE_SECONDS = 0\n"
        "def on_step(step):\n"
        "    assert 'torch' not in sys.modules\n"
        "    if step.number == 70: os.kill(os.getpid(), 9)\n"
        "loop.SAVED_BYTES_PER_SECOND = 1e20\n"
        "porting.train(*sys.argv[1:], steps=200, on_step=on_step)"
    )
    assert subprocess.run([sys.executable, "-c", code, quiet, data, out]).returncode == -9
    with pytest.raises(PortError, match="differs in its steps"):
        porting.train(quiet, data, out, steps=300)
    numbers = []
    resumed = porting.train(quiet, data, out, steps=200, on_step=lambda s: numbers.append(s.number))
    assert numbers == list(range(71, 201)) and not (out / "unfinished-training").exists()
    assert resumed.losses == pytest.approx(whole.losses, rel=1e-3)
    assert resumed.kept_step == whole.kept_step


@pytest.mark.full
def test_two_workers_make_the_update_of_one_with_both_batches(quiet, tmp_path):
    """Here the second worker joins a run that only the first has on its disk."""
    data = tmp_path / "data"
    for i, text in enumerate(["ATE", "TEA", "EAT", "TAE"]):
        data_sets.write(data / f"{i}.wav", data_sets.tones(text, i, "ATE"))
        (data / f"{i}.txt").write_text(text)
    porting.train(quiet, data, tmp_path / "one", steps=6, batch_seconds=1.5)
    stop = (
        "import sys, porting\n"
        "def on_step(step):\n"
        "    if step.number == 3: raise KeyboardInterrupt\n"
        "try: porting.train(*sys.argv[1:], steps=6, batch_seconds=0.75, on_step=on_step)\n"
        "except KeyboardInterrupt: import time; time.sleep(1)"
    )
    on_workers(2, lambda i: ["-c", stop, quiet, data, tmp_path / f"worker{i}"])
    assert (tmp_path / "worker0/unfinished-training/latest.npz").exists()
    flags = ["--steps", 6, "--batch-seconds", 0.75]
    on_workers(
        2, lambda i: port_weights("train", quiet, data, "-o", tmp_path / f"worker{i}", *flags)[1:]
    )
    assert not (tmp_path / "worker1").exists()
    start = weights.load(quiet)
    one, two = (weights.load(tmp_path / name / "weights.npz") for name in ("one", "worker0"))
    for name in ("lm_head/kernel", "wav2vec2/feature_projection/projection/kernel"):
        assert relative_error(two[name] - start[name], one[name] - start[name]) < 1e-3


@pytest.mark.long
def test_pretraining_on_a_long_recording(port, tmp_path):
    data_sets.write(tmp_path / "data/long.flac", data_sets.tones("abcde" * 110))
    result = porting.train(port("native"), tmp_path / "data", tmp_path / "out", steps=40)
    assert result.task == "pretrain" and np.mean(result.losses[-5:]) < np.mean(result.losses[:5])
    assert tf_models.load(tmp_path / "out").quantizer is not None


def test_a_new_classifier_starts_with_the_layer_that_knows_the_classes():
    random, wanted = np.random.default_rng(0), np.eye(3)[np.arange(24) % 3]
    states = 5 + random.normal(size=(24, 4, 100))
    states[:, 2] += wanted @ random.normal(size=(3, 100))
    mix, _, _ = probing._mix_and_projection(states, wanted, 16)
    assert tf.nn.softmax(mix)[2] > 0.99
