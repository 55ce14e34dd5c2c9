"""Read a PORT's weights. TensorFlow is imported only for a .keras file."""

from pathlib import Path

import weights
from weights import WeightMap
from weights.ledger import port_file


def read_port(port: str | Path) -> WeightMap:
    if (file := port_file(port)).suffix != ".keras":
        return weights.load(file)
    import tf_models

    return tf_models.to_weight_map(tf_models.load(file))
