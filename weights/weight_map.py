"""Tensors under Keras names, with a description of the model that they belong to."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from weights.errors import PortError

FORMAT_VERSION = 1
SINGLE_PASS_SECONDS = 40  # longer recordings are cut into windows
MAX_SECONDS = 6 * 3600
MAX_LAYERS, MAX_SIZE = 100, 1_000_000
# Each task's name is also its serving signature; the value names what the model puts out.
OUTPUTS = {"separate": "sources", "transcribe": "logits", "classify": "logits", "embed": "features"}


def check_version(version: object) -> None:
    if version != FORMAT_VERSION:
        raise PortError(
            f"The port has format version {version!r}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade port-weights to open a file from a newer release."
        )


def _check_sizes(value: Any, key: str = "") -> None:
    """A damaged config must fail here, and not by building a model that fills the memory."""
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_sizes(item, str(name))
    elif isinstance(value, int):
        limit = MAX_LAYERS if key in ("layers", "blocks") else MAX_SIZE
        if not 0 <= value <= limit:
            raise ValueError(f"{key} is {value}, outside the limits of 0 to {limit:,}")
    elif not isinstance(value, str | float | None):
        raise TypeError(f"{key} is a {type(value).__name__}, not a number or a name")


@dataclass(frozen=True)
class Description:
    """All that is needed to rebuild a model, but for its tensors."""

    family: str | None = None  # None for the dump of an arbitrary torch module
    task: str | None = None
    sample_rate: int = 0
    config: dict[str, Any] = field(default_factory=dict)
    vocabulary: list[str] | None = None  # CTC tokens as the source names them
    spellings: list[str] | None = None  # what each token adds to a transcript
    blank: int = 0
    labels: list[str] | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name in ("vocabulary", "spellings", "labels", "notes"):
            texts = getattr(self, name) or []
            if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
                raise TypeError(f"{name} must be a list of strings")
        if not isinstance(self.config, dict) or not isinstance(self.family, str | None):
            raise TypeError("config must be a mapping, and family a name")
        _check_sizes(self.config)
        if self.family and self.task not in OUTPUTS:
            raise ValueError(f"unknown task {self.task!r}")
        if self.family and not (
            type(self.sample_rate) is int and 1000 <= self.sample_rate <= 96000
        ):
            raise ValueError(f"sample_rate must be 1000 to 96000 Hz, not {self.sample_rate!r}")

    @property
    def output(self) -> str:
        return OUTPUTS[str(self.task)]


@dataclass(eq=False)
class WeightMap(Mapping[str, np.ndarray]):
    """Reads like a dict of arrays: `weight_map["encoder/conv1d/kernel"]`."""

    tensors: dict[str, np.ndarray] = field(repr=False)
    description: Description = field(default_factory=Description)
    source_keys: dict[str, str] = field(default_factory=dict, repr=False)
    skipped: dict[str, str] = field(default_factory=dict, repr=False)  # source key -> reason
    versions: dict[str, str] = field(default_factory=dict)
    saved_checksum: int | None = None

    def __getitem__(self, name: str) -> np.ndarray:
        return self.tensors[name]

    def __setitem__(self, name: str, value: np.ndarray) -> None:
        self.tensors[name] = value

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def __len__(self) -> int:
        return len(self.tensors)

    def checksum(self) -> int:
        """Differs from `saved_checksum` once someone has edited a saved map's arrays."""
        value = 0
        for name in sorted(self):
            value = zlib.crc32(self[name].tobytes(), zlib.crc32(name.encode(), value))
        return value
