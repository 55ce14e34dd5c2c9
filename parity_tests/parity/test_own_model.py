"""dump, assign and compare on hand-written ports made of stock Keras layers."""

import runpy

import keras
import numpy as np
import pytest
import torch
from keras import layers
from torch import nn

import porting
import tf_models
from parity_tests.checkpoints import randomize
from porting import layouts

RANDOM = np.random.default_rng(0)


class Holder(nn.Module):
    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, x):
        y = self.layer(x, x, x) if isinstance(self.layer, nn.MultiheadAttention) else self.layer(x)
        return y[0] if isinstance(y, tuple) else y


def named(kind, *args, **kwargs):
    return lambda x: kind(*args, name="layer", **kwargs)(x)


def stacked(x):
    both = [layers.Bidirectional(layers.LSTM(4, return_sequences=True), name=n) for n in "01"]
    return keras.Sequential(both, name="layer")(x)


STEPS, CHANNELS, IMAGE = (2, 9, 6), (2, 6, 9), (2, 6, 9, 11)
# fmt: off
LAYERS = {
    "linear": (nn.Linear(6, 5), STEPS, named(layers.Dense, 5)),
    "conv1d": (nn.Conv1d(6, 5, 3, 2), CHANNELS, named(layers.Conv1D, 5, 3, 2)),
    "conv1d same": (nn.Conv1d(6, 5, 3, padding=1), CHANNELS, named(layers.Conv1D, 5, 3, padding="same")),
    "conv1d padded before": (nn.Conv1d(6, 5, 4, 2, 2), CHANNELS, lambda x: named(layers.Conv1D, 5, 4, 2)(layers.ZeroPadding1D(2)(x))),
    "conv1d weight norm": (nn.utils.parametrizations.weight_norm(nn.Conv1d(6, 5, 3)), CHANNELS, named(layers.Conv1D, 5, 3)),
    "conv2d": (nn.Conv2d(6, 5, (2, 3)), IMAGE, named(layers.Conv2D, 5, (2, 3))),
    "transposed 1d": (nn.ConvTranspose1d(6, 5, 4, 2), CHANNELS, named(layers.Conv1DTranspose, 5, 4, 2)),
    "transposed cropped after": (nn.ConvTranspose1d(6, 5, 4, 2, 1), CHANNELS, lambda x: layers.Cropping1D(1)(named(layers.Conv1DTranspose, 5, 4, 2)(x))),
    "transposed 2d": (nn.ConvTranspose2d(6, 5, (2, 3)), IMAGE, named(layers.Conv2DTranspose, 5, (2, 3))),
    "layer norm": (nn.LayerNorm(6), STEPS, named(layers.LayerNormalization, epsilon=1e-5)),
    "group norm": (nn.GroupNorm(2, 6), CHANNELS, named(layers.GroupNormalization, 2, epsilon=1e-5)),
    "batch norm": (nn.BatchNorm2d(6), IMAGE, named(layers.BatchNormalization, epsilon=1e-5)),
    "embedding": (nn.Embedding(13, 5), (2, 9), named(layers.Embedding, 13, 5)),
    "prelu": (nn.PReLU(6), CHANNELS, named(layers.PReLU, shared_axes=[1])),
    "shared prelu": (nn.PReLU(), STEPS, named(layers.PReLU, shared_axes=[1, 2])),
    "attention": (nn.MultiheadAttention(6, 2, batch_first=True), STEPS, lambda x: layers.MultiHeadAttention(2, 3, name="layer")(x, x)),
    "lstm": (nn.LSTM(6, 4, batch_first=True), STEPS, named(layers.LSTM, 4, return_sequences=True)),
    "gru": (nn.GRU(6, 4, batch_first=True), STEPS, named(layers.GRU, 4, return_sequences=True)),
    "stacked bidirectional": (nn.LSTM(6, 4, 2, batch_first=True, bidirectional=True), STEPS, stacked),
}
# fmt: on


def functional(shape, build):
    x = keras.Input(shape)
    return keras.Model(x, build(x))


@pytest.mark.parametrize("name", LAYERS)
def test_stock_layer(name):
    layer, shape, build = LAYERS[name]
    module = randomize(Holder(layer))
    x = RANDOM.integers(13, size=shape) if name == "embedding" else RANDOM.normal(size=shape)
    model = functional(shape[1:] if shape in (STEPS, (2, 9)) else (*shape[2:], shape[1]), build)
    weight_map = porting.dump(module)
    assert not porting.compare(module, model, x).passed  # before the weights are in
    tf_models.assign(model, weight_map)
    report = porting.compare(module, model, x)
    assert report.passed, str(report)
    assert [layer.name for layer in report.layers] == ["layer", "(model)"]

    with torch.no_grad():
        given = torch.tensor(x) if name == "embedding" else torch.tensor(x).float()
        expected, back = module(given), layouts.state_dict(module, weight_map)
        randomize(module, 1).load_state_dict(back, strict=False)
        torch.testing.assert_close(module(given), expected)


def small_pair(flatten=lambda x: layers.Flatten()(layers.Permute((2, 1))(x)), activation="gelu"):
    module = randomize(nn.Sequential(nn.Conv1d(6, 5, 3), nn.GELU(), nn.Flatten(), nn.Linear(35, 4)))
    conv, dense = (
        layers.Conv1D(5, 3, activation=activation, name="conv"),
        layers.Dense(4, name="out"),
    )
    return module, functional((9, 6), lambda x: dense(flatten(conv(x)))), {"0": "conv", "3": "out"}


def compared(module, model, names):
    tf_models.assign(model, porting.dump(module), names)
    return porting.compare(module, model, torch.tensor(RANDOM.normal(size=CHANNELS)), names=names)


def test_names_that_differ_are_paired_and_fused_activations_pass():
    module, model, names = small_pair()
    assert compared(module.train(), model, names).passed
    assert module.training
    assert model.get_layer("conv").activation is keras.activations.gelu
    unpaired = porting.compare(module, model, RANDOM.normal(size=CHANNELS))
    assert unpaired.first_fault.cause == "not compared"


def test_wrong_reshape_is_not_blamed_on_the_next_layer():
    report = compared(*small_pair(flatten=layers.Flatten()))
    assert report.first_fault.layer == "(model)"
    assert "permuted" in report.first_fault.cause
    assert [layer.name for layer in report.layers if layer.at_fault] == ["(model)"]


def test_assign_lists_every_misfit_and_changes_nothing():
    module, model, names = small_pair()
    weight_map, before = porting.dump(module), model.get_weights()
    weight_map["0/kernel"] = weight_map["0/kernel"].swapaxes(1, 2)
    weight_map["spare"] = weight_map.tensors.pop("3/bias")
    with pytest.raises(
        porting.PortError, match=r"(?s)missing: 3/bias.*extra: spare.*shape: 0/kernel"
    ):
        tf_models.assign(model, weight_map, names)
    assert all(map(np.array_equal, before, model.get_weights(), strict=True))


def test_dump_is_a_copy():
    module = nn.Linear(3, 2)
    weight_map = porting.dump(module)
    nn.init.constant_(module.bias, 7)
    assert (weight_map["bias"] != 7).all()


def test_reduced_matmul_precision_is_off_while_comparing_and_back_after():
    torch.set_float32_matmul_precision("medium")
    try:
        module = randomize(nn.Sequential(nn.Linear(256, 256)))
        model = functional((256,), layers.Dense(256, name="0"))
        tf_models.assign(model, porting.dump(module))
        report = porting.compare(module, model, RANDOM.normal(size=(64, 256)))
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")
    assert report.passed and report.layers[0].isolated_measure.tolerance < 2e-5


class Last(nn.Module):
    def __init__(self, bidirectional=False, step=-1):
        super().__init__()
        self.layer, self.step = nn.LSTM(6, 4, batch_first=True, bidirectional=bidirectional), step

    def forward(self, x):
        y, (h, _) = self.layer(x)
        return torch.cat(list(h), -1) if self.step is None else y[:, self.step]


class Table(nn.Module):
    def __init__(self):
        super().__init__()
        self.pe = nn.Parameter(torch.linspace(0, 99, 120).sin().reshape(1, 20, 6))

    def forward(self, x):
        return self.pe[:, : x.size(1)]


class Positions(Holder):
    def forward(self, x):
        return x + self.layer(x)


class AddsTable(keras.Layer):
    def __init__(self, start=0):
        super().__init__(name="layer")
        self.start, self.pe = start, self.add_weight((1, 20, 6), name="pe")

    def call(self, x):
        return x + self.pe[:, self.start : self.start + x.shape[1]]


class Retries(Holder):
    def forward(self, x):
        try:
            return self.layer(x.mT, lengths=None)
        except TypeError:
            return self.layer(x)


def pooled(fill, before=1):
    def build(x):
        padded = keras.ops.pad(x, ((0, 0), (before, 2 - before), (0, 0)), constant_values=fill)
        return layers.MaxPooling1D(3, 2, name="layer")(padded)

    return build


def both_ways(x):
    return layers.Bidirectional(layers.LSTM(4), name="layer")(x)


POOL = Holder(nn.MaxPool1d(3, 2, 1))
DEPTHWISE = Holder(nn.Conv1d(6, 12, 3, groups=6))
# The source, its input's shape, a right port and a wrong twin.
TWINS = {
    "padded before pooling": (POOL, CHANNELS, pooled(-np.inf), pooled(0)),
    "padded on one side": (POOL, CHANNELS, pooled(-1e9), pooled(-1e9, before=2)),
    "last step": (Last(), STEPS, named(layers.LSTM, 4), named(layers.LSTM, 4, go_backwards=True)),
    "depthwise": (DEPTHWISE, CHANNELS, named(layers.DepthwiseConv1D, 3, depth_multiplier=2), named(layers.DepthwiseConv1D, 3, depth_multiplier=2, dilation_rate=2)),
    "adds the table": (Positions(Table()), STEPS, lambda x: AddsTable()(x), lambda x: AddsTable(1)(x)),
    "adds it once": (Positions(Table()), STEPS, lambda x: AddsTable()(x), lambda x: x + AddsTable()(x)),
    "called again": (Retries(nn.Linear(6, 5)), STEPS, named(layers.Dense, 5), lambda x: named(layers.Dense, 5)(2 * x)),
}  # fmt: skip


def passes(module, shape, build):
    model = functional(shape[1:] if shape == STEPS else shape[:0:-1], build)
    tf_models.assign(model, porting.dump(randomize(module)))
    return porting.compare(module, model, np.random.default_rng(1).normal(size=shape)).passed


@pytest.mark.parametrize("name", TWINS)
def test_a_right_port_passes_and_its_wrong_twin_does_not(name):
    module, shape, right, wrong = TWINS[name]
    assert passes(module, shape, right)
    assert not passes(module, shape, wrong)


def test_the_last_step_must_be_the_one_that_the_source_takes():
    assert passes(Last(True, None), STEPS, both_ways)
    assert not passes(Last(True, -1), STEPS, both_ways)
    assert not passes(Last(False, -2), STEPS, named(layers.LSTM, 4))


def test_a_depthwise_kernel_is_not_reshaped_into_another_layer():
    with pytest.raises(porting.PortError, match="wrong shape"):
        passes(
            Holder(nn.Conv1d(6, 6, 3, groups=6, bias=False)),
            CHANNELS,
            named(layers.Conv1D, 1, 3, use_bias=False),
        )


HAND_WRITTEN = """
import keras, torch

def source():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Conv1d(6, 4, 3, groups=2)), torch.randn(2, 6, 9)

def build():
    conv = keras.layers.Conv1D(4, 3, groups=2, name="conv")
    model = keras.Sequential([keras.Input((None, 6), name="x"), conv])
    model.torch_names = {"0": "conv"}
    return model

def with_xla():
    x = keras.Input((6, None), name="x")
    return keras.Model(x, keras.layers.Conv1D(4, 3, groups=2, data_format="channels_first", name="0")(x))
"""


def test_a_hand_written_port_is_checked_exported_and_restored(
    command, refused, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(HAND_WRITTEN)
    status, out, _ = command("parity", "mine.py:source", "mine.py")
    assert status == 0 and "4 of 4 pass (export)" in out, out
    assert "--weights" in refused("export", "mine.py", "-o", "served")
    assert command("dump", "mine.py:source", "-o", "w.npz")[0] == 0
    assert command("export", "mine.py", "--weights", "w.npz", "-o", "served")[0] == 0
    assert b"_XlaMustCompile" not in (tmp_path / "served/1/saved_model.pb").read_bytes()
    assert "needs XLA" in refused("export", "mine.py:with_xla", "--weights", "w.npz", "-o", "xla")
    assert (
        command(
            "restore", "mine.py", "--weights", "w.npz", "--like", "mine.py:source", "-o", "back"
        )[0]
        == 0
    )
    module, x = runpy.run_path("mine.py")["source"]()
    torch.testing.assert_close(torch.load("back/model.pt"), module.state_dict(), rtol=0, atol=0)
    found = porting.Served("served/1").run(x=x.mT.numpy())["output"]
    np.testing.assert_allclose(found, module(x).mT.detach(), atol=1e-5)
