"""Upstream's own models, from one example to the export and the .keras file."""

import gc

import keras
import pytest
import torch

import porting
from parity_tests.generate.helpers import assert_same, in_torch
from parity_tests.generate.zoo import ZOO
from porting.generate.runtime.recurrence import bidirectional
from porting.store.own_code import run_file


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n == "distilbert" else pytest.mark.long) for n in ZOO]
)
def test_model(name, tmp_path):
    torch.manual_seed(0)
    make, inputs, steps = ZOO[name]
    module = make().eval()
    for key, tensor in module.state_dict(keep_vars=True).items():
        if tensor.requires_grad or "running" in key:
            tensor.data += (
                0.3 * torch.rand_like(tensor)
                if "running" in key
                else 0.1 * torch.randn_like(tensor)
            )
    report = porting.generate(module, *inputs(1, steps), out=tmp_path)
    assert report.passed and not report.caveats, str(report)

    run_file(tmp_path / "model.py")
    model = keras.saving.load_model(tmp_path / "model.keras")
    served = porting.Served(tmp_path / "serving/1")
    tolerance = 2e-3 if name == "xvector" else 3e-5  # its pooling adds noise
    for batch, length in ((1, steps * 2 // 3), (4, steps * 3 // 2 + 1)):
        given = inputs(batch, length)
        feeds = {key: x.numpy() for key, x in zip(model.signature, given, strict=True)}
        for found in (served.run(**feeds), model(feeds)):
            assert_same(found, in_torch(module, *given), tolerance)


class BothWays(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.parts = []
        for units in range(1, 7):
            self.parts.append(bidirectional(keras.layers.LSTM(units), str(units)))
            gc.collect()


@pytest.mark.filterwarnings("ignore:You are saving a model that has not yet been built")
def test_each_bidirectional_layer_loads_as_itself(tmp_path):
    BothWays().save(file := tmp_path / "model.keras")
    parts = keras.saving.load_model(file, {"BothWays": BothWays}).parts
    found = [(x.forward_layer.units, x.backward_layer.units) for x in parts]
    assert found == [(units, units) for units in range(1, 7)]
