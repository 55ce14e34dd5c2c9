"""Pretraining and fine-tuning in Keras."""

import json
import os
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
import torch

import porting
import tf_models
from parity_tests import checkpoints
from parity_tests.helpers import ROOT, clip
from parity_tests.server_double import free_port
from porting import sources
from porting.audio import read_audio
from porting.runners.batches import padded
from porting.voices import voices
from tf_models.metrics import relative_error
from tf_models.training import sampling


@pytest.mark.parametrize("seed", range(20))
def test_masks_and_negatives(seed):
    tf.random.set_seed(seed)
    random = np.random.default_rng(seed)
    lengths = np.r_[1, 2, random.integers(1, 60, 5)]
    valid, span = tf.sequence_mask(lengths), int(random.integers(1, 12))
    masked = sampling.span_mask(valid, random.uniform(0, 1), span, 2).numpy()
    negatives = sampling.negatives(masked, valid, 7).numpy()
    for length, mask, drawn in zip(lengths, masked, negatives, strict=True):
        assert not mask[length:].any()
        assert mask.sum() >= (0 if length == 1 else min(span, length) + (length >= 2 * span))
        assert ((drawn >= 0) & (drawn < length)).all()  # indices are within the row
        for frame in np.flatnonzero(mask):
            assert frame not in drawn[frame]
            assert mask.sum() == 1 or mask[drawn[frame]].all()


def test_masks_cover_the_papers_share_and_negatives_are_uniform():
    tf.random.set_seed(0)
    valid = tf.ones([40, 500], tf.bool)
    assert np.mean(sampling.span_mask(valid, 0.65, 10, 2)) == pytest.approx(0.49, abs=0.02)
    drawn = sampling.negatives(tf.constant([[False, True, True, False, True]]), valid[:1, :5], 4000)
    np.testing.assert_allclose(np.bincount(drawn[0, 2]) / 4000, [0, 0.5, 0, 0, 0.5], atol=0.03)


@pytest.mark.parametrize("kind", ["pretraining", "native", "lightning"])
def test_loss_is_finite_and_ignores_padding(kind, port):
    model = tf_models.load(port(kind))
    trainer, shortest = tf_models.Pretraining(model), model.min_samples
    for sizes in ([6000, 6000], [shortest, shortest + 320, 7000], [shortest]):
        with tf.GradientTape() as tape:
            loss = trainer(padded([clip(size) for size in sizes]), training=True)["loss"]
        gradients = [g for g in tape.gradient(loss, model.trainable_weights) if g is not None]
        assert np.isfinite(loss) and np.isfinite(tf.linalg.global_norm(gradients))
    clips = [clip(7000), clip(3000)]
    draws = trainer.draw(tf.sequence_mask(model.output_lengths(np.array([7000, 3000]))))
    # Ten more frames of padding, which no draw points at.
    longer = {
        name: np.pad(x, [(0, 0), (0, 10)] + [(0, 0)] * (x.ndim - 2))
        for name, x in tf.nest.map_structure(np.array, draws).items()
    }
    longer |= padded(clips) | {"audio": np.pad(padded(clips)["audio"], [(0, 0), (0, 3200)])}
    assert float(trainer(longer)["loss"]) == pytest.approx(
        float(trainer(padded(clips) | draws)["loss"]), rel=1e-5
    )


def test_dropout_and_layer_drop_act_only_in_training(tmp_path):
    quiet = dict.fromkeys(
        [
            "hidden_dropout",
            "attention_dropout",
            "activation_dropout",
            "final_dropout",
            "layerdrop",
            "mask_time_prob",
        ],
        0.0,
    )
    audio = clip(12000)[None]
    for setting in [None, *quiet]:
        folder = checkpoints.wav2vec2(
            tmp_path / str(setting), **quiet | ({setting: 0.9} if setting else {})
        )
        model = tf_models.load(sources.read(folder).dump())
        tf.random.set_seed(0)
        steady = model.forward(tf.constant(audio), tf.constant([12000])).numpy()
        assert (relative_error(model(audio, training=True).numpy(), steady) > 1e-3) == bool(setting)


def dataset(examples, batch, **padding):
    spec = tf.nest.map_structure(
        lambda x: tf.TensorSpec([None, *np.shape(x)[1:]][: np.ndim(x)], np.asarray(x).dtype),
        examples[0],
    )
    return tf.data.Dataset.from_generator(
        lambda: iter(examples), output_signature=spec
    ).padded_batch(batch, **padding)


def inputs(audio):
    return {"audio": audio, "lengths": np.int32(len(audio))}


@pytest.mark.full
def test_contrastive_accuracy_rises_on_speech_and_training_resumes(tmp_path):
    folder = os.environ.get("PORT_WEIGHTS_DATA")
    files = sorted(
        ROOT.glob("weights/demo/*.flac")
        if folder is None
        else ROOT.joinpath(folder).glob("speech/*.flac")
    )
    speech, random = (
        np.concatenate([read_audio(file, 16000) for file in files]),
        np.random.default_rng(0),
    )
    clips = [
        speech[at : at + random.integers(12000, 20000)]
        for at in random.integers(len(speech) - 20000, size=1600)
    ]
    source = checkpoints.wav2vec2(
        tmp_path,
        "Wav2Vec2ForPreTraining",
        num_negatives=10,
        num_codevectors_per_group=32,
        num_hidden_layers=1,
        layerdrop=0.0,
    )
    keras.utils.set_random_seed(0)
    trainer = tf_models.Pretraining(
        tf_models.build(sources.read(source).description),
        mask_length=3,
        mask_probability=0.3,
        gumbel_decay=0.99,
    )
    trainer.compile(keras.optimizers.AdamW(1e-3))
    data = dataset([inputs(audio) for audio in clips], 8)
    before = trainer.evaluate(data.take(10), verbose=0, return_dict=True)
    trainer.fit(data.cache(), epochs=3, verbose=0)
    after = trainer.evaluate(data.take(10), verbose=0, return_dict=True)
    print(before, after)
    assert after["accuracy"] > max(2 / 11, 2 * before["accuracy"])
    assert after["perplexity"] > 10  # collapsed codes would leave no negatives to beat

    trainer.save(tmp_path / "state.keras")
    resumed = keras.saving.load_model(tmp_path / "state.keras")
    assert resumed.optimizer.iterations == 600 and resumed.objective == trainer.objective
    assert resumed.temperature() == 0.5
    assert all(
        map(
            np.array_equal,
            tf_models.load(tmp_path / "state.keras").get_weights(),
            trainer.model.get_weights(),
            strict=True,
        )
    )


@pytest.mark.full
def test_fine_tuning_improves_the_demo_and_the_export_carries_it(port, tmp_path):
    both = np.stack(voices(8000), 1)
    pairs = [both[at : at + 4000 + at // 10] for at in range(2000, 30000, 4000)]
    data = dataset([(inputs(pair.sum(1)), pair) for pair in pairs], 4)
    model = tf_models.load(port("demo"))
    model.compile(keras.optimizers.Adam(3e-4), tf_models.PitSiSnr())
    before = model.evaluate(data, verbose=0)
    model.fit(data, epochs=8, verbose=0)
    after = model.evaluate(data, verbose=0)
    print(before, after)
    assert after < before - 1

    model.save(tmp_path / "tuned.keras")
    feeds = padded([clip(3000)])
    found = porting.Served(porting.export(tmp_path / "tuned.keras", tmp_path / "served")).run(
        **feeds
    )["sources"]
    assert relative_error(found, model(feeds).numpy()) < 1e-4
    assert (
        relative_error(found, porting.Served(port("demo") / "serving/1").run(**feeds)["sources"])
        > 1e-2
    )


@pytest.mark.parametrize("kind", ["ctc", "speechbrain-ctc"])
@pytest.mark.full
def test_ctc_fine_tuning_with_a_frozen_feature_encoder_resumes(kind, port, tmp_path):
    examples = [
        (inputs(clip(n, start=n)), np.int32(ids))
        for n, ids in ((7000, [2, 3, 3, 4]), (5000, [5, 1]), (900, [1, 2, 3, 4]))
    ]
    data = dataset(examples, 3, padding_values=({"audio": 0.0, "lengths": 0}, -1)).repeat(30)
    model = tf_models.load(port(kind))
    model.freeze_feature_encoder()
    frozen = model.extractor.get_weights()
    model.compile(
        keras.optimizers.AdamW(5e-3), tf_models.Ctc(model.description.blank, zero_infinity=True)
    )
    losses = model.fit(data, epochs=2, verbose=0).history["loss"]
    assert losses[1] < losses[0] < np.inf

    model.save(tmp_path / "tuned.keras")
    resumed = keras.saving.load_model(tmp_path / "tuned.keras")
    assert all(
        map(np.array_equal, resumed.optimizer.variables, model.optimizer.variables, strict=True)
    )
    resumed.fit(data.take(1), verbose=0)
    assert resumed.optimizer.iterations == 61
    assert all(map(np.array_equal, resumed.extractor.get_weights(), frozen, strict=True))


def test_ctc_loss_with_the_blank_anywhere():
    logits = np.random.default_rng(0).normal(size=(1, 9, 5)).astype(np.float32)
    for blank, tokens in ((0, [1, 4, 4]), (2, [0, 4, 3]), (4, [0, 0, 3])):
        given = torch.tensor(logits[0]).log_softmax(1), torch.tensor(tokens), [9], [3], blank, "sum"
        found = tf_models.Ctc(blank)(np.array([[*tokens, -1]]), logits)
        assert float(found) == pytest.approx(float(torch.nn.functional.ctc_loss(*given)), rel=1e-6)


def test_ctc_loss_finds_each_clips_end_by_its_mask(port):
    """Five tokens do not fit in the short clip's two frames, however long the padding."""
    model, tokens = tf_models.load(port("ctc")), np.int32([[5, 6, -1, -1, -1], [5, 6, 7, 8, 9]])
    loss, clips = tf_models.Ctc(0, zero_infinity=True), [clip(7000), clip(900)]
    alone = float(loss(tokens[:1], model(clips[0][None])))
    model.compile(keras.optimizers.SGD(0.0), loss)
    assert model.evaluate(padded(clips), tokens, verbose=0) == pytest.approx(alone / 2, rel=1e-4)
    logits = np.where(np.arange(11) == 10, -1e4, model(clips[0][None]))  # a token that is ruled out
    assert 0 < float(loss(tokens[:1], logits)) < alone


ONE_STEP = """
import sys, keras, numpy as np, tensorflow as tf, tf_models
strategy = tf.distribute.MultiWorkerMirroredStrategy()
batch = dict(np.load(sys.argv[2]))
with strategy.scope():
    trainer = tf_models.Pretraining(tf_models.load(sys.argv[1]))
    trainer.compile(keras.optimizers.SGD(1.0))
trainer.fit(tf.data.Dataset.from_tensor_slices(batch).batch(4), verbose=0)
np.savez(sys.argv[3], *trainer.model.get_weights())
"""


def on_workers(count, words):
    cluster = {"worker": [f"127.0.0.1:{free_port()}" for _ in range(count)]}
    processes = []
    for index in range(count):
        config = (
            {"cluster": cluster, "task": {"type": "worker", "index": index}} if count > 1 else {}
        )
        environment = os.environ | {"TF_CONFIG": json.dumps(config)}
        processes.append(
            subprocess.Popen([sys.executable, *map(str, words(index))], env=environment)
        )
    try:
        assert [process.wait(200) for process in processes] == [0] * count
    finally:
        for process in processes:
            process.kill()


@pytest.mark.full
def test_two_workers_match_one(tmp_path):
    quiet = dict.fromkeys(
        ["hidden_dropout", "attention_dropout", "activation_dropout", "layerdrop"], 0.0
    )
    model = tf_models.load(
        sources.read(checkpoints.wav2vec2(tmp_path, "Wav2Vec2ForPreTraining", **quiet)).dump()
    )
    model.save(tmp_path / "start.keras")
    batch = padded([clip(n, start=n) for n in (9000, 8000, 4000, 2000)])
    draws = tf_models.Pretraining(model).draw(
        tf.sequence_mask(model.output_lengths(batch["lengths"]))
    )
    np.savez(tmp_path / "batch.npz", **batch, **draws)
    updates = []
    for count in (1, 2):
        on_workers(
            count,
            lambda i, n=count: [
                "-c",
                ONE_STEP,
                tmp_path / "start.keras",
                tmp_path / "batch.npz",
                tmp_path / f"{n}-{i}.npz",
            ],
        )
        after = np.load(tmp_path / f"{count}-{count - 1}.npz").values()
        updates.append(
            np.concatenate(
                [(a - b).ravel() for a, b in zip(after, model.get_weights(), strict=True)]
            )
        )
    assert updates[0].any() and relative_error(updates[1], updates[0]) < 1e-5
