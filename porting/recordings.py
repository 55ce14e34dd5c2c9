"""The recordings among the files and folders that a user names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from porting.audio import is_recording
from weights import PortError


@dataclass
class Recordings:
    stems: dict[Path, str] = field(default_factory=dict)  # each file, and its results' name
    skipped: dict[Path, str] = field(default_factory=dict)  # with the reason


def find_recordings(
    paths: Sequence[str | Path], is_result: Callable[[Path], bool] = lambda _: False
) -> Recordings:
    """A file that is named is always tried. Of a folder, all but the hidden files are counted."""
    found = Recordings()
    for path in map(Path, paths):
        if not path.is_dir():
            found.stems.setdefault(path, path.stem)
            continue
        usable = 0
        for file in sorted(path.rglob("*")):
            inside = file.relative_to(path)
            if any(
                part.startswith(".") for part in inside.parts
            ):  # macOS's side files and the like
                continue
            if file.is_dir():
                found.skipped |= {file: "a link to a folder"} if file.is_symlink() else {}
            elif is_result(file):
                found.skipped[file] = "a separated track"
            elif is_recording(file):
                found.stems.setdefault(file, str(inside.with_suffix("")))
                usable += 1
            else:
                found.skipped[file] = "not a recording"
        if not usable:
            raise PortError(f"{path} holds no recordings. Name a folder with audio or video files.")
    found.skipped = {file: why for file, why in found.skipped.items() if file not in found.stems}
    return found
