"""What a comparison found."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

MODEL, EXPORT = "(model)", "(export)"  # stand in for a layer's name


@dataclass
class Measure:
    """A relative L2 error against the float64 reference, and the most that rounding explains."""

    error: float = 0.0
    tolerance: float = math.inf

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance and math.isfinite(self.error)

    @property
    def load(self) -> float:
        return self.error / self.tolerance if math.isfinite(self.error) else math.inf

    def worse(self, other: "Measure") -> "Measure":
        return other if other.load >= self.load else self


@dataclass
class LayerResult:
    name: str
    kind: str
    alone: Measure = field(default_factory=Measure)
    free: Measure = field(default_factory=Measure)
    weights_match: bool = True

    @property
    def isolated(self) -> float:
        return self.alone.error

    @property
    def accumulated(self) -> float:
        return self.free.error

    @property
    def at_fault(self) -> bool:
        return not (self.alone.passed and self.weights_match)

    @property
    def passed(self) -> bool:
        return self.free.passed and not self.at_fault


@dataclass
class Fault:
    layer: str
    cause: str
    evidence: str
    probe: str = ""
    tensors: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)  # source, port

    def __str__(self) -> str:
        return f"{self.layer}: {self.cause}. {self.evidence}"


@dataclass
class Check:
    """One end-to-end output or one gradient."""

    name: str
    measure: Measure
    target: str = "keras"
    task: dict[str, Any] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return self.measure.passed and self.task.get("passed", True)


@dataclass
class Example:
    """A probe's audio and both sides' separations, to listen to."""

    name: str
    rate: int
    audio: np.ndarray
    source: np.ndarray | None
    port: np.ndarray | None


@dataclass
class Report:
    layers: list[LayerResult] = field(default_factory=list)
    first_fault: Fault | None = None
    outputs: list[Check] = field(default_factory=list)
    gradients: list[Check] = field(default_factory=list)
    tensors: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    not_compared: dict[str, str] = field(default_factory=dict)
    precision: str = "float32"
    kept_float32: list[str] = field(default_factory=list)
    source: str = ""
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    command: str = ""
    examples: list[Example] = field(default_factory=list, repr=False)
    written: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.first_fault is None

    def absorb(self, other: "Report") -> None:
        """Add the layers of another probe, keeping each one's worst result."""
        known = {layer.name: layer for layer in self.layers}
        for layer in other.layers:
            if (mine := known.setdefault(layer.name, layer)) is not layer:
                mine.alone, mine.free = mine.alone.worse(layer.alone), mine.free.worse(layer.free)
        self.layers, self.not_compared = list(known.values()), other.not_compared
        self.first_fault = self.first_fault or other.first_fault

    def to_dict(self) -> dict[str, Any]:
        """The content of parity.json. An error that is not finite is null."""

        def checks(items: list[Check]) -> list[dict[str, Any]]:
            return [
                {
                    "name": c.name,
                    "target": c.target,
                    **asdict(c.measure),
                    "passed": c.passed,
                    "task": c.task,
                }
                for c in items
            ]

        fault = self.first_fault
        content = {
            "passed": self.passed,
            "first_fault": fault and {k: v for k, v in vars(fault).items() if k != "tensors"},
            "layers": [
                {
                    "name": layer.name,
                    "kind": layer.kind,
                    "isolated": layer.isolated,
                    "isolated_tolerance": layer.alone.tolerance,
                    "accumulated": layer.accumulated,
                    "accumulated_tolerance": layer.free.tolerance,
                    "weights_match": layer.weights_match,
                    "passed": layer.passed,
                }
                for layer in self.layers
            ],
            "outputs": checks(self.outputs),
            "gradients": checks(self.gradients),
            "coverage": {
                "tensors_ported": self.tensors,
                "tensors_skipped": self.skipped,
                "layers_compared": len(self.layers),
                "layers_not_compared": self.not_compared,
            },
            **{
                key: getattr(self, key)
                for key in ("precision", "kept_float32", "source", "notes", "versions", "command")
            },
        }
        return json.loads(json.dumps(content), parse_constant=lambda _: None)

    def save(self, folder: str | Path) -> None:
        """Write parity.html and parity.json into `folder`."""
        from porting.report.files import save_report

        self.written = list(map(str, save_report(self, Path(folder))))

    def __str__(self) -> str:
        from porting.report.terminal import summary

        return summary(self)
