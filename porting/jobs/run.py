"""Use a port on recordings: separate, transcribe, classify or embed. Needs no torch."""

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from porting.audio import read_audio
from porting.runners.batches import padded, trimmed
from porting.runners.client import Client
from porting.runners.served import Served
from porting.store import staging as outputs
from porting.store.port import read_port
from porting.store.versions import current_version, description_of, newest_version, refuse_if_failed
from weights import Description, PortError
from weights.ledger import Ledger, port_file

log = logging.getLogger("porting")
SUFFIXES = {f".{name.lower()}" for name in soundfile.available_formats()} - {".raw", ".mat"}
SUFFIXES |= {".aif", ".aifc", ".oga", ".opus", ".sph"}


def find_audio(paths: Sequence[str | Path], out: Path) -> dict[Path, str]:
    """Each input file, with a stem for its results that no other input has."""
    stems: dict[Path, Path] = {}
    ledger = Ledger(out)
    for path in map(Path, paths):
        if not path.is_dir():
            stems.setdefault(path, Path(path.name))
            continue
        files = [f for f in sorted(path.rglob("*")) if f.suffix.lower() in SUFFIXES and f.is_file()]
        # Hidden files are macOS's side files and the like; our own results are no input either.
        files = [f for f in files if not any(p.startswith(".") for p in f.relative_to(path).parts)]
        files = [f for f in files if not ledger.is_ours(os.path.relpath(f, out))]
        if not files:
            raise PortError(
                f"{path} holds no audio files. Name a folder with WAV, FLAC, OGG or MP3."
            )
        stems |= {file: file.relative_to(path) for file in files if file not in stems}
    taken: Counter[str] = Counter()
    unique = {}
    for file, relative in stems.items():
        stem = base = str(relative.with_suffix(""))
        while taken[stem.casefold()]:
            taken[base.casefold()] += 1
            stem = f"{base}-{taken[base.casefold()]}"
        taken[stem.casefold()] += 1
        unique[file] = stem
    return unique


def _version(port: Path) -> Path | None:
    return (
        port
        if (port / "saved_model.pb").is_file()
        else current_version(port) or newest_version(port)
    )


def describe(port: Path) -> Description:
    if version := _version(port):
        return description_of(version)
    return read_port(port).description


@contextmanager
def open_port(port: Path, server: str | None) -> Iterator[tuple[Served | Client, Description]]:
    """Weights with no serving version of their own get a temporary one."""
    refuse_if_failed(port)
    with ExitStack() as stack:
        if server:
            yield Client(server), describe(port)
            return
        if not (version := _version(port)):
            import tf_models
            from tf_models.export.saved_model import write_version

            log.info("Preparing %s", port_file(port))
            version = Path(stack.enter_context(tempfile.TemporaryDirectory()), "1")
            write_version(tf_models.load(port), version)
        yield Served(version), description_of(version)


class Job:
    """Runs files one at a time, so that a bad one costs only itself."""

    def __init__(
        self, runner: Served | Client, description: Description, out: Path, inputs: Sequence[Path]
    ) -> None:
        if description.task == "transcribe" and not description.spellings:
            raise PortError("This port has no vocabulary. Convert it again with --vocabulary FILE.")
        self.runner, self.description, self.ledger = runner, description, Ledger(out)
        self.inputs = {file.resolve() for file in inputs}

    def run(self, file: Path, stem: str) -> dict[str, Any]:
        d = self.description
        names = {
            "separate": [f"{stem}.speaker{n + 1}.wav" for n in range(d.config.get("speakers", 0))],
            "embed": [f"{stem}.features.npy"],
        }.get(str(d.task), [])
        if clash := [n for n in names if (self.ledger.folder / n).resolve() in self.inputs]:
            raise PortError(f"{clash[0]} is also an input. Choose another folder with -o.")
        outputs.check_free(self.ledger, names)
        feeds = padded([read_audio(file, d.sample_rate)])
        try:
            (row,) = trimmed(
                self.runner.run("serving_default" if d.task == "embed" else str(d.task), **feeds)
            )
        except PortError as error:
            raise PortError(f"{file}: {error}") from error
        if d.task == "transcribe":
            return {"text": row["text"]}
        if d.task == "classify":
            return {
                "label": row["label"],
                "scores": dict(zip(d.labels or [], row["scores"].tolist(), strict=True)),
            }
        return {"outputs": [str(path) for path in self._write(names, row[d.output])]}

    def _write(self, names: list[str], result: np.ndarray) -> list[Path]:
        folder = self.ledger.folder
        with outputs.staging(folder) as stage:
            for i, name in enumerate(names):
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                if self.description.task == "embed":
                    np.save(stage / name, result)
                else:
                    soundfile.write(
                        os.fsencode(stage / name),
                        result[:, i],
                        self.description.sample_rate,
                        "PCM_16",
                    )
            with outputs.locked(folder):
                return outputs.publish(stage, self.ledger, names)
