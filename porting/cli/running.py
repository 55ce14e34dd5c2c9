"""The `run` and `align` commands."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from porting.cli import console
from porting.cli.declaring import Commands, Parser, add_command, add_out, add_server
from weights import Description, PortError
from weights.errors import explained

if TYPE_CHECKING:
    from porting.audio.pipe import Pipe
    from porting.jobs.run import Wishes

DASH, STDIN_STEM = "-", "stdin"
DOUBTFUL = 0.5  # a word's confidence


def declare(commands: Commands) -> None:
    sub = add_command(
        commands,
        run,
        "separate, transcribe or classify recordings; needs no torch",
        "port meeting.flac calls/ -o separated",
        "port",
    )
    sub.add_argument(
        "audio", metavar="AUDIO", nargs="+", help="audio files, folders of them, or - for stdin"
    )
    add_out(
        sub,
        "folder for the results, or - for stdout (default: stdout for text and for one "
        "recording's subtitles, else the current folder)",
        required=False,
    )
    _add_format(sub, "of a transcript; jsonl is a line for each word")
    sub.add_argument(
        "--split-channels", action="store_true", help="transcribe each channel on its own"
    )
    sub.add_argument(
        "--window",
        type=float,
        metavar="SECONDS",
        help="use windows of at most this length: results come sooner, and are less accurate",
    )
    add_server(sub)

    sub = add_command(
        commands,
        align,
        "find the times of a transcript's words in a recording; needs no torch",
        "asr talk.flac talk.txt --format srt",
        "port",
    )
    sub.add_argument("audio", metavar="AUDIO", help="an audio file, or - for stdin")
    sub.add_argument("text", metavar="TEXT_FILE", help="what is said in it, in UTF-8")
    add_out(sub, "folder for the result (default: stdout)", required=False)
    _add_format(sub, "text is a table of start, end and word; jsonl has a line for each")
    add_server(sub)


def _add_format(sub: Parser, text: str) -> None:
    sub.add_argument("--format", choices=["text", "srt", "vtt", "jsonl"], default="text", help=text)


def _stdin() -> Pipe:
    from porting.audio.pipe import Pipe

    return Pipe(sys.stdin.fileno())


def _wishes(args: Namespace, description: Description, count: int) -> Wishes:
    from porting.jobs.run import Wishes

    is_track, is_text = description.output == "sources", description.task == "transcribe"
    if args.out == DASH:
        if count > 1 or not (is_track or is_text):
            raise PortError("-o - takes one recording's transcript or tracks. Name a folder.")
        if is_track and (args.json or sys.stdout.isatty()):
            raise PortError("-o - writes a WAV to stdout. Pipe it on, and leave out --json.")
    writes = args.out != DASH and bool(args.out or (count > 1 and args.format != "text"))
    return Wishes(args.format, args.split_channels, args.window, writes, args.out == DASH)


def run(args: Namespace) -> int:
    from porting.cli.progress_bar import progress_bar
    from porting.jobs.opening import open_runner
    from porting.jobs.run import Job, is_track
    from porting.recordings import find_recordings
    from weights.folder import Manifest

    pipe = _stdin() if DASH in args.audio else None  # first, since it widens the pipe
    out, failed, written = Path(args.out or "."), 0, 0
    with open_runner(Path(args.port), args.server) as (runner, description):
        # A separator leaves its own tracks alone. To any other model they are recordings.
        manifest, separates = Manifest(out), description.output == "sources"
        found = find_recordings(
            [name for name in args.audio if name != DASH],
            lambda file: separates and is_track(manifest, file),
        )
        stems: dict[Path | Pipe, str] = {pipe: STDIN_STEM} if pipe else {}
        stems.update(found.stems.items())
        wishes = _wishes(args, description, len(stems))
        job = Job(runner, description, out, wishes)
        for skipped_file, reason in found.skipped.items():
            console.say(f"Skipping {skipped_file}: {reason}")
        if description.task == "transcribe" and job.outdated and args.json:
            console.say(f"There are no `words`. {job.outdated}")
        shows = description.task == "transcribe" and not (args.json or wishes.writes_transcripts)
        with progress_bar(job.port, list(stems), not (shows and sys.stdout.isatty())) as tracked:
            for file, stem in stems.items():
                lines = console.Lines(f"{file}\t" if len(stems) > 1 else "")
                try:
                    facts = tracked(file, job.run, file, stem, *[lines.add] * shows)
                except PortError as error:
                    lines.end()
                    console.say(f"error: {error}")
                    facts, failed = {"error": str(error)}, failed + 1
                written += len(facts.get("outputs", ()))
                if "label" in facts and not args.json:
                    lines.add(f"{facts['label']}\n")
                _print(args, file, facts)
    wrote = f" Wrote {written} files in {out}." if written else ""
    skipped = f" Skipped {len(found.skipped)} other files." if found.skipped else ""
    if len(stems) > 1 or skipped or not failed:
        console.say(f"Done with {len(stems) - failed} of {len(stems)} recordings.{skipped}{wrote}")
    return 2 if failed else 130 if pipe and pipe.is_stopped else 0


def align(args: Namespace) -> int:
    from porting.alignment.script import MAX_CHARACTERS
    from porting.cli.progress_bar import progress_bar
    from porting.jobs.run import keep
    from porting.jobs.transcribing import open_port
    from weights.folder import Manifest

    file = _stdin() if args.audio == DASH else Path(args.audio)
    with (
        explained(f"{args.text} cannot be read as a transcript", "Name a text file in UTF-8."),
        open(args.text, encoding="utf-8-sig") as typed,
    ):
        text = typed.read(MAX_CHARACTERS + 1)
    with open_port(args.port, args.server) as port, progress_bar(port, [file]) as tracked:
        alignment = tracked(file, port.align, file, text)

    manifest = Manifest(Path(args.out)) if args.out not in (None, DASH) else None
    stem = file.stem if isinstance(file, Path) else STDIN_STEM
    format = "table" if args.format == "text" else args.format
    _print(args, file, alignment.as_json() | keep(alignment, format, manifest, stem))
    if not (args.json or manifest):
        console.Lines().add(alignment.written(format))
    for misfit in alignment.misfits:
        console.say(f"The transcript does not fit: {misfit}.")
    doubtful = sum(word.confidence < DOUBTFUL for word in alignment.words if word.end > word.start)
    doubts = f" {doubtful} have a confidence below {DOUBTFUL}." if doubtful else ""
    console.say(f"Aligned {len(alignment.words)} words.{doubts}")
    return 1 if alignment.misfits else 0


def _print(args: Namespace, file: Path | Pipe, facts: dict[str, Any]) -> None:
    if args.json:
        console.result(json.dumps({"file": str(file), **facts}))
    elif "outputs" in facts:
        console.result("\n".join(facts["outputs"]))
