"""int8 products in a .tflite file."""

import numpy as np
import pytest
import tensorflow as tf

import porting
import tf_models
from parity_tests.checkpoints import sepformer, wav2vec2
from parity_tests.helpers import clip, reference
from parity_tests.litert.helpers import ops_in, row, signature
from porting import progress, sources
from porting.jobs import lite_export
from porting.jobs.lite_choosing import LiteChooser
from porting.jobs.wanted import NOTHING_REDUCED
from porting.parity import criteria
from porting.runners.lite_file import read_facts
from tf_models.export.litert import LiteWriter, limited
from tf_models.layers.products import Dense
from tf_models.metrics import relative_error
from tf_models.optimise import forms
from tf_models.optimise.calibration import one_pass
from tf_models.optimise.forms import Form
from tf_models.optimise.lite import products, rounding
from tf_models.optimise.lite.rounding import Simulated, Watched
from tf_models.optimise.reducing import bounded
from tf_models.optimise.swapping import replace_named


def rounding_error(draw):
    """Of a product that was calibrated on some draws, on others."""
    layer, random = Dense("product", 96, 40), np.random.default_rng(0)
    layer.kernel.assign(random.normal(size=(96, 40)))
    watched, mixing = Watched(layer), random.normal(size=(96, 96))
    *seen, unseen = (tf.constant(draw(random.normal(size=(400, 96)), mixing), "float32") for _ in "1234")  # fmt: skip
    for x in seen:
        watched(x)
    found, expected = Simulated("", own := watched.rounded())(unseen).numpy(), layer(unseen).numpy()
    return relative_error(found - expected.mean(0), expected - expected.mean(0)), own


def test_plain_inputs_get_no_extra_ops():
    error, operands = rounding_error(lambda x, _: x)
    assert error < 0.01 and not operands.form.steps


def test_channels_far_from_zero_or_dead_do_no_harm():
    error, operands = rounding_error(lambda x, _: x * (np.arange(96) > 60) + 300 * np.eye(96)[70])
    assert error < 0.01 and operands.form.centre is not None


def test_rotation_helps_with_channels_that_are_seldom_active(monkeypatch):
    def sparse(x, _):
        return np.maximum(x - 1.5, 0.02 * x) ** 3 + 0.01 * x

    plain, _ = rounding_error(sparse)
    monkeypatch.setattr(forms, "WIDE", 32)
    error, operands = rounding_error(sparse)
    assert operands.form.rotates and error < 0.9 * plain


def test_later_rows_make_up_for_the_rounding_of_earlier_ones(monkeypatch):
    def alike(x, mixing):
        return x[:, :8] @ mixing[:8] + 0.05 * x

    monkeypatch.setattr(rounding, "on_own_grid", lambda x: x)
    error, _ = rounding_error(alike)
    monkeypatch.setattr(rounding, "_compensated", lambda kernel, _: np.rint(kernel))
    assert error < 0.5 * rounding_error(alike)[0]


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: wav2vec2(folder, hidden_size=96),
        pytest.param(lambda folder: sepformer(folder, width=96), marks=pytest.mark.long),
    ],
    ids=["tokens", "rows of tokens"],
)
def test_every_form_and_float16_give_the_same_model(make, monkeypatch, tmp_path):
    centre, shrink = np.random.default_rng(0).uniform(0.5, 2, (2, 96)).astype(np.float32)
    each = iter(
        [Form(centre, shrink, True), Form(None, shrink), Form(rotates=True), Form(centre), Form()]
    )
    monkeypatch.setattr(Watched, "_best_form", lambda *_: next(each))
    original = sources.read(make(tmp_path / "source"))
    writer = LiteWriter(tf_models.load(original.dump()), "")
    model = writer.folded
    names = [name for name in bounded(model) if products(model)[name].fan_in == 96][:5]
    watched = {name: Watched(products(model)[name]) for name in names}
    one_pass(replace_named(model, watched), clip(9000))
    writer.write(file := tmp_path / "a.tflite", {name: x.rounded() for name, x in watched.items()})
    run = signature(file)
    for audio in (clip(5000, start=20000), clip(12000)):
        found = run(**row(audio))[model.description.output][0]
        assert 1e-4 < relative_error(found, reference(original, audio)) < 0.03
    assert "DEQUANTIZE" in ops_in(file)


@pytest.mark.full
def test_the_demo_keeps_its_answer(port, source, tmp_path):
    file = porting.export(port("demo"), tmp_path / "demo.tflite", "int8", seconds=1.5)
    audio = clip(9000, 8000, 11000)
    expected = reference(sources.read(source("demo")), audio)
    assert 1e-4 < relative_error(signature(file)(**row(audio))["sources"][0], expected) < 1e-2
    report = porting.check(source("demo"), file)
    assert report.passed and report.precision == "int8", str(report)
    assert "full length: relative error" in [check.name for check in report.outputs]


@pytest.mark.long
def test_a_lower_target_leaves_the_most_harmful_products_out(source, tmp_path):
    model = limited(tf_models.load(sources.read(source("large-bare")).dump()), 16000)
    chooser = LiteChooser(LiteWriter(model, ""), [], tmp_path / "a.tflite")
    every = chooser.steps_within(np.inf)
    risk = chooser._measure(every)
    some = chooser.steps_within(0.7 * risk)
    assert 0 < len(some) < len(every) and chooser._measure(some) < 0.9 * risk


@pytest.mark.long
def test_a_file_that_fails_the_gate_is_chosen_again(source, monkeypatch, tmp_path):
    monkeypatch.setattr(progress, "listeners", [(told := []).append])
    monkeypatch.setattr(lite_export, "TARGETS", (np.inf, 0.0))
    monkeypatch.setattr(criteria, "ERROR_LIMIT", 1e-5)
    model = tf_models.load(sources.read(source("large-bare")).dump())
    file = porting.export(model, tmp_path / "a.tflite", "int8", seconds=1)
    assert read_facts(file).precision == "float32" and told[-1] == NOTHING_REDUCED
