"""Limits on what a file may ask for. Each is checked before the memory is spent."""

import zipfile
from pathlib import Path
from typing import Any

SINGLE_PASS_SECONDS = 40  # longer recordings are cut into windows
MAX_SECONDS = 6 * 3600
MIN_RATE, MAX_RATE = 1000, 96000
MAX_LAYERS, MAX_ALL_LAYERS, MAX_SIZE = 100, 400, 1_000_000
MAX_SPEAKERS = 8  # speaker orders are tried one by one
MAX_CHUNK = 5000
# Trained weights hardly compress. The allowance is for small files that are mostly zeros.
MAX_EXPANSION, EXPANSION_ALLOWANCE = 10, 64 * 2**20


def check_archive(path: Path) -> int:
    """The size of a zip file's content, which must be in proportion to the file."""
    with zipfile.ZipFile(path) as archive:
        expanded = sum(entry.file_size for entry in archive.infolist())
    if expanded > MAX_EXPANSION * path.stat().st_size + EXPANSION_ALLOWANCE:
        raise ValueError(
            f"it expands to {expanded:,} bytes, past the limit of {MAX_EXPANSION} times its size"
        )
    return expanded


def check_aliases(root: Any, limit: int) -> None:
    """Raise if a YAML node has more than `limit` nodes once every alias is written out."""
    pending = [root]
    seen = 1
    while pending:
        node = pending.pop()
        if node.id == "mapping":
            children = [child for pair in node.value for child in pair]
        else:
            children = node.value if node.id == "sequence" else []
        seen += len(children)
        if seen > limit:
            raise ValueError(f"its aliases expand past the limit of {limit:,} nodes")
        pending += children
