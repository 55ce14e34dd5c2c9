"""What a comparison found."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

MODEL, EXPORT = "(model)", "(export)"  # stand in for a layer's name


def counted(precisions: Mapping[str, str]) -> str:
    return ", ".join(f"{n} in {name}" for name, n in Counter(precisions.values()).most_common())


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

    def worse(self, other: Measure) -> Measure:
        return other if other.load >= self.load else self


@dataclass
class LayerResult:
    name: str
    kind: str
    isolated_measure: Measure = field(default_factory=Measure)
    accumulated_measure: Measure = field(default_factory=Measure)
    weights_match: bool = True

    @property
    def isolated(self) -> float:
        return self.isolated_measure.error

    @property
    def accumulated(self) -> float:
        return self.accumulated_measure.error

    @property
    def at_fault(self) -> bool:
        return not (self.isolated_measure.passed and self.weights_match)

    @property
    def passed(self) -> bool:
        return self.accumulated_measure.passed and not self.at_fault

    def add(self, isolated: Measure | None = None, accumulated: Measure | None = None) -> None:
        """Keep the worst of each."""
        self.isolated_measure = self.isolated_measure.worse(isolated or self.isolated_measure)
        self.accumulated_measure = self.accumulated_measure.worse(
            accumulated or self.accumulated_measure
        )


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
    """One end-to-end output, one signature's answer or one gradient."""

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
class Findings:
    layers: list[LayerResult] = field(default_factory=list)
    first_fault: Fault | None = None
    outputs: list[Check] = field(default_factory=list)
    answers: list[Check] = field(default_factory=list)
    gradients: list[Check] = field(default_factory=list)
    tensors: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    not_compared: dict[str, str] = field(default_factory=dict)
    precision: str = "float32"
    precisions: dict[str, str] = field(default_factory=dict)  # of a reduced export's products
    source: str = ""
    caveats: list[str] = field(default_factory=list)  # why the source's answer may be another
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    command: str = ""
    examples: list[Example] = field(default_factory=list, repr=False)

    @property
    def passed(self) -> bool:
        return self.first_fault is None

    @property
    def kept_float32(self) -> list[str]:
        return [name for name, precision in self.precisions.items() if precision == "float32"]

    @property
    def verdict(self) -> str:
        if self.first_fault:
            return f"FAIL: {self.first_fault}"
        caveats = f", but {'; '.join(self.caveats)}" if self.caveats else ""
        return f"PASS: the port matches its source{caveats}."

    def absorb(self, other: Findings) -> None:
        """Add the layers of another probe, keeping each one's worst result."""
        known = {layer.name: layer for layer in self.layers}
        for layer in other.layers:
            if (mine := known.setdefault(layer.name, layer)) is not layer:
                mine.add(layer.isolated_measure, layer.accumulated_measure)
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
            "verdict": self.verdict,
            "caveats": self.caveats,
            "first_fault": fault and {k: v for k, v in vars(fault).items() if k != "tensors"},
            "layers": [
                {
                    "name": layer.name,
                    "kind": layer.kind,
                    "isolated": layer.isolated,
                    "isolated_tolerance": layer.isolated_measure.tolerance,
                    "accumulated": layer.accumulated,
                    "accumulated_tolerance": layer.accumulated_measure.tolerance,
                    "weights_match": layer.weights_match,
                    "passed": layer.passed,
                }
                for layer in self.layers
            ],
            "outputs": checks(self.outputs),
            "answers": checks(self.answers),
            "gradients": checks(self.gradients),
            "coverage": {
                "tensors_ported": self.tensors,
                "tensors_skipped": self.skipped,
                "layers_compared": len(self.layers),
                "layers_not_compared": self.not_compared,
            },
            **{
                key: getattr(self, key)
                for key in (
                    "precision",
                    "precisions",
                    "kept_float32",
                    "source",
                    "notes",
                    "versions",
                    "command",
                )
            },
        }
        return json.loads(json.dumps(content), parse_constant=lambda _: None)
