"""Weight maps on disk. Neither format holds a pickle."""

import base64
import json
import tempfile
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import yaml

from weights.description import Description
from weights.errors import PortError, explained
from weights.limits import check_aliases, check_archive
from weights.migrations import migrate
from weights.weight_map import WeightMap

HEADER = "__description__"
MAX_YAML_NODES = 2_000_000
Header = dict[str, Any]
Tensors = dict[str, np.ndarray]


def _write_npz(file: BinaryIO, header: Header, tensors: Tensors) -> None:
    # np.savez would take a tensor named "file" for its own argument.
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in {HEADER: np.array(json.dumps(header)), **tensors}.items():
            undated = zipfile.ZipInfo(f"{name}.npy")  # so that the same map gives the same bytes
            with archive.open(undated, "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def _read_npz(file: BinaryIO) -> tuple[Header, Tensors]:
    check_archive(Path(file.name))
    tensors = dict(np.lib.npyio.NpzFile(file))
    if HEADER not in tensors:
        raise ValueError(f"it has no {HEADER} entry; keep that entry when you save an edit")
    return json.loads(tensors.pop(HEADER).item()), tensors


def _write_yaml(file: BinaryIO, header: Header, tensors: Tensors) -> None:
    # Bulk data bypasses the emitter, which would hold all of it in memory several times over.
    file.write(yaml.safe_dump(header, sort_keys=False).encode())
    file.write(b"tensors:\n" if tensors else b"tensors: {}\n")
    for name, array in tensors.items():
        data = base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes())
        key = yaml.safe_dump(name, default_style='"', width=2**20).strip()
        file.write(f"  {key}:\n    shape: {list(array.shape)}\n".encode())
        file.write(f"    dtype: {array.dtype.name}\n".encode())
        file.write(b'    data: !!binary "%b"\n' % data)


def _read_yaml(file: BinaryIO) -> tuple[Header, Tensors]:
    loader = yaml.CSafeLoader(file)
    root = loader.get_single_node()
    if not isinstance(root, yaml.MappingNode):
        raise ValueError("it is not a YAML mapping")
    check_aliases(root, MAX_YAML_NODES)
    header = loader.construct_document(root)
    del root, loader
    header, tensors = migrate(header), {}
    for name, entry in header.pop("tensors").items():
        dtype = np.dtype(entry["dtype"]).newbyteorder("<")
        tensors[name] = np.frombuffer(entry.pop("data"), dtype).reshape(entry["shape"]).copy()
    return header, tensors


FORMATS = {
    ".npz": (_write_npz, _read_npz),
    ".yaml": (_write_yaml, _read_yaml),
    ".yml": (_write_yaml, _read_yaml),
}


def check_suffix(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise PortError(f"{path}: a weight map's name must end in .npz or .yaml.")
    return path.suffix.lower()


def save(weight_map: WeightMap, path: str | Path) -> None:
    """Write the map in the format that its suffix names. The file appears whole or not at all."""
    path = Path(path)
    write, _ = FORMATS[check_suffix(path)]
    header = {
        **weight_map.description.to_entries(),
        "versions": weight_map.versions,
        "source_keys": weight_map.source_keys,
        "skipped": weight_map.skipped,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        partial = Path(folder, "map")
        with partial.open("wb") as file:
            write(file, json.loads(json.dumps(header)), weight_map.tensors)
        partial.replace(path)


def load(path: str | Path) -> WeightMap:
    path = Path(path)
    _, read = FORMATS[check_suffix(path)]
    with (
        explained(f"{path} is not a readable weight map", "Copy it again or dump a new one."),
        path.open("rb") as file,
    ):
        header, tensors = read(file)
        description = Description.from_entries(header)
        for name, array in tensors.items():
            if not isinstance(name, str) or array.dtype.kind not in "fiub":
                raise ValueError(f"{name} is not a named array of numbers")
        return WeightMap(
            tensors,
            description,
            _texts(header["source_keys"]),
            _texts(header["skipped"]),
            _texts(header["versions"]),
        )


def _texts(mapping: dict[Any, Any]) -> dict[str, str]:
    return {str(key): str(value) for key, value in mapping.items()}
