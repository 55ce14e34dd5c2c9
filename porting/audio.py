"""Audio files in, at a model's rate, and the bundled voices."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

from weights import DEMO, Description, PortError
from weights.errors import explained
from weights.weight_map import MAX_SECONDS

BLOCK = 1 << 18


def read_audio(path: str | Path, rate: int, max_seconds: float | None = None) -> np.ndarray:
    """Mono float32 at `rate`. Read in blocks, so that only the result is ever held whole."""
    with (
        explained(f"{path} cannot be read as audio", "Convert it to WAV or FLAC."),
        open(path, "rb") as raw,
        soundfile.SoundFile(raw) as file,
    ):
        if max_seconds is None and file.frames > MAX_SECONDS * file.samplerate:
            raise PortError(f"{path} is past the limit of {MAX_SECONDS // 3600} hours. Cut it up.")
        frames = -1 if max_seconds is None else int(max_seconds * file.samplerate)
        resampler = soxr.ResampleStream(file.samplerate, rate, 1)
        parts = [
            resampler.resample_chunk(block.mean(1))
            for block in file.blocks(
                BLOCK, frames=min(frames, file.frames), dtype="float32", always_2d=True
            )
        ]
        return np.concatenate(
            [*parts, resampler.resample_chunk(np.zeros(0, np.float32), last=True)]
        )


def voices(rate: int) -> list[np.ndarray]:
    """Two synthetic voices of one length, about 4.7 s."""
    both = [read_audio(DEMO / f"voice{n}.flac", rate) for n in (1, 2)]
    return [voice[: min(map(len, both))] for voice in both]


def speech(description: Description) -> np.ndarray:
    """What such a model expects: both voices at once for a separator, else the first."""
    first, second = voices(description.sample_rate)
    return first + second if description.task == "separate" else first


def padded(clips: Sequence[np.ndarray], fill: float = 0.0) -> dict[str, np.ndarray]:
    """Clips of any lengths as a signature's `audio` and `lengths`."""
    lengths = np.array([len(clip) for clip in clips], np.int32)
    if len(clips) == 1:
        return {"audio": np.asarray(clips[0], np.float32)[None], "lengths": lengths}
    audio = np.full((len(clips), lengths.max()), fill, np.float32)
    for row, clip in zip(audio, clips, strict=True):
        row[: len(clip)] = clip
    return {"audio": audio, "lengths": lengths}


def trimmed(outputs: dict[str, np.ndarray]) -> list[dict]:
    """A signature's outputs, row by row, without padding and with text decoded."""
    rows: list[dict] = [{} for _ in next(iter(outputs.values()))]
    for name, value in outputs.items():
        for i, row in enumerate(rows):
            row[name] = value[i][: outputs["lengths"][i]] if value.ndim == 3 else value[i]
            if name in ("text", "label"):
                row[name] = row[name].decode()
    return rows
