"""Named weight maps, as NPZ or YAML. Needs only numpy and PyYAML."""

from pathlib import Path

from weights.description import Description
from weights.errors import PortError
from weights.formats import load, save
from weights.weight_map import WeightMap

DEMO = Path(__file__).parent / "demo"

__all__ = ["DEMO", "Description", "PortError", "WeightMap", "load", "save"]
