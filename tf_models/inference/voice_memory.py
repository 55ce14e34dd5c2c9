"""What a long separation remembers of the voice on each track.

Nothing here depends on the level of the recording, and a window teaches only as much as it
sounds like speech. So a noise cannot displace a voice, and a pause does not wear it away.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_models.layers.basic import Tensor

FRAME_SECONDS, EXCERPT_FRAMES = 0.032, 62  # an excerpt lasts about 2 s
BINS = 128  # up to 4 kHz, whatever the sample rate
NOISE_MOTION, SPEECH_MOTION = 0.02, 0.06  # see `_speech`
FORGETTING = 0.4  # the share of the past that one unit of evidence displaces
ENOUGH = 0.15  # the evidence from which a voice counts as known: a few seconds of speech
CLEAR = 0.55  # no excerpt claims more, so that a siren that passed for speech is soon replaced
STRANGER, FARTHEST = 1.0, 4.0  # distances between spectra: of two typical voices, and the cap
ABSENT = 3.0  # how many times farther from a window than the nearest voice an absent one is
TINY = 1e-30


class Memory(NamedTuple):
    """One row for each track. No size depends on the length of the recording."""

    spectra: Tensor  # [speakers, bins], the voice's mean log spectrum
    evidence: Tensor  # [speakers], how much speech that mean rests on
    excerpts: Tensor  # [speakers, samples], its clearest moment, at unit power
    claims: Tensor  # [speakers], what another moment must beat


class Heard(NamedTuple):
    """One window, in the order of its tracks."""

    voices: Memory  # as if this window were all there is
    amounts: Tensor  # [speakers], from 0 to 1: how much of the window each track fills
    blend: Tensor  # [1, bins], the mean log spectrum of all tracks together


def blank(speakers: int, frame: int) -> Memory:
    spectra = tf.zeros([speakers, min(frame // 2 + 1, BINS)])
    excerpts = tf.zeros([speakers, EXCERPT_FRAMES * frame])
    return Memory(spectra, tf.zeros([speakers]), excerpts, tf.zeros([speakers]))


def listen(tracks: Tensor, frame: int) -> Heard:
    """Describe [speakers, samples]."""
    tracks = _unit_power(tracks)
    rows = tf.concat([tracks, tf.reduce_sum(tracks, 0, keepdims=True)], 0)
    frames = tf.shape(rows)[1] // frame
    rows = tf.reshape(rows[:, : frames * frame], [tracks.shape[0] + 1, frames, frame])
    taper = np.hanning(frame + 2)[1:-1].astype(np.float32)
    power = tf.square(tf.abs(tf.signal.rfft(rows * taper, [frame])[..., :BINS]))
    energy = tf.reduce_sum(power, 2) + 1e-12
    shapes = tf.math.log(power / energy[..., None] + 1e-5)

    # A frame counts for a track as far as the track is loud and has the frame to itself.
    total = tf.reduce_sum(energy[:-1], 0)
    presence = tf.sqrt(energy) * (energy / total)
    weights = presence / tf.reduce_sum(presence, 1, keepdims=True)
    spectra = tf.reduce_sum(weights[..., None] * shapes, 1)
    speech = _speech(shapes - spectra[:, None], weights)[:-1]
    amounts = tf.reduce_mean(presence[:-1], 1) * tf.math.rsqrt(tf.reduce_mean(total))
    excerpts, clarity = _clearest(tracks, presence[:-1], total, frame)
    voices = Memory(spectra[:-1], speech * amounts, excerpts, speech * clarity)
    return Heard(voices, amounts, spectra[-1:])


def _speech(deviations: Tensor, weights: Tensor) -> Tensor:
    """How much each row is like speech, from almost 0 to 1.

    The spectrum of speech strays from its mean for several frames at a time. That of a noise, of
    any colour or rhythm, strays anew in each frame, and that of a tone not at all.
    """
    deviations = tf.tanh(deviations / 3)
    lasting = tf.reduce_mean(deviations[:, 1:] * deviations[:, :-1], 2)
    motion = tf.reduce_sum(weights[:, 1:] * lasting, 1)
    # Never 0, so that other sounds are tracked in a recording that holds no speech.
    return tf.clip_by_value((motion - NOISE_MOTION) / (SPEECH_MOTION - NOISE_MOTION), 1e-4, 1.0)


def _clearest(tracks: Tensor, presence: Tensor, total: Tensor, frame: int) -> tuple[Tensor, Tensor]:
    """The excerpt that each track fills most evenly and alone, and how well, from 0 to 1."""
    spans = tf.range(tf.size(total) - EXCERPT_FRAMES + 1)[:, None] + tf.range(EXCERPT_FRAMES)
    # Against the window's level too, or the faint background of a pause could win.
    level = tf.maximum(tf.reduce_mean(tf.gather(total, spans), 1), tf.reduce_mean(total))
    clarity = tf.reduce_mean(tf.gather(presence, spans, axis=1), 2) * tf.math.rsqrt(level)
    starts = frame * tf.argmax(clarity, 1, output_type=tf.int32)
    excerpts = tf.gather(tracks, starts[:, None] + tf.range(EXCERPT_FRAMES * frame), batch_dims=1)
    return _unit_power(excerpts, 1), tf.minimum(tf.reduce_max(clarity, 1), CLEAR)


def rms(x: Tensor, axis: int | None = None) -> Tensor:
    return tf.sqrt(tf.reduce_mean(tf.square(x), axis, keepdims=True))


def _unit_power(x: Tensor, axis: int | None = None) -> Tensor:
    return x / (rms(x, axis) + 1e-15)  # fainter samples have no square in float32


def _distances(known: Tensor, found: Tensor) -> Tensor:
    """[known, bins] and [found, bins] -> [known, found]"""
    return tf.math.reduce_variance(known[:, None] - found, 2)


def recall(memory: Memory) -> Tensor:
    """[speakers, samples] that add up to unit power at most. A doubtful excerpt is faint."""
    gains = memory.claims / CLEAR * memory.claims.shape[0] ** -0.5
    return memory.excerpts * gains[:, None]


def likeness(memory: Memory, heard: Heard) -> Tensor:
    """[known, found]: above 0 if the found track is more like that voice than a stranger is."""
    sure = memory.evidence / (tf.reduce_max(memory.evidence) + TINY)
    distances = tf.minimum(_distances(memory.spectra, heard.voices.spectra), FARTHEST)
    return sure[:, None] * (STRANGER - distances) * heard.amounts


def learn(memory: Memory, heard: Heard, order: Tensor) -> Memory:
    """Add a window whose track `order[k]` is the voice on track k."""
    new = Memory(*(tf.gather(part, order) for part in heard.voices))
    # A separator splits a lone voice over its tracks. The parts must not replace absent voices.
    distances = _distances(memory.spectra, heard.blend)[:, 0]
    absent = (distances > ABSENT * tf.reduce_min(distances)) & (memory.evidence > ENOUGH)
    evidence, claims = tf.where(absent, 0.0, new.evidence), tf.where(absent, 0.0, new.claims)

    kept = 1 - FORGETTING * evidence
    total = kept * memory.evidence + evidence
    spectra = memory.spectra + (evidence / (total + TINY))[:, None] * (new.spectra - memory.spectra)
    better = claims > kept * memory.claims
    excerpts = tf.where(better[:, None], new.excerpts, memory.excerpts)
    return Memory(spectra, total, excerpts, tf.maximum(claims, kept * memory.claims))
