"""The numbered version folders of a served model, and what each says about itself."""

import json
from pathlib import Path

from weights import Description, PortError
from weights.errors import explained
from weights.ledger import edited_files


def newest_version(base: Path) -> Path | None:
    versions = [path for path in base.glob("[0-9]*") if path.name.isdecimal() and path.is_dir()]
    return max(versions, key=lambda path: int(path.name), default=None)


def current_version(port: Path) -> Path | None:
    """The newest version in a port's folder, unless the weights beside it have been changed."""
    version = newest_version(port / "serving")
    return None if version is None or edited_files(port) else version


def _extra(version: Path, name: str) -> str:
    with explained(f"{version} is not a version that port-weights wrote", "Export it again."):
        return (version / "assets.extra" / name).read_text()


def description_of(version: Path) -> Description:
    return Description(**json.loads(_extra(version, "description.json")))


def precision_of(version: Path) -> str:
    return _extra(version, "precision.txt")


def refuse_if_failed(port: Path) -> None:
    """`convert` keeps a failed port's weights for debugging; none may be served by accident."""
    report = port / "parity.json"
    if not report.is_file() or newest_version(port / "serving") or edited_files(port):
        return
    with explained(f"{report} is damaged", "Run `port-weights parity` again."):
        if not json.loads(report.read_bytes())["passed"]:
            raise PortError(
                f"{port} failed parity; see its parity.html. To use it all the same, name its "
                "model.keras."
            )
