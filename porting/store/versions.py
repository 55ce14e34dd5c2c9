"""Numbered folders, and what each version of a served model says about itself."""

import json
from pathlib import Path

from weights import Description
from weights.errors import explained


def numbered(base: Path) -> list[Path]:
    """The newest first."""
    folders = [path for path in base.glob("[0-9]*") if path.name.isdecimal() and path.is_dir()]
    return sorted(folders, key=lambda path: -int(path.name))


def give_number(staged: Path, base: Path) -> Path:
    """A complete folder gets the next number, so the server never sees it half-written."""
    base.mkdir(exist_ok=True)
    return staged.rename(
        base / str(max((int(path.name) for path in numbered(base)), default=0) + 1)
    )


def _extra(version: Path, name: str) -> str:
    with explained(f"{version} is not a version that port-weights wrote", "Export it again."):
        return (version / "assets.extra" / name).read_text()


def description_of(version: Path) -> Description:
    entries = json.loads(_extra(version, "description.json"))
    return Description.from_entries({"format_version": 1} | entries)  # format 1 did not state it


def precision_of(version: Path) -> str:
    return _extra(version, "precision.txt")


def model_id_of(version: Path) -> str | None:
    """None in format 1."""
    file = version / "assets.extra/model_id.txt"
    return file.read_text().strip() if file.is_file() else None
