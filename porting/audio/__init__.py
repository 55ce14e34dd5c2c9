"""Recordings in, as mono samples at a model's rate. FFmpeg, through PyAV, reads them all."""

import re
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import accumulate
from pathlib import Path

import av
import numpy as np

from porting.audio.decoding import decoded, opened
from porting.audio.mixing import to_channels, to_mono
from porting.audio.pipe import Pipe
from weights import PortError
from weights.errors import explained
from weights.limits import MAX_SECONDS

SUFFIXES = re.compile(
    r"\.(3g[2p]|aac|ac3|aif[cf]?|amr|ape|au|avi|awb|caf|dss|flac|flv|gsm|m4[abv]|mk[av]|mov|mp[234g]"
    r"|mpeg|m2ts|mts|nist|og[agv]|opus|rf64|snd|sph|voc|w64|wave?|webm|wm[av]|wv)",
    re.IGNORECASE,
)
CURE = "If it is cut off, fetch it again. A playlist or bare samples must be made a WAV first."
PIPE_CURE = "Name the file instead, or pipe in a WAV: bare samples and most MP4 files will not do."


def read_audio(path: str | Path, rate: int, max_seconds: float | None = None) -> np.ndarray:
    """Mono float32 at `rate`. Read in blocks, so that only the result is ever held whole."""
    parts, count = [np.zeros(0, np.float32)], 0
    with closing(read_parts(path, rate, whole=max_seconds is None)) as reading:
        for part in reading:
            parts.append(part)
            count += len(part)
            if max_seconds is not None and count >= max_seconds * rate:
                return np.concatenate(parts)[: round(max_seconds * rate)]
    return np.concatenate(parts)


def read_parts(
    path: str | Path | Pipe, rate: int, split: bool = False, whole: bool = True
) -> Generator[np.ndarray]:
    """Float32 at `rate`, as it is decoded: mono, or [samples, channels] if `split`.

    A file that is wanted `whole` is refused at once if it is too long. A pipe may go on for ever.
    """
    path = (path.file or path) if isinstance(path, Pipe) else path
    count, is_pipe = 0, isinstance(path, Pipe)
    with explained(f"{path} cannot be read whole as audio", PIPE_CURE if is_pipe else CURE):
        if whole and not isinstance(path, Pipe) and _is_too_long(path):
            raise _too_long(path)
        with opened(path) as container:
            for part in (to_channels if split else to_mono)(decoded(container, path), rate):
                count += len(part)
                if count > MAX_SECONDS * rate and not is_pipe:
                    raise _too_long(path)
                yield part


def estimated_seconds(path: str | Path) -> float:
    """What the header says, which may be far out. 0.0 if unknown."""
    with suppress(av.FFmpegError, OSError, ValueError), opened(path) as container:
        return max(container.duration or 0, 0) / av.time_base
    return 0.0


def is_recording(path: Path) -> bool:
    """Whether a folder run should try this file. One with no suffix is judged by its content."""
    if path.suffix:
        return bool(SUFFIXES.fullmatch(path.suffix))
    with suppress(av.FFmpegError, OSError, ValueError), opened(path):
        return True
    return False


def _too_long(path: str | Path | Pipe) -> PortError:
    return PortError(f"{path} is past the limit of {MAX_SECONDS // 3600} hours. Cut it up.")


def _is_too_long(path: str | Path) -> bool:
    """If the header says so, the packets are counted, which is far quicker than decoding them."""
    if estimated_seconds(path) <= MAX_SECONDS:
        return False
    with opened(path) as container:
        stream = container.streams.best("audio")
        # A packet that lasts longer than a few seconds includes a pause in the recording.
        lengths = (min((p.duration or 0) * stream.time_base, 10) for p in container.demux(stream))
        return any(seconds > MAX_SECONDS for seconds in accumulate(map(float, lengths)))
