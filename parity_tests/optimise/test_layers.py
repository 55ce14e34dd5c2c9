"""The layers that an export has in place of the plain ones."""

import numpy as np
import pytest
import tensorflow as tf

import tf_models
from parity_tests.helpers import clip
from tf_models.layers import norms
from tf_models.layers.basic import ACTIVATIONS
from tf_models.layers.products import Dense
from tf_models.metrics import relative_error
from tf_models.optimise import kernels, onednn
from tf_models.optimise.attention import Mixing
from tf_models.optimise.convolutions import FoldedConvStack
from tf_models.optimise.folding import fold
from tf_models.optimise.grids import Seen, best_grid
from tf_models.optimise.int8 import Int8Dense
from tf_models.optimise.stored import FoldedDense


def grid_for(layer, x, vnni=True):
    return best_grid(layer.kernel.numpy().T, Seen(layer.fan_in, layer.units).add(x), vnni)


def in_int8(layer, x, vnni=True, *fused):
    return Int8Dense(layer, grid_for(layer, x, vnni), vnni, *fused)


def in_a_graph(layer, x):
    return tf.function(layer.call, autograph=False).get_concrete_function(x)(tf.constant(x)).numpy()


@pytest.fixture
def product():
    random, layer = np.random.default_rng(0), Dense("dense", 48, 40)
    kernel = random.normal(size=(48, 40)) * random.uniform(0.01, 1, 40)
    kernel[:, 7] = 0
    layer.kernel.assign(kernel)
    layer.bias.assign(random.normal(size=40))
    return layer, random.normal(1, 1, (200, 48)).astype(np.float32)


@pytest.mark.parametrize("vnni", [False, True])
@pytest.mark.parametrize("activation", [None, *onednn.ACTIVATIONS])
def test_both_int8_kernels_compute_what_calibration_measures(product, vnni, activation):
    layer, x = product
    reduced = in_int8(layer, x, vnni, activation)
    exact = ACTIVATIONS.get(activation, tf.identity)(layer(x)).numpy()
    assert relative_error(in_a_graph(reduced, x), reduced(x).numpy()) < 2e-4
    assert 1e-3 < relative_error(reduced(x).numpy(), exact) < 2e-2


@pytest.mark.parametrize("vnni", [False, True])
def test_a_relu_hands_on_the_next_products_bytes(product, vnni):
    layer, x = product
    hidden = np.maximum(layer(x).numpy(), 0)
    grid = grid_for(Dense("next", 40, 8), hidden)
    reduced = in_int8(layer, x, vnni, "relu", grid)
    found = in_a_graph(reduced, x)
    assert found.dtype == np.uint8 and np.mean(found != reduced(x).numpy()) < 1e-3
    assert relative_error(found * grid.sizes, hidden) < 2e-2


def test_one_wide_channel_does_not_coarsen_the_others(product):
    layer, x = product
    x[:, 3] *= 50
    layer.kernel.assign(layer.kernel.numpy() / np.where(np.arange(48) == 3, 50, 1)[:, None])
    assert relative_error(in_int8(layer, x)(x).numpy(), layer(x).numpy()) < 1e-2


@pytest.mark.parametrize("live", [0, 1, 4])
def test_channels_that_a_relu_never_opens_do_not_coarsen_the_others(product, live):
    layer, x = product
    x = np.maximum(x, 0) * (np.arange(48) < live)
    assert relative_error(in_int8(layer, x)(x).numpy(), layer(x).numpy()) < 1e-2


def test_after_an_activation_a_channel_has_room_past_what_calibration_saw(product):
    layer, x = product
    x = np.maximum(x, 0)
    x[0, 3] = 9 * x.max()
    other = x[1:] * np.where(np.arange(48) == 5, 3, 1).astype(np.float32)
    found = in_int8(layer, x)(other).numpy()
    assert relative_error(found, layer(other).numpy()) < 2e-2


@pytest.mark.parametrize("vnni", [False, True])
def test_values_past_the_range_are_clipped_and_no_sum_overflows(product, vnni):
    layer, x = product
    layer.kernel.assign(np.ones((48, 40)))
    far = np.repeat(np.float32([[1e3], [-1e3]]), 48, 1)
    found = in_a_graph(in_int8(layer, x, vnni), far)
    assert relative_error(found, layer(far.clip(x.min(), x.max())).numpy()) < 1e-2


def test_no_pair_of_weights_overflows_without_vnni(product):
    layer, x = product
    lone = np.where(np.arange(48) % 2, 0.01, 1)[:, None]
    layer.kernel.assign(layer.kernel.numpy() * np.where(np.arange(40) % 2, lone, 1))
    reduced, far = in_int8(layer, x, False), np.full((3, 48), 1e3, np.float32)
    weights = reduced.stored[0].numpy().astype(int)
    assert np.abs(weights).max() == 127 and np.abs(weights[::2] + weights[1::2]).max() <= 128
    assert relative_error(in_a_graph(reduced, far), reduced(far).numpy()) < 2e-4


@pytest.mark.parametrize("vnni", [False, True])
def test_peaks_in_any_channel_are_spread_by_a_rotation(vnni):
    random, layer = np.random.default_rng(0), Dense("dense", 512, 512)
    layer.kernel.assign(random.normal(size=(512, 512)))
    x = random.normal(size=(2, 600, 512)) * np.where(random.random((2, 600, 512)) < 2e-3, 25, 1)
    calibration, other = np.float32(x + random.normal(0, 9, 512))
    reduced, exact = in_int8(layer, calibration, vnni), layer(other).numpy()
    assert reduced.grid.form.rotates and reduced.grid.form.centre is not None
    found = in_a_graph(reduced, other)
    assert relative_error(found, reduced(other).numpy()) < 2e-4
    assert relative_error(found - exact.mean(0), exact - exact.mean(0)) < 4e-2


@pytest.mark.parametrize("kind", ["ctc", "large-bare"])
@pytest.mark.parametrize("with_onednn", [False, True])
def test_neither_tiles_nor_the_exporting_cpu_change_the_result(
    kind, with_onednn, port, monkeypatch
):
    monkeypatch.setattr(FoldedConvStack, "tile_tokens", 7)
    monkeypatch.setattr(FoldedDense, "transposed", with_onednn)
    monkeypatch.setattr(Mixing, "transposes", with_onednn)
    for module in (norms, kernels):
        monkeypatch.setattr(module, "onednn_is_on", lambda: with_onednn)
    monkeypatch.setattr(kernels, "WIDE", 1)
    model, audio = tf_models.load(port(kind)), clip(9973) + 0.3
    batch = tf.stack([audio, audio[::-1]]), tf.constant([9973, 7000])
    for exported in (fold(model), kernels.with_onednn(fold(model))):
        assert (
            relative_error(exported.forward(*batch).numpy(), model.forward(*batch).numpy()) < 2e-5
        )
