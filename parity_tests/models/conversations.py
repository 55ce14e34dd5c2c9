"""Seeded conversations in which something goes wrong, and how far their separation falls short."""

from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from porting.audio import read_audio
from tf_models.metrics import si_snr

RATE, LEVEL = 8000, 0.015
WINDOW = 13  # seconds: a window that touches a trouble reaches no farther from it
STRETCH = 24  # seconds: short enough for one exact pass, so the reference uses no windows
CALM = WINDOW + STRETCH


@dataclass
class Conversation:
    voices: np.ndarray  # [samples, speakers]
    noise: np.ndarray
    stretches: list  # (start, stop) in seconds, each a window or more from any trouble

    @property
    def mixture(self):
        return (self.voices.sum(1) + self.noise).astype(np.float32)


def span(start, stop):
    return slice(int(start * RATE), int(stop * RATE))


def real_voices(shared):
    clips = {}
    for file in sorted(shared.glob("speech/*.flac")):
        clips.setdefault(file.name.partition("-")[0], []).append(read_audio(file, RATE))
    return {name: np.concatenate(parts) for name, parts in clips.items()}


def talk(voice, seconds, rng):
    """Phrases cut at random, so that no two windows hold the same audio."""
    sizes = rng.integers(2 * RATE, 4 * RATE, int(seconds) // 2 + 1)
    phrases = [np.roll(voice, rng.integers(len(voice)))[:size] for size in sizes]
    return np.concatenate(phrases)[span(0, seconds)] * LEVEL / voice.std()


def take_turns(voices, rng):
    """Turns of 3 to 9 s, which overlap or leave a gap."""
    speaking, at, who = np.zeros(voices.shape, bool), 0.0, rng.integers(2)
    while at * RATE < len(voices):
        stop = at + rng.uniform(3, 9)
        speaking[span(at, stop), who] = True
        at, who = stop + rng.uniform(-1, 1), 1 - who
    return voices * speaking


def sound(kind, samples, rng):
    """A noise of unit power."""
    white, time = rng.normal(size=samples), np.arange(samples) / RATE
    noise = {
        "white": white,
        "rumble": np.convolve(white, 0.97 ** np.arange(200), "same"),
        "knocks": white * np.exp(-20 * (time % 0.4)),
        "hum": sum(np.sin(2 * np.pi * 50 * n * time) / n for n in (1, 3, 5, 7)),
        "beeps": np.sin(2 * np.pi * rng.uniform(400, 1200) * time) * (time % 1 < 0.5),
    }[kind]
    return noise / noise.std()


NOISES = ["white", "rumble", "knocks", "hum", "beeps"]
# name: (at the very start, shortest and longest in seconds, gain of each voice meanwhile,
#        RMS of the noise, decibels from then on)
TROUBLES = {
    "bang": (False, 0.3, 2, (1, 1), 0.3, 0),
    "level drops": (False, 0, 0, (1, 1), 0, -20),
    "one voice pauses": (False, 120, 200, (1, 0), 0, 0),
    "bang at the start": (True, 0.3, 2, (1, 1), 0.3, 0),
    "long noise": (False, 30, 70, (1, 1), 0.15, 0),
    "level rises": (False, 0, 0, (1, 1), 0, 20),
    "digital silence": (False, 60, 180, (0, 0), 0, 0),
    "faint hiss": (False, 120, 180, (0, 0), 3e-4, 0),
    "one voice enters late": (True, 50, 90, (1, 0), 0, 0),
    "long noise at the start": (True, 15, 40, (1, 1), 0.15, 0),
    "faint hiss at the start": (True, 20, 60, (0, 0), 3e-4, 0),
    "noise in a pause, then quieter": (False, 20, 60, (0, 0), 0.1, -12),
    "one voice pauses, then louder": (False, 60, 120, (0, 1), 1e-4, 12),
}


def conversation(pair, trouble, seed, turns=False):
    rng = np.random.default_rng(seed)
    first, shortest, longest, gains, rms, decibels = TROUBLES[trouble]
    start = 0 if first else CALM + rng.uniform(0, 12)
    stop = start + rng.uniform(shortest, longest)
    end = stop + CALM + STRETCH * first
    voices = np.stack([talk(voice, end, rng) for voice in pair], 1)
    during, noise = span(start, stop), np.zeros(len(voices))
    lone = voices[during] * gains
    voices = take_turns(voices, rng) if turns else voices
    if not all(gains):
        voices[during] = lone
    if rms:
        kind = rng.choice(NOISES) if rms > LEVEL else "white"
        noise[during] = rms * sound(kind, len(noise[during]), rng)
    voices[during.stop :] *= 10 ** (decibels / 20)

    stretches = [] if first else [(0, STRETCH)]
    if sum(gains) == 1:
        stretches.append((stop - CALM, stop - WINDOW))
    stretches += pairwise(np.arange(stop + WINDOW, end + 1, STRETCH))
    return Conversation(voices, noise, stretches)


def scores(tracks, voices):
    """For each speaker order, the mean SI-SNR of the voices that speak."""
    speaking = np.flatnonzero(voices.any(0))
    return np.array(
        [
            np.mean([si_snr(tracks[:, order[n]], voices[:, n]) for n in speaking])
            for order in permutations(range(voices.shape[1]))
        ]
    )


def compare(talk, tracks, separate):
    """Each stretch's score in `tracks`, under one order for all, and when separated alone."""
    mixture, parts = talk.mixture, [span(*stretch) for stretch in talk.stretches]
    found = np.array([scores(tracks[part], talk.voices[part]) for part in parts])
    alone = np.array([scores(separate(mixture[part]), talk.voices[part]).max() for part in parts])
    return found[:, (found - alone[:, None]).min(0).argmax()], alone


def drawn(voices, seed):
    """The suite's conversation number `seed`, and its name. Troubles come round in turn."""
    trouble, turns = list(TROUBLES)[seed % len(TROUBLES)], seed % 3 == 2
    names = np.random.default_rng([seed, 0, 1]).choice(list(voices), 2, replace=False)
    title = f"{seed}: {trouble}, {' and '.join(names)} {'in turns' if turns else 'at once'}"
    return conversation([voices[name] for name in names], trouble, seed, turns), title
