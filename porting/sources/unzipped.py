"""PyTorch's file format from before 1.6, which its safe loader no longer takes.

Such a file is five pickles and then each storage's bytes. They are moved into today's zip archive
without being unpickled, so that the safe loader stays the only one.
"""

import io
import pickletools
import tempfile
import zipfile
from collections import deque
from pathlib import Path
from typing import IO, Any

import torch

HEADERS = 3  # pickles before the content


def skip_headers(file: IO[bytes]) -> None:
    for _ in range(HEADERS):
        deque(pickletools.genops(file), 0)


def load(file: IO[bytes]) -> Any:
    with tempfile.TemporaryFile() as copy:
        write_zipped(file, copy)
        copy.seek(0)
        return torch.load(copy, map_location="cpu", weights_only=True)


def write_zipped(file: IO[bytes], copy: IO[bytes] | Path) -> None:
    end = file.seek(0, io.SEEK_END)
    file.seek(0)
    skip_headers(file)
    content, item_sizes = _content(file)
    keys = [value for _, value, _ in pickletools.genops(file) if isinstance(value, str)]
    with zipfile.ZipFile(copy, "w") as archive:
        archive.writestr("archive/version", "3\n")
        archive.writestr("archive/data.pkl", content)
        for key in keys:
            size = int.from_bytes(file.read(8), "little") * item_sizes[key]
            if file.tell() + size > end:
                raise ValueError("it ends within a tensor")
            archive.writestr(f"archive/data/{key}", file.read(size))


def _content(file: IO[bytes]) -> tuple[bytes, dict[str, int]]:
    """The next pickle as an archive has it, and the size of a value in each of its storages.

    It names a storage by ("storage", type, key, device, count, None). An archive lacks the None.
    """
    start, memo, item_sizes, nones = file.tell(), dict[Any, Any](), {}, []
    recent: deque[tuple[Any, Any]] = deque(maxlen=7)  # the last opcodes' values and places
    for opcode, value, place in pickletools.genops(file):
        if opcode.name.endswith("PUT"):
            memo[value] = recent[-1][0]
        elif opcode.name == "BINPERSID" and recent[0][0] == "storage":
            _, (kind, _), (key, _), _, _, (_, none), _ = recent
            item_sizes[key] = _item_size(kind.partition(" ")[2])
            nones.append(none - start)
        else:
            recent.append((memo[value] if opcode.name.endswith("GET") else value, place))
    size = file.tell() - start
    file.seek(start)
    content = file.read(size)
    cuts = zip([-1, *nones], [*nones, size], strict=True)
    return b"".join(content[after + 1 : before] for after, before in cuts), item_sizes


def _item_size(storage: str) -> int:
    if storage == "UntypedStorage":
        return 1
    return torch.serialization.StorageType(storage).dtype.itemsize
