"""A recording through a model, piece by piece."""

import os
import shlex
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from porting.audio import read_parts
from porting.audio.pipe import Pipe
from porting.runners import NoSignature, Runner
from porting.runners.batches import padded, trimmed
from porting.runners.served import Served
from porting.runners.stream import Piece, Stream
from porting.store.versions import precision_of
from weights import Description, PortError
from weights.folder import weight_files

Recording = str | Path | Pipe | np.ndarray  # an array is at the model's rate, with channels last
PART_SAMPLES = 1 << 16


@dataclass
class Listener:
    runner: Runner
    description: Description
    seconds: float = 0.0  # of the current recording that have been read

    def stream(self, window: float | None = None, with_logits: bool = False) -> Stream:
        try:
            return Stream(self.runner, self.description, window, with_logits)
        except NoSignature as error:
            raise NoSignature(
                f"This export is too old for word times, alignment and streams. {self._cure()}"
            ) from error

    def pieces(
        self, audio: Recording, first: Stream, split: bool = False
    ) -> Iterator[list[list[Piece]]]:
        """Each channel's new pieces, whenever there are any. The `first` stream takes channel 1."""
        streams = [first]
        with closing(self._parts(audio, split)) as parts:
            for part in parts:
                rows = part.T if split else [part]
                with _about(audio):
                    streams += [first.another() for _ in rows[len(streams) :]]
                    new = [stream.feed(row) for stream, row in zip(streams, rows, strict=True)]
                if any(new):
                    yield new
        with _about(audio):
            new = [stream.finish() for stream in streams]
        yield new

    def whole(self, audio: Recording) -> Piece:
        """In one request, for an export that has no `stream`."""
        d = self.description
        is_raw = d.task in ("embed", "embed_clip", "classify_frames")
        feeds = padded([np.concatenate([np.zeros(0, np.float32), *self._parts(audio, False)])])
        with _about(audio):
            (row,) = trimmed(self.runner.run("serving_default" if is_raw else str(d.task), **feeds))
        return row

    def _parts(self, audio: Recording, split: bool) -> Generator[np.ndarray]:
        rate, self.seconds = self.description.sample_rate, 0.0
        parts = (
            _cut(audio, split) if isinstance(audio, np.ndarray) else read_parts(audio, rate, split)
        )
        with closing(parts):
            for part in parts:
                self.seconds += len(part) / rate
                yield part

    def _cure(self) -> str:
        if not isinstance(self.runner, Served):
            return "Run `port-weights export PORT -o DIR`, where DIR is the server's model folder."
        base, precision = self.runner.path.parent, precision_of(self.runner.path)
        folder = base.parent if base.name == "serving" and weight_files(base.parent) else None
        words = [
            "port-weights",
            "export",
            os.fspath(folder or "PORT"),
            "-o",
            os.fspath(folder or base),
        ]
        words += ["--precision", precision] * (precision != "float32")
        return f"Run `{shlex.join(words)}`."


def _cut(audio: np.ndarray, split: bool) -> Generator[np.ndarray]:
    if audio.ndim != 1 + split or (split and audio.shape[1] > len(audio)):
        wanted = "[samples, channels]" if split else "mono, [samples]"
        raise PortError(f"The audio must be {wanted}, not {list(audio.shape)}.")
    for start in range(0, len(audio), PART_SAMPLES):
        yield audio[start : start + PART_SAMPLES]


@contextmanager
def _about(audio: Recording) -> Iterator[None]:
    """The model's errors do not name the file."""
    try:
        yield
    except PortError as error:
        if isinstance(audio, np.ndarray):
            raise
        raise PortError(f"{audio}: {error}") from error
