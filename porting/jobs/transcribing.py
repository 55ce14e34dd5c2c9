"""Transcribe and align, for the command and for Python."""

from __future__ import annotations  # so that `inspect.signature` needs no late import

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from porting.jobs.listening import Listener, Recording
from porting.jobs.opening import open_runner
from porting.runners.client import Client
from porting.runners.stream import Stream
from porting.transcripts.transcript import Transcript
from weights import Description, PortError

if TYPE_CHECKING:
    from porting.alignment.aligning import Alignment
    from tf_models import SpeechModel

NO_VOCABULARY = "This port has no vocabulary. Convert it again with --vocabulary FILE."


def check_transcribes(description: Description, wanted: str) -> None:
    if description.task != "transcribe":
        raise PortError(
            f"{wanted} needs a model that transcribes; this one's task is to {description.task}."
        )
    if not description.spellings:
        raise PortError(NO_VOCABULARY)


class OpenPort(Listener):
    """A loaded model. `audio` is a file, or an array at `description.sample_rate`."""

    def transcribe(
        self, audio: Recording, *, split_channels: bool = False, window: float | None = None
    ) -> Transcript:
        check_transcribes(self.description, "transcribe")
        *_, transcript = self.growing(audio, self.stream(window), split_channels)
        return transcript

    def growing(self, audio: Recording, first: Stream, split: bool) -> Iterator[Transcript]:
        """The one transcript, whenever it has grown. The last time it is finished."""
        transcript = None
        for channels in self.pieces(audio, first, split):
            transcript = transcript or Transcript(len(channels) if split else None)
            for row, pieces in enumerate(channels):
                for piece in pieces:
                    transcript.add(piece["text"], piece["words"], float(piece["settled"]), row)
            yield transcript
        assert transcript
        transcript.finish()
        yield transcript

    def align(self, audio: Recording, text: str) -> Alignment:
        """Times for the words of `text`. Look at the result's `misfits`."""
        # A light install needs their libraries only here.
        from porting.alignment.aligning import align
        from porting.alignment.script import Alphabet, Script

        d = self.description
        check_transcribes(d, "align")
        script, stream = Script(text, Alphabet(d)), self.stream(with_logits=True)
        pieces = (piece for (pieces,) in self.pieces(audio, stream) for piece in pieces)
        logits = (piece["logits"] for piece in pieces if "logits" in piece)
        return align(script, logits, d.config.hop / d.sample_rate)


@contextmanager
def open_port(port: str | Path | SpeechModel, server: str | None = None) -> Iterator[OpenPort]:
    """`port` is what the commands take, or a Keras model."""
    if isinstance(port, str | Path):
        with open_runner(Path(port), server) as (runner, description):
            yield OpenPort(runner, description)
    else:
        from porting.runners.in_keras import KerasRunner

        yield OpenPort(Client(server) if server else KerasRunner(port), port.description)
