"""The served graph: its checks, its signatures and long recordings."""

import io

import numpy as np
import pytest
import soundfile
import tensorflow as tf

import tf_models
from parity_tests.helpers import clip, reference
from porting import PortError, sources
from porting.runners.batches import padded, trimmed
from porting.runners.served import FEW_PASSES, Served
from porting.voices import voices
from tf_models.inference.speaker_tracking import match_levels, separate_in_windows
from tf_models.metrics import relative_error, si_snr


def wav(audio, rate):
    file = io.BytesIO()
    soundfile.write(file, audio, rate, "PCM_16", format="WAV")
    return file.getvalue()


def quantized(audio):
    return (np.round(audio * 32768) / 32768).astype(np.float32)


@pytest.mark.parametrize(("kind", "shortest"), [("sepformer", 8), ("ctc", 525)])
def test_bad_input_gives_a_clear_error(kind, shortest, served, port):
    good, model = clip(2000)[None], tf_models.load(port(kind))
    for audio, lengths, message in [
        (good[:, :0], [0], "too short"),
        (good[:, : shortest - 1], [shortest - 1], f"too short: the model needs {shortest}"),
        (good, [-5], "too short"),
        (good, [2001], "beyond the end"),
        (good, [2000, 2000], "lengths .batch."),
        (good[:0], [], "at least one row"),
        (np.where(np.arange(2000) == 7, np.nan, good), [2000], "not finite"),
        (good + np.inf, [2000], "not finite"),
    ]:
        with pytest.raises(PortError, match=message):
            served(kind).run(audio=audio, lengths=np.array(lengths, np.int32))
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            model((audio.astype(np.float32), np.array(lengths, np.int32)))
    for audio in (good[0], np.stack([good, good], -1)):
        with pytest.raises(PortError, match=r"audio must be \[batch, samples\]"):
            served(kind).run(audio=audio, lengths=np.array([2000]))


def test_too_long_is_refused(served):
    samples = 6 * 3600 * 8000 + 1
    with pytest.raises(PortError, match="too long.*6 hours"):
        served("sepformer").run(
            audio=np.zeros((1, samples), np.float32), lengths=np.array([samples])
        )


def test_separate_keeps_levels_and_never_clips(served):
    first, second = voices(8000)
    clips = [first + 0.4 * second, 40 * (first + second), np.zeros(900, np.float32)]
    level, loud, silent = (
        row["sources"] for row in trimmed(served("demo").run("separate", **padded(clips, 0.9)))
    )
    decibels = 20 * np.log10(np.sort(level.std(0)) / [0.4 * second.std(), first.std()])
    assert np.abs(decibels).max() < 2  # the demo model separates to about 10 dB
    both = np.stack([first, 0.4 * second], 1)[None]
    exact = match_levels(tf.constant(both * np.float32([-7, 9])), both.sum(2))
    assert relative_error(exact.numpy(), both) < 1e-3
    assert 0.99 < np.abs(loud).max() < 1
    assert not silent.any()


def test_wav_signatures(served):
    left, right = quantized(clip(6000)), quantized(clip(6000, start=20000))
    stereo, clips = np.stack([left, right], 1), [(left + right) / 2, left[:4000]]
    for kind, task in (("ctc", "transcribe"), ("speechbrain-classifier", "classify")):
        found = served(kind).run(f"{task}_wav", wav=[wav(stereo, 16000), wav(clips[1], 16000)])
        np.testing.assert_equal(found, served(kind).run(task, **padded(clips)))
    assert found["label"][0].decode() in ("calm", "<b>angry</b>", "happy", "sad")
    np.testing.assert_allclose(found["scores"].sum(1), 1, rtol=1e-6)

    found = served("demo").run("separate_wav", wav=[wav(stereo, 8000), wav(clips[1], 8000)])
    for files, row in zip(
        found["sources_bytes"],
        trimmed(served("demo").run("separate", **padded(clips))),
        strict=True,
    ):
        tracks = np.stack([soundfile.read(io.BytesIO(file))[0] for file in files], 1)
        np.testing.assert_allclose(tracks, row["sources"], atol=1 / 32768)
    with pytest.raises(PortError, match="must be 8000 Hz"):
        served("demo").run("separate_wav", wav=[wav(left, 44100)])


def test_forty_seconds_are_one_exact_pass(source, served):
    audio = clip(40 * 16000)
    found = served("ctc").run(**padded([audio]))["logits"][0]
    assert relative_error(found, reference(sources.read(source("ctc")), audio)) < 2e-5


@pytest.mark.parametrize("samples", [40 * 16000 + 1, 70 * 16000, 1_234_567])
def test_no_frame_is_lost_or_doubled_at_seams(samples, port):
    model = tf_models.load(port("ctc"))

    def first_samples(audio, _):
        return audio[:, : model.output_lengths(audio.shape[1]) * 320 : 320, None]

    frames = model.infer(first_samples, tf.range(float(samples))[None], tf.constant([samples]))
    np.testing.assert_array_equal(frames[0, :, 0], 320 * np.arange((samples - 525) // 320 + 1))


@pytest.mark.parametrize("kind", ["sepformer", "ctc", "native", "speechbrain-classifier"])
def test_long_and_short_rows_share_a_batch(kind, served, port):
    model = tf_models.load(port(kind))
    clips = [clip(3000), clip(55 * model.description.sample_rate)]
    together = trimmed(served(kind).run(**padded(clips, 0.9)))
    for audio, row in zip(clips, together, strict=True):
        assert relative_error(row[model.description.output], model(audio[None])[0].numpy()) < 1e-4


def test_tracks_survive_a_separator_that_swaps_and_rescales_them():
    time = np.arange(100_000)
    low = np.sin(time * 0.05) * (time % 30_000 < 14_000)  # turns, with pauses across seams
    high = np.sin(time * 2.5) * (time % 30_000 > 17_000) + np.sin(time * 2.5) * (time < 3000)
    calls = []

    def split_by_pitch(audio, _):
        calls.append(audio.shape[1])
        spectrum = np.fft.rfft(audio[0])
        below = np.fft.irfft(
            spectrum * (np.arange(len(spectrum)) < len(spectrum) / 3), len(audio[0])
        )
        tracks = [3 * below, -0.5 * (audio[0] - below)][:: (-1) ** len(calls)]
        return tf.constant(np.stack(tracks, 1)[None], tf.float32)

    mixture = tf.constant((low + high)[None], tf.float32)
    found = separate_in_windows(split_by_pitch, mixture, tf.constant([100_000]), 2, 500, 20_000)[
        0
    ].numpy()
    assert len(calls) > 10 and max(calls) <= 15 * 500
    assert relative_error(found, np.stack([high, low], 1)) < 0.02


def test_speakers_who_take_turns_stay_on_their_tracks(served):
    seconds = np.arange(100 * 8000) / 8000
    first, second = (np.resize(voice, len(seconds)) for voice in voices(8000))
    turns = [first * (seconds % 40 < 20), second * ((seconds % 40 > 26) | (seconds < 5))]
    found = served("demo").run("separate", **padded([sum(turns)]))["sources"][0]
    assert (
        max(min(map(si_snr, tracks, turns, strict=True)) for tracks in (found.T, found.T[::-1])) > 8
    )


def test_keras_model_takes_any_length_without_retracing(port):
    model = tf_models.load(port("sepformer"))
    for rows, samples in ((1, 100), (3, 777), (2, 4001)):
        assert model(np.ones((rows, samples))).shape == (rows, samples, 2)
    assert model._graph.experimental_get_tracing_count() == 1
    assert model.predict(np.ones((5, 300)), batch_size=2, verbose=0).shape == (5, 300, 2)


@pytest.mark.parametrize("kind", ["sepformer", "ctc"])
def test_a_quick_start_gives_what_the_server_does(kind, served):
    passes = tf.compat.v1.ConfigProto.FromString(FEW_PASSES).graph_options.rewrite_options
    assert passes.disable_tfg_optimizer and passes.meta_optimizer_iterations == passes.ONE
    feeds = padded([clip(4000), clip(3500)])
    quick = Served(served(kind).path, quick_start=True).run(**feeds)
    for name, expected in served(kind).run(**feeds).items():
        assert relative_error(quick[name], expected) < 1e-6
