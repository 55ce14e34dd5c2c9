"""parity.json, and parity.html: one file that needs no network and no script."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from porting.parity.results import Findings, LayerResult
from porting.report import pictures
from porting.report.terminal import task_text
from porting.text import printable

WIDTH, HEIGHT, SMALLEST = 880, 220, -9  # the chart's plot area, and its lowest power of ten


@dataclass
class Node:
    label: str
    layer: LayerResult
    children: list[Node] = field(default_factory=list)


def _tree(layers: list[LayerResult]) -> list[Node]:
    """Each layer under the nearest compared layer whose name starts its own."""
    nodes = {layer.name: Node(layer.name, layer) for layer in layers}
    roots: list[Node] = []
    for name, node in nodes.items():
        parent = name
        while (parent := parent.rpartition("/")[0]) and parent not in nodes:
            pass
        node.label = name.removeprefix(f"{parent}/")
        (nodes[parent].children if parent else roots).append(node)
    return roots


def _chart(layers: list[LayerResult]) -> dict[str, Any]:
    values = [
        v for la in layers for v in (la.isolated, la.accumulated, la.accumulated_measure.tolerance)
    ]
    largest = max((v for v in values if math.isfinite(v)), default=0.0)
    top = min(max(math.ceil(math.log10(max(largest, 1e-9))), -4), 2)

    def y(value: float) -> float:
        power = min(math.log10(max(value, 10.0**SMALLEST)), top)
        return round(HEIGHT * (top - power) / (top - SMALLEST), 1)

    points = [(round(WIDTH * (i + 0.5) / len(layers), 1), layer) for i, layer in enumerate(layers)]

    def line(value: Any) -> str:
        return " ".join(
            f"{x},{y(value(layer))}"
            for x, layer in points
            if value(layer) > 0 and layer.accumulated_measure.tolerance < math.inf
        )

    return {
        "width": WIDTH,
        "height": HEIGHT,
        "ticks": [(y(10.0**power), f"1e{power}") for power in range(SMALLEST, top + 1)],
        "band": line(lambda layer: layer.accumulated_measure.tolerance),
        "isolated_limit": line(lambda layer: layer.isolated_measure.tolerance),
        "accumulated": line(lambda layer: layer.accumulated),
        "dots": [(x, y(layer.isolated), layer) for x, layer in points],
    }


def render(report: Findings) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("porting", "report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["e1"] = lambda x: f"{x:.1e}" if math.isfinite(x) else "∞"
    page = environment.get_template("parity.html").render(
        report=report,
        fault=report.first_fault,
        tree=_tree(report.layers),
        chart=_chart(report.layers),
        checks={check.name: check for check in report.outputs},
        pictures=pictures,
        task_text=task_text,
    )
    return printable(page)


def write_report(report: Findings, folder: Path) -> None:
    (folder / "parity.html").write_text(render(report), "utf-8")
    (folder / "parity.json").write_text(json.dumps(report.to_dict(), indent=1))
