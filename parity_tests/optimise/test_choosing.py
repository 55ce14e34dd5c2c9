"""Which products get which precision."""

import numpy as np
import tensorflow as tf

import tf_models
from parity_tests.helpers import clip
from tf_models.metrics import relative_error
from tf_models.optimise.calibration import harms, one_pass
from tf_models.optimise.choosing import Chooser
from tf_models.optimise.folding import fold
from tf_models.optimise.reducing import bounded, reducible
from tf_models.optimise.search import most_steps, ranked
from tf_models.optimise.swapping import replace_named


def test_steps_are_ranked_by_harm_for_the_time_saved():
    ladders = {name: ["bfloat16", "int8"] for name in "abc"}
    harm = {("a", "bfloat16"): 1, ("a", "int8"): 900, ("b", "bfloat16"): 40, ("b", "int8"): 30}
    harm |= {("c", "bfloat16"): 200, ("c", "int8"): 400}
    steps = ranked(ladders, {"a": 1, "b": 1, "c": 50}, harm)
    assert "".join(name for name, _ in steps) == "accbba"
    assert [precision for name, precision in steps if name == "b"] == ["bfloat16", "int8"]


def test_the_count_of_steps_lies_between_the_measurements():
    errors = np.sqrt(np.arange(101.0))
    assert most_steps(errors, {0: 0, 100: 2}, 1) == 25
    assert most_steps(errors, {0: 0, 25: 0.5, 100: 2}, 1) == 44
    assert most_steps(errors, {0: 0, 16: 1.01, 25: 0.9, 100: 2}, 1) == 15
    assert most_steps(errors, {0: 0, 100: np.inf}, 1) == 0


def test_one_backward_pass_foretells_each_products_harm(port):
    folded, audio = fold(tf_models.load(port("ctc"))), clip(32000)
    layers, exact = reducible(folded), one_pass(folded, audio).numpy()
    names = bounded(folded)[:4]
    rivals = {name: layers[name].cast(tf.float32) for name in names}
    random = np.random.default_rng(0)
    for rival, size in zip(rivals.values(), (1e-5, 1e-2, 1e-4, 1e-3), strict=True):
        rival.stored[0].assign_add(size * random.standard_normal(rival.stored[0].shape, np.float32))
    foretold = harms(folded, {name: {"": rival} for name, rival in rivals.items()}, [audio] * 4)
    for name, rival in rivals.items():
        measured = relative_error(
            one_pass(replace_named(folded, {name: rival}), audio).numpy(), exact
        )
        assert 0.5 < (foretold[name, ""] / 4) ** 0.5 / measured < 2


def test_the_product_that_does_the_harm_is_found(port):
    model = tf_models.load(port("ctc"))
    # Two huge channels that cancel: nothing in float32, and ruinous in any less.
    block = model.encoder.blocks[1]
    kernel, bias, after = (w.numpy() for w in (*block.expand.weights, block.contract.kernel))
    kernel[:, 1], bias[:2], after[0], after[1] = 1.001 * kernel[:, 0], 3, 3000, -3000
    after[:2] *= np.cos(np.arange(after.shape[1]))
    for weight, value in zip(
        (*block.expand.weights, block.contract.kernel), (kernel, bias, after), strict=True
    ):
        weight.assign(value)

    def risk(found, expected):
        return max(map(relative_error, found, expected, strict=True))

    plan = Chooser(lambda: model, ["int8"], [clip(16000)], 1, risk).choose(0.1)
    kept = [name for name in plan.grids if plan.precisions[name] != "int8"]
    assert any(name.endswith("layers/1/feed_forward/output_dense") for name in kept)
    assert len(plan.names("int8")) >= len(plan.grids) - 2


def test_only_products_after_a_layer_norm_may_be_int8(port):
    for kind in ("ctc", "sepformer", "unusual-sepformer"):
        model = tf_models.load(port(kind))
        names = bounded(fold(model))
        assert names and all("/layers/" in name for name in names)
    post_norm = not model.description.config.masknet.intra.pre_norm
    assert post_norm and not any("intra_mdl/mdl/layers/0/self_att" in name for name in names)
