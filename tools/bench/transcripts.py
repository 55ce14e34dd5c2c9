"""What word times, short windows and alignment cost."""

import time
import tracemalloc
from collections.abc import Iterator
from itertools import permutations

import jiwer
import numpy as np

import porting
from porting.alignment.aligning import align
from porting.alignment.script import Alphabet, Script
from porting.audio import read_audio
from porting.jobs.transcribing import OpenPort
from porting.runners.batches import padded
from porting.runners.stream import Piece
from porting.voices import spoken_lines
from tools.bench.workspace import TITLES, Row, Workspace, race

PART_SECONDS = 0.02  # of audio that a live stream is fed at a time


def _clips(workspace: Workspace, rate: int) -> list[np.ndarray]:
    if workspace.speech:
        return [read_audio(file, rate) for file in sorted(workspace.speech.glob("*.flac"))]
    return [audio for use in ("check", "calibration") for audio, _ in spoken_lines(use, rate)]


def times(workspace: Workspace, model: str) -> Iterator[Row]:
    """Against the `transcribe` signature, which gives the text alone."""
    with porting.open_port(workspace.port(model)) as port:
        rate = port.description.sample_rate
        for seconds in (2, 10, 45):
            audio = np.resize(np.concatenate(_clips(workspace, rate)), seconds * rate)
            yield {"Model": TITLES[model], "Audio": f"{seconds} s", **_ratios(port, audio)}


def _ratios(port: OpenPort, audio: np.ndarray) -> Row:
    feeds = padded([audio])
    found = race(
        {
            "text": lambda: port.runner.run("transcribe", **feeds),
            "`transcribe_words`": lambda: port.runner.run("transcribe_words", **feeds),
            "Streamed, to SRT": lambda: port.transcribe(audio).written("srt"),
        },
        budget=3 + 1.1 * len(audio) / port.description.sample_rate,
    )
    text = found.pop("text")
    return {"`transcribe`": f"{text:.2f} s"} | {n: f"{t / text:.3f}x" for n, t in found.items()}


def live(workspace: Workspace, model: str) -> Iterator[Row]:
    """Words are scored against those of each clip in one pass, and tracks against the voices."""
    with porting.open_port(workspace.port(model)) as port:
        rate, clips = port.description.sample_rate, _clips(workspace, port.description.sample_rate)
        if separates := port.description.task == "separate":
            voices = [np.resize(np.concatenate(own), 45 * rate) for own in (clips[:3], clips[-1:])]
            audio = sum(0.03 * voice / voice.std() for voice in voices)
        else:
            audio, text = np.concatenate(clips), " ".join(port.transcribe(x).text for x in clips)
        for window in (16.0, 4.0, 2.0, 1.0):
            start = time.process_time()
            pieces = list(_as_they_come(port, np.asarray(audio), window))
            cost = (time.process_time() - start) * rate / np.size(audio)
            row = _tracks(pieces, voices, rate) if separates else _words(pieces, text)
            yield {"Model": TITLES[model], "Window": f"{window:g} s", **row, "Cores": f"{cost:.2f}"}


def _as_they_come(
    port: OpenPort, audio: np.ndarray, window: float
) -> Iterator[tuple[float, Piece]]:
    """Each piece, after the seconds of audio that had been fed by then."""
    stream, rate = port.stream(window), port.description.sample_rate
    size = int(PART_SECONDS * rate)
    for at in range(0, len(audio), size):
        yield from (((at + size) / rate, piece) for piece in stream.feed(audio[at : at + size]))
    yield from ((len(audio) / rate, piece) for piece in stream.finish())


def _words(pieces: list[tuple[float, Piece]], text: str) -> Row:
    delays = [fed - word.end for fed, piece in pieces for word in piece["words"]]
    changed = jiwer.wer(text, "".join(piece["text"] for _, piece in pieces))
    return {
        "Delay, mean / longest": f"{np.mean(delays):.1f} / {max(delays):.1f} s",
        "Accuracy": f"{changed:.1%} of {len(text.split())} words change",
    }


def _tracks(pieces: list[tuple[float, Piece]], voices: list[np.ndarray], rate: int) -> Row:
    from tf_models.metrics import si_snr

    tracks = np.concatenate([piece["sources"] for _, piece in pieces])
    given = np.concatenate([np.full(len(piece["sources"]), fed) for fed, piece in pieces])
    delays = given - np.arange(len(given)) / rate
    score = max(
        np.mean(list(map(si_snr, order, voices, strict=True))) for order in permutations(tracks.T)
    )
    return {
        "Delay, mean / longest": f"{delays.mean():.1f} / {delays.max():.1f} s",
        "Accuracy": f"{score:.1f} dB SI-SNR",
    }


def long_alignment(workspace: Workspace, model: str) -> Iterator[Row]:
    """The search alone, on the clips' logits over and over. The network costs what `run` does."""
    with porting.open_port(workspace.port(model)) as port:
        d = port.description
        clips = _clips(workspace, d.sample_rate)
        logits = [port.runner.run(**padded([clip]))["logits"][0] for clip in clips]
        texts = [port.transcribe(clip).text for clip in clips]
    frame = d.config.hop / d.sample_rate
    for minutes in (6, 60):
        count = round(60 * minutes / frame / np.mean([len(x) for x in logits]))
        order = np.random.default_rng(0).integers(len(clips), size=count)
        text, start = " ".join(texts[i] for i in order), time.process_time()
        words = align(Script(text, Alphabet(d)), (logits[i] for i in order), frame).words
        seconds = time.process_time() - start
        tracemalloc.start()
        align(Script(text, Alphabet(d)), (logits[i] for i in order), frame)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        cost = f"{seconds:.1f} s, {peak / 1e6:.0f} MB"
        yield {"Audio": f"{minutes} minutes", "Words": str(len(words)), "Search": cost}
