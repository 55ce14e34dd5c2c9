"""Write a source's weight map. Needs no TensorFlow."""

from pathlib import Path

import weights
from porting import sources
from porting.options import Options
from porting.progress import tell
from porting.store.publishing import publish_results
from porting.store.staging import locked, staging
from weights import WeightMap
from weights.formats import check_suffix


def dump_source(source: str, out: Path, options: Options) -> WeightMap:
    check_suffix(out)
    tell(f"Reading {source}")
    weight_map = sources.read(source, options).dump()
    with staging(out.parent) as stage:
        weights.save(weight_map, stage / out.name)
        with locked(out.parent):
            publish_results(out.parent, {out.name: stage / out.name})
    return weight_map
