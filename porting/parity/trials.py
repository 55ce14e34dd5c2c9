"""The audio that a reduced precision is calibrated on, and the other audio that it is judged on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from porting.parity.probes import QUIET, read_recording
from porting.voices import spoken_lines
from tf_models import SpeechModel

SPEECH, YOURS = "speech", "your recordings"
MIXTURE_SECONDS = 1.5  # a separator is slow, and its error is much the same from second to second
SHORT_SECONDS = (0.3, 0.5, 0.8)  # attention has less to average over, so its results are larger
OVERDRIVE = 4  # times full scale, before clipping
FAINT = 2.0**-15  # one step of 16 bits, where a norm's epsilon changes what the layers are given
NOISE = 10 ** (-10 / 20)  # of the speech's level


@dataclass(eq=False)
class Trial:
    group: str  # the clips of a group are judged together
    audio: np.ndarray
    text: str | None = None
    voices: Sequence[np.ndarray] = ()  # those that were mixed


def _speech(model: SpeechModel, purpose: str) -> list[Trial]:
    rate = model.description.sample_rate
    lines = spoken_lines(purpose, rate)
    if model.description.task != "separate":
        whole = model.single_pass
        return [Trial(SPEECH, x[:whole], text if len(x) <= whole else None) for x, text in lines]
    size = min(int(MIXTURE_SECONDS * rate), model.single_pass)
    pairs = [
        (a[:size], b[size : 2 * size])
        for (a, _), (b, _) in zip(lines, lines[1:] + lines[:1], strict=True)
    ]
    return [Trial(SPEECH, a + b, voices=(a, b)) for a, b in pairs]


def _short(model: SpeechModel, speech: Sequence[Trial], group: str) -> list[Trial]:
    """A piece of each clip."""
    rate, pieces = model.description.sample_rate, []
    for trial, seconds in zip(speech, SHORT_SECONDS, strict=True):
        start = min(rate // 2, len(trial.audio) // 4)  # past the silence before the first word
        size = max(int(seconds * rate), model.min_samples)
        audio, *voices = (x[start : start + size] for x in (trial.audio, *trial.voices))
        pieces += [Trial(group, audio, voices=voices)] * (len(audio) >= model.min_samples)
    return pieces


def trials(model: SpeechModel, purpose: str, recordings: Sequence[np.ndarray] = ()) -> list[Trial]:
    """Speech comes first. Each other group could push some product past its calibrated range."""
    speech, random = _speech(model, purpose), np.random.default_rng(list(purpose.encode()))
    clips, rate = [trial.audio for trial in speech], model.description.sample_rate
    # Counting a share of frames takes many. The short pieces have few, and on cut-off words any
    # rounding changes so many that a group of their own would rule out even bfloat16.
    counts_frames = model.description.task == "transcribe"
    stressed = clips if counts_frames and purpose == "check" else clips[:1]
    shortest = [clips[1][rate // 4 :][:size] for size in (model.min_samples, model.boundary)]
    pause = np.pad(clips[1], (0, len(clips[1]) // 2))[: model.single_pass]
    groups = {
        SPEECH: shortest,
        # A separator is unsure of what to put on the track that has nobody.
        "one voice": [trial.voices[0][:rate] for trial in speech if trial.voices],
        "loud": [np.clip(OVERDRIVE * x / np.abs(x).max(), -1, 1) for x in stressed],
        "quiet": [QUIET * x for x in stressed] + [QUIET / 10 * clips[1]],
        "faint": [FAINT * x / x.std() for x in stressed],
        "noisy": [
            x + NOISE * x.std() * random.standard_normal(len(x), np.float32) for x in stressed
        ],
        "silent": [pause, np.zeros(model.boundary, np.float32)],
        YOURS: recordings,
    }
    others = [Trial(group, x) for group, members in groups.items() for x in members]
    return speech + _short(model, speech, SPEECH if counts_frames else "short") + others


def shared_out(
    model: SpeechModel, files: Sequence[str | Path]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The user's recordings for the check and for calibration, in turn. A lone one is halved."""
    clips = list({x.tobytes(): x for x in (read_recording(model, f) for f in files)}.values())
    if len(clips) == 1 and len(clips[0]) >= 2 * model.boundary:
        clips = np.array_split(clips[0], 2)
    return clips[::2], clips[1::2]
