"""A port's folder as a stored format: its manifest, and which file holds its model."""

import json
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from weights.errors import PortError

MAP_FILES, KERAS_FILE = ("weights.npz", "weights.yaml"), "model.keras"
PORT_FILES = (*MAP_FILES, KERAS_FILE)
# A port's manifest is visible, so that `cp port/*` takes it along. Beside other results, and in
# format 1, it is hidden.
HIDDEN, VISIBLE = ".port-weights", "port-weights.jsonl"


def fingerprint(path: Path) -> str:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            crc = zlib.crc32(block, crc)
    return f"{path.stat().st_size}:{crc:08x}"


class Entry(NamedTuple):
    name: str
    fingerprint: str
    model_id: str | None = None  # of a weight file, since format 2
    passed: bool = True


class Manifest:
    """The files that port-weights wrote in a folder. Lines are only added: a kill loses none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._entries: dict[tuple[str, str], Entry] = {}
        self._found: dict[str, Entry | None] = {}
        self.latest: list[Entry] = []  # the weight files that were written last, together
        for file in (folder / HIDDEN, folder / VISIBLE):
            for line in file.read_bytes().splitlines() if file.is_file() else ():
                with suppress(ValueError, TypeError):  # a line that a kill cut short
                    self._add(Entry(*json.loads(line)))

    def _add(self, entry: Entry) -> None:
        self._entries[entry.name, entry.fingerprint] = entry
        if entry.name in PORT_FILES:
            ended = self.latest and self.latest[-1].name == KERAS_FILE  # it always comes last
            self.latest = [entry] if ended else [*self.latest, entry]

    def record(self, entries: Iterable[Entry]) -> None:
        """Call this before the files get their names."""
        entries = list(entries)
        for entry in entries:
            self._add(entry)
        is_port = (self.folder / VISIBLE).exists() or any(entry.model_id for entry in entries)
        with (self.folder / (VISIBLE if is_port else HIDDEN)).open("a") as file:
            file.write("".join(f"\n{json.dumps(entry)}" for entry in entries))
        self._found.clear()

    def find(self, name: str) -> Entry | None:
        """The entry of a file that is ours and unchanged."""
        if name not in self._found:
            path = self.folder / name
            self._found[name] = (
                self._entries.get((name, fingerprint(path))) if path.is_file() else None
            )
        return self._found[name]


def weight_files(folder: Path) -> list[Path]:
    return [folder / name for name in PORT_FILES if (folder / name).is_file()]


def model_file(manifest: Manifest, read_id: Callable[[Path], str]) -> Path:
    """The file that holds a folder's model. One that was changed or put back wins over the rest."""
    if not (files := weight_files(manifest.folder)):
        raise PortError(
            f"{manifest.folder} holds none of {', '.join(PORT_FILES)}. Run `convert` first."
        )
    with ThreadPoolExecutor() as pool:  # each file is read whole
        entries = dict(zip(files, pool.map(manifest.find, [f.name for f in files]), strict=True))
    changed = [file for file in files if entries[file] not in manifest.latest]
    if len(changed) > 1:
        written = {entry.model_id for entry in manifest.latest}
        ids = {file: read_id(file) for file in changed}
        changed = [file for file in changed if ids[file] not in written]
        if len({ids[file] for file in changed}) > 1:
            raise PortError(
                f"In {manifest.folder}, {' and '.join(file.name for file in changed)} hold "
                "different models, and nothing says which is meant. Name the file. `port-weights "
                f"export FILE -o {manifest.folder}` makes it the folder's model."
            )
    return (changed or files)[0]
