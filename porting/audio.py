"""Recordings in, as mono samples at a model's rate."""

from pathlib import Path

import numpy as np
import soundfile
import soxr

from weights import PortError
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
