"""What HuBERT, WavLM and the further heads must do beyond the contract."""

import numpy as np
import pytest
import tensorflow as tf
import torch
import transformers

import porting
import tf_models
from parity_tests.checkpoints import entry, pretrainer, speechbrain, wav2vec2, wrapper_entry
from parity_tests.helpers import clip, edit_description, edit_npz, reference
from porting import sources
from porting.parity.numerics import Float64
from porting.runners.batches import padded, trimmed
from tf_models.metrics import relative_error


@pytest.mark.parametrize(
    ("buckets", "distance"), [(320, 800), (32, 128), (13, 9), (64, 18), (4, 2)]
)
def test_every_distance_gets_wavlms_own_bucket(buckets, distance, tmp_path):
    folder = wav2vec2(tmp_path, "WavLMModel", num_buckets=buckets, max_bucket_distance=distance)
    source, steps = sources.read(folder), distance + 30
    theirs = transformers.WavLMModel.from_pretrained(folder).encoder.layers[0].attention
    expected = theirs.compute_bias(steps, steps).detach()
    with Float64():
        exact = source.module.encoder.layers[0].attention.compute_bias(steps, steps)
    found = tf_models.load(source.dump()).encoder.relative(tf.constant(steps))
    assert exact.float().equal(expected)
    np.testing.assert_array_equal(found, expected.permute(1, 2, 0))


@pytest.mark.parametrize("name", ["1/attention/gru_rel_pos_const", "0/attention/rel_attn_embed/embeddings", "1/attention/k_proj/kernel"])  # fmt: skip
@pytest.mark.long
def test_a_fault_in_wavlms_attention_is_found(name, source, port, tmp_path):
    name = f"wavlm/encoder/layers/{name}"
    edit_npz(
        port("wavlm-ctc") / "weights.npz",
        tmp_path / "w.npz",
        lambda a: a.update({name: 1.01 * a[name]}),
    )
    report = porting.check(source("wavlm-ctc"), tmp_path / "w.npz")
    assert (
        not report.passed
        and "attention" in report.first_fault.layer
        and name.startswith(report.first_fault.layer)
    )


@pytest.mark.long
def test_exchanged_frame_labels_fail(source, port, tmp_path):
    edit_description(
        port("frames") / "weights.npz", tmp_path / "w.npz", lambda d: d["labels"].reverse()
    )
    assert not porting.check(source("frames"), tmp_path / "w.npz").passed


@pytest.mark.long
@pytest.mark.parametrize(
    "kind", ["wavlm-ctc", "wavlm-x-vector", "frames", "speechbrain-all-hiddens"]
)
def test_a_long_recording_is_the_source_on_each_window(kind, source, served):
    """48 s is three windows of 800 frames, each with 100 more on either side."""
    original, config = sources.read(source(kind)), sources.read(source(kind)).description.config
    audio = clip(2399 * config.hop + config.reach)
    row, short = trimmed(served(kind).run(**padded([audio, audio[:9000]])))
    output, context = original.description.output, 0 if "vector" in kind else 100
    pieces = []
    for start in (0, 800, 1600):
        first, stop = max(start - context, 0), start + 800 + context
        y = reference(original, audio[first * config.hop : (stop - 1) * config.hop + config.reach])
        pieces.append(y[start - first :][:800] if context else y)
    expected = np.concatenate(pieces) if context else np.mean(pieces, 0)
    assert relative_error(row[output], expected) < 2e-5
    assert relative_error(short[output], reference(original, audio[:9000])) < 2e-5


@pytest.mark.parametrize(
    ("kind", "precision"),
    [("wavlm-ctc", "int8"), ("hubert-classifier", "bfloat16"), ("wavlm-x-vector", "bfloat16"), ("speechbrain-all-hiddens", "int8")],
)  # fmt: skip
@pytest.mark.full
def test_reduced_precision(kind, precision, source, tmp_path):
    report = porting.convert(source(kind), tmp_path, precision=precision)
    assert report.passed, str(report)
    assert precision in report.precisions.values()


def test_an_x_vector_needs_two_frames_after_its_delays(source):
    original = sources.read(source("wavlm-x-vector"))
    shortest = original.description.config.min_samples
    assert np.isfinite(reference(original, clip(shortest))).all()
    with pytest.warns(UserWarning, match="degrees of freedom"), torch.no_grad():
        assert np.isnan(reference(original, clip(shortest - 1))).all()


def test_layers_after_all_hidden_states_are_refused(refused, tmp_path):
    text = wrapper_entry(tmp_path, "HuBERT", output_all_hiddens=True)
    text += entry("top", "speechbrain.nnet.linear.Linear", input_size=24, n_neurons=4)
    parts = {"wav2vec2": "wav2vec2", "top": "top"}
    speechbrain(tmp_path, text + pretrainer(parts, **parts))
    assert "--chain wav2vec2 " in refused("inspect", tmp_path)
    assert sources.read(tmp_path, porting.Options(chain="wav2vec2")).description.config.all_states
