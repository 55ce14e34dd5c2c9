"""Which files in a folder port-weights wrote, and whether they have been changed since."""

import json
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from weights.errors import PortError

LEDGER = ".port-weights"
PORT_FILES = ("weights.npz", "weights.yaml", "model.keras")


def _fingerprint(path: Path) -> str:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            crc = zlib.crc32(block, crc)
    return f"{path.stat().st_size}:{crc:08x}"


class Ledger:
    """One JSON line for each file written. Lines are only added, so a kill loses none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._written: dict[str, set[str]] = defaultdict(set)
        if (folder / LEDGER).is_file():
            for line in (folder / LEDGER).read_bytes().splitlines():
                with suppress(ValueError):  # a line that a kill cut short
                    name, fingerprint = json.loads(line)
                    self._written[name].add(fingerprint)

    def record(self, name: str, content: Path) -> None:
        """Note that `content` is about to become `name`."""
        fingerprint = _fingerprint(content)
        with (self.folder / LEDGER).open("a") as file:
            file.write("\n" + json.dumps([name, fingerprint]))
        self._written[name].add(fingerprint)

    def is_ours(self, name: str) -> bool:
        path = self.folder / name
        return (
            path.is_file() and name in self._written and _fingerprint(path) in self._written[name]
        )


def edited_files(folder: Path) -> list[Path]:
    """The weight files of a port's folder that are not as `convert` left them."""
    ledger = Ledger(folder)
    return [folder / n for n in PORT_FILES if (folder / n).is_file() and not ledger.is_ours(n)]


def port_file(port: str | Path) -> Path:
    """The file that holds a PORT's weights. In a folder, a file that the user changed wins."""
    port = Path(port)
    if not port.exists():
        raise PortError(f"{port} does not exist. Name a port's folder, weight map or .keras file.")
    if not port.is_dir():
        return port
    files = [port / name for name in PORT_FILES if (port / name).is_file()]
    if not files:
        raise PortError(f"{port} holds none of {', '.join(PORT_FILES)}. Run `convert` first.")
    # Without a ledger, as after `cp port/* elsewhere`, nothing says which file was changed.
    edited = edited_files(port) if (port / LEDGER).exists() else []
    if len(edited) > 1:
        names = " and ".join(file.name for file in edited)
        raise PortError(f"In {port}, {names} were both changed. Name the file that you mean.")
    return (edited or files)[0]
