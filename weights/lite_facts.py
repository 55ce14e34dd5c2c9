"""What a .tflite file says about itself, as JSON in its metadata."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from weights.description import Description
from weights.limits import SINGLE_PASS_SECONDS

METADATA = b"port-weights"


def names_lite(name: Any) -> bool:
    path = Path(name) if isinstance(name, str | Path) else None
    return bool(path and path.suffix.lower() == ".tflite" and not path.is_dir())


@dataclass(frozen=True)
class LiteFacts:
    description: Description
    model_id: str
    max_samples: int = 0  # of a clip; 0 for a port that has its own code
    precisions: Mapping[str, str] = field(default_factory=dict)  # of the products, if any is int8

    def __post_init__(self) -> None:
        d = self.description
        most = SINGLE_PASS_SECONDS * d.sample_rate
        if d.family and self.max_samples not in range(d.config.min_samples, most + 1):
            raise ValueError(f"max_samples must be {d.config.min_samples} to {most}")

    @property
    def precision(self) -> str:
        return "int8" if self.precisions else "float32"

    def to_entries(self) -> dict[str, Any]:
        """The description's entries lie beside the others."""
        own = {f.name: getattr(self, f.name) for f in fields(self)[1:]}
        return self.description.to_entries() | own

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any]) -> LiteFacts:
        return cls(Description.from_entries(entries), *(entries[f.name] for f in fields(cls)[1:]))
