"""The bundled speech."""

import numpy as np

from porting.audio import read_audio
from weights import DEMO, Description


def voices(rate: int) -> list[np.ndarray]:
    """Two synthetic voices of one length, about 4.7 s."""
    both = [read_audio(DEMO / f"voice{n}.flac", rate) for n in (1, 2)]
    return [voice[: min(map(len, both))] for voice in both]


def speech(description: Description) -> np.ndarray:
    """What such a model expects: both voices at once for a separator, else the first."""
    first, second = voices(description.sample_rate)
    return first + second if description.task == "separate" else first
