"""The gate for reduced precisions: its audio, and that each of its measures can fail."""

import numpy as np
import pytest
import soundfile

import tf_models
from parity_tests.helpers import clip
from porting.parity.criteria import criterion
from porting.parity.gate import Gate
from porting.parity.trials import Trial, shared_out, trials


@pytest.fixture(scope="module")
def model(port):
    return lambda kind: tf_models.load(port(kind))


def failed(measures):
    return {name for name, measure in measures.items() if not measure.passed}


def test_no_clip_is_in_both_calibration_and_the_check(model, tmp_path):
    ctc, files = model("ctc"), [tmp_path / f"{name}.wav" for name in "abcd"]
    for file, start in zip(files, (0, 0, 3000, 6000), strict=True):  # the second is a copy
        soundfile.write(file, clip(30000, start=start), 16000, "FLOAT")
    for given, counts in ((files, (2, 1)), (files[:2], (1, 1)), ([], (0, 0))):
        check, calibration = shared_out(ctc, given)
        assert (len(check), len(calibration)) == counts
        sides = trials(ctc, "check", check), trials(ctc, "calibration", calibration)
        first, second = ({t.audio.tobytes() for t in side if t.audio.any()} for side in sides)
        assert not first & second
        assert {t.group for t in sides[0]} >= {"speech", "loud", "quiet", "noisy", "silent"}
        assert 8000 in [len(t.audio) for t in sides[0] if t.group == "speech"]


@pytest.mark.parametrize(
    "group", ["speech", "short", "loud", "quiet", "noisy", "silent", "your recordings"]
)
@pytest.mark.parametrize("factor", [1.02, np.nan])
def test_an_error_in_any_one_group_fails_that_group(model, group, factor):
    gate = Gate(model("large-bare"), [clip(9000)], lambda audio: audio[:, None])
    found = [gate.expected(t) * (factor if t.group == group else 1.005) for t in gate.trials]
    checks = gate.checks(found, "export")
    assert [check.name.partition(":")[0] for check in checks if not check.passed] == [group]


def test_a_separator_is_also_tried_on_one_voice(model):
    for purpose in ("calibration", "check"):
        members = trials(model("sepformer"), purpose)
        voices = [t.voices[0][:8000] for t in members if t.group == "speech" and t.voices]
        np.testing.assert_array_equal([t.audio for t in members if t.group == "one voice"], voices)
        assert len(voices) == 3


def test_a_small_error_that_costs_separation_fails(model):
    voices = np.random.default_rng(0).standard_normal((2, 8000))
    expected, trial = (
        (voices + 0.01 * voices[::-1]).T,
        Trial("", voices.sum(0), voices=list(voices)),
    )
    judge = criterion(model("sepformer").task).judge
    assert not failed(judge([trial], [1.005 * expected], [expected]))
    assert failed(judge([trial], [expected + 0.001 * voices[::-1].T], [expected])) == {
        "change in SI-SNRi, dB"
    }


def test_changed_frames_and_added_word_errors_fail(model):
    task = model("ctc").task
    spellings, judge = task.description.spellings, criterion(task).judge
    ids = np.repeat([spellings.index(letter) for letter in "AT TOE"], 100)

    def verdict(frames, token):
        changed = np.where(np.isin(np.arange(len(ids)), frames), spellings.index(token), ids)
        found, expected = (np.eye(len(spellings), dtype=np.float32)[x] for x in (changed, ids))
        return failed(judge([Trial("", ids, "At toe.")], [found], [expected]))

    assert verdict(range(94, 100), "T") == set()
    assert verdict(range(93, 100), "T") == {"share of frames changed"}
    assert verdict([50], "E") == {"more word errors"}


@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_a_few_hundred_frames_foretell_the_share_that_changes(model, noise):
    random, judge = np.random.default_rng(0), criterion(model("ctc").task)
    expected = 3 * random.standard_normal((200_000, 8))
    found = expected + noise * random.standard_normal(expected.shape)
    share = np.mean(found.argmax(1) != expected.argmax(1))
    for start in range(0, 2500, 500):
        part = slice(start, start + 500)
        assert 0.6 < 0.01 * judge.risk([found[part]], [expected[part]]) / share < 1.6


def test_changed_labels_and_scores_fail(model):
    judge, logits = criterion(model("mms-classifier").task).judge, np.float32([1, 1.001, 0, 0])
    for change, expected in [
        ([0, 0.01, 0, 0], set()),
        ([0.002, 0, 0, 0], {"share of labels changed"}),
        ([0, 0.1, 0, 0], {"change in scores"}),
    ]:
        assert failed(judge([], [logits + np.float32(change), logits], [logits] * 2)) == expected
