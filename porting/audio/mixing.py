"""Blocks of channels at any rate, to mono at one."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import soxr

# Channels are judged this long at a time. The served graph has the same rule for WAV files.
MIX_SECONDS, CANCELLED = 2, 0.1
Block = tuple[int, np.ndarray]  # a rate, and float32 [channels, samples]


def to_mono(blocks: Iterable[Block], rate: int) -> Iterator[np.ndarray]:
    for (found, _), run in groupby(blocks, lambda block: (block[0], len(block[1]))):
        mixed = map(_mix, _stretches((samples for _, samples in run), MIX_SECONDS * found))
        if found == rate:
            yield from mixed
        else:
            resampler = soxr.ResampleStream(found, rate, 1)
            yield from map(resampler.resample_chunk, mixed)
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _stretches(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Runs of `size` samples. The last takes the remainder too, which is too short to judge."""
    held, count = [], 0
    for block in blocks:
        held.append(block)
        count += block.shape[1]
        while count >= 2 * size:
            joined = np.concatenate(held, 1) if len(held) > 1 else held[0]
            yield joined[:, :size]
            held, count = [joined[:, size:]], count - size
    if count:
        yield np.concatenate(held, 1)


@np.errstate(invalid="ignore", over="ignore")  # the model's own check names such samples
def _mix(channels: np.ndarray) -> np.ndarray:
    """The mean. If that cancels nearly all the sound, inverted channels are turned over first."""
    mean = channels.mean(0)
    if len(channels) == 1:
        return mean
    centred = channels - channels.mean(1, keepdims=True)
    loudest = centred[np.square(centred).sum(1).argmax()]
    opposed = (centred * loudest).sum(1, keepdims=True) < 0
    righted = np.where(opposed != opposed[0], -channels, channels).mean(0)
    return righted if mean.var() < CANCELLED * righted.var() else mean
