"""The bundled speech."""

import numpy as np

from porting.audio import read_audio
from weights import DEMO


def voices(rate: int) -> list[np.ndarray]:
    """Two synthetic voices of one length, about 4.7 s."""
    both = [read_audio(DEMO / f"voice{n}.flac", rate) for n in (1, 2)]
    return [voice[: min(map(len, both))] for voice in both]
