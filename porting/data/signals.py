"""An example's samples."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from porting.audio import read_audio
from porting.audio.decoding import opened
from porting.data.examples import Data, Example, Segment
from weights import PortError

SLACK_SECONDS = 0.1  # by which a source may differ in length, or a segment overrun its file
Reader = Callable[[Path, int], np.ndarray]


def read_example(example: Example, rate: int, read: Reader = read_audio) -> np.ndarray:
    """[samples, 1 + sources]: the recording, and then each of its sources."""
    signals = [read(file, rate) for file in (example.audio, *example.sources)]
    shortest = min(map(len, signals))
    if max(map(len, signals)) - shortest > SLACK_SECONDS * rate:
        seconds = ", ".join(f"{len(signal) / rate:.2f}" for signal in signals)
        raise PortError(f"{example.audio.name} and its sources differ in length: {seconds} s")
    start, stop = 0, shortest
    if example.segment:
        start, stop = _bounds(example.audio, example.segment, rate, shortest)
    return np.stack([signal[start:stop] for signal in signals], 1)


def _bounds(file: Path, segment: Segment, rate: int, samples: int) -> tuple[int, int]:
    scale = float(rate)
    if not segment.in_seconds:
        with opened(file) as container:
            scale /= container.streams.best("audio").cctx.rate
    start = round(segment.start * scale)
    stop = samples if segment.stop is None else round(segment.stop * scale)
    if start >= samples or stop > samples + SLACK_SECONDS * rate:
        raise PortError(f"its segment ends after {file.name}, which lasts {samples / rate:.2f} s")
    return start, min(stop, samples)


def each_example(data: Data, rate: int) -> Iterator[tuple[Example, np.ndarray]]:
    """Those that can be read; the others go to `data.bad`. Segments of one file come together, so
    that it is decoded once.
    """
    data.refuse_if_mostly_bad()
    first = {example.audio: i for i, example in reversed(list(enumerate(data.examples)))}
    read = lru_cache(1 + max((len(e.sources) for e in data.examples), default=0))(read_audio)
    for example in sorted(data.examples, key=lambda example: first[example.audio]):
        try:
            signals = read_example(example, rate, read)
            if not (np.abs(signals) < 1e10).all():
                raise PortError(f"{example.audio.name} has samples that are not finite")
            sounding = signals[:, 1:].any(0)
            if len(signals) and not sounding.all():
                raise PortError(f"the source {example.sources[sounding.argmin()]} is silent")
        except PortError as error:
            data.reject(example.origin, error)
        else:
            yield example, signals
