"""Long separation: a trouble harms its own window at most, and the speakers keep their tracks.

PORT_WEIGHTS_CONVERSATIONS=39 runs that many seeded conversations, and `-rP` shows their scores.
"""

import os

import numpy as np
import pytest
import tensorflow as tf

from parity_tests.models.conversations import RATE, compare, conversation, drawn, real_voices
from porting.runners.batches import padded
from porting.voices import voices
from tf_models.inference.speaker_tracking import separate_in_windows
from tf_models.metrics import relative_error

COUNT = int(os.environ.get("PORT_WEIGHTS_CONVERSATIONS", 2))


def check_one_decibel(talk, title, demo):
    def separate(audio):
        return demo.run("separate", **padded([audio]))["sources"][0]

    as_written = np.round(separate(talk.mixture) * 32768) / 32768
    found, alone = compare(talk, as_written, separate)
    print(f"{title}: {found.round(1)} dB, alone {alone.round(1)}, {(found - alone).min():+.2f}")
    assert (found >= alone - 1).all()


@pytest.mark.parametrize("trouble", ["bang at the start", "level drops"])
@pytest.mark.long
def test_bundled_voices(trouble, served):
    check_one_decibel(conversation(voices(RATE), trouble, seed=0), trouble, served("demo"))


@pytest.mark.parametrize("seed", range(COUNT))
@pytest.mark.full
def test_real_voices(seed, shared, served):
    check_one_decibel(*drawn(real_voices(shared), seed), served("demo"))


def band_splitter(speakers):
    """A perfect separator of voices that have a band each, in an order and at gains of its own."""

    def step(audio, _):
        spectrum = tf.signal.fft(tf.cast(audio[0], tf.complex64))
        size = tf.size(spectrum)
        band = tf.minimum(tf.range(size), size - tf.range(size)) * 2 * speakers // (size + 1)
        masks = tf.one_hot(band, speakers, axis=0)
        tracks = tf.math.real(tf.signal.ifft(spectrum * tf.cast(masks, tf.complex64)))
        gains = tf.random.uniform([speakers, 1], 1.0, 3.0, seed=0)
        return tf.transpose(-gains * tf.random.shuffle(tracks, seed=0))[None]

    return step


@pytest.mark.parametrize("speakers", [1, 3, 8])
def test_any_number_of_speakers_outlasts_a_bang_and_a_silence(speakers):
    rate, rng = 2000, np.random.default_rng(0)
    seconds = np.arange(150 * rate)[:, None] / rate
    pitch = np.repeat(rng.uniform(0.3, 0.7, (150 * 5, speakers)), rate // 5, 0)
    tracks = np.sin(np.cumsum(np.pi * (np.arange(speakers) + pitch) / speakers, 0))
    tracks *= np.select([seconds < 60, seconds < 110], [0.01, 0], 0.001)
    bang = rng.normal(size=len(tracks)) * (abs(seconds[:, 0] - 30) < 0.5)
    audio = tf.constant((tracks.sum(1) + bang)[None], tf.float32)

    traces = []

    def step(audio, lengths):
        traces.append(audio)
        return band_splitter(speakers)(audio, lengths)

    @tf.function(autograph=False, input_signature=[tf.TensorSpec([None, None])])
    def separate(audio):
        return separate_in_windows(step, audio, tf.shape(audio)[1:], speakers, rate, 40 * rate)

    tf.random.set_seed(0)
    found = separate(audio)[0].numpy()
    assert len(traces) == 1
    order = (tracks[: 10 * rate].T @ found[: 10 * rate]).argmax(1)
    for start, stop in ((0, 16), (44, 60), (110, 150)):
        part = slice(start * rate, stop * rate)
        assert relative_error(found[part, order], tracks[part]) < 0.1


def test_a_batch_that_fits_is_one_untouched_pass():
    audio, lengths = tf.random.stateless_normal([3, 4000], [0, 0]), tf.constant([4000, 3500, 3100])

    def step(audio, lengths):
        return tf.stack([7 * audio, audio**2 + tf.cast(lengths, tf.float32)[:, None]], 2)

    found = separate_in_windows(step, audio, lengths, 2, 100, 4000)
    np.testing.assert_array_equal(found, step(audio, lengths))
