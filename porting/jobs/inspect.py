"""What a source or a port is, without converting it."""

from pathlib import Path
from typing import Any

import yaml

from porting.options import Options
from porting.store.port import Port
from weights import WeightMap
from weights.folder import PORT_FILES


def _is_port(path: Path) -> bool:
    if path.suffix == ".yaml" and path.is_file():
        with path.open("rb") as file:
            return b"format_version" in file.read(1024)
    return path.suffix in (".npz", ".keras") or any((path / name).is_file() for name in PORT_FILES)


def _read(name: str, options: Options | None) -> tuple[str, WeightMap]:
    if not _is_port(Path(name)):
        from porting import sources

        source = sources.read(name, options)
        sources.try_out(source)
        return "source", source.dump()
    return "port", Port(name).read()


def inspect(name: str, options: Options | None = None) -> dict[str, Any]:
    """Raises PortError, with the reason, for a source that cannot be ported."""
    kind, weight_map = _read(name, options)
    return {
        "kind": kind,
        **weight_map.description.to_entries(),
        "values": sum(array.size for array in weight_map.values()),
        "tensors": {name: list(array.shape) for name, array in weight_map.items()},
        "skipped": weight_map.skipped,
        "versions": weight_map.versions,
    }


def as_text(name: str, facts: dict[str, Any]) -> str:
    tensors = facts["tensors"]
    width = max(map(len, tensors), default=0)
    what = f"{facts['family']} ({facts['task']}, {facts['sample_rate']} Hz)"
    lines = [
        "Settings:",
        yaml.safe_dump(facts["config"], default_flow_style=None, sort_keys=False, width=100),
        "Tensors:",
        *(f"{tensor:{width}}  {shape}" for tensor, shape in tensors.items()),
        *(f"Not ported: {key}: {reason}" for key, reason in facts["skipped"].items()),
        "",
        *(
            f"{key.title()}: {len(facts[key])}, {facts[key][:40]}"
            for key in ("vocabulary", "labels")
            if facts[key]
        ),
        *facts["notes"],
        *(f"Caveat: {caveat}." for caveat in facts["caveats"]),
        f"{name} is a {facts['kind']}: {what if facts['family'] else 'a torch module'}, "
        f"{len(tensors)} tensors, {facts['values']:,} values."
        + (" It can be ported." if facts["kind"] == "source" else ""),
    ]
    return "\n".join(lines)
