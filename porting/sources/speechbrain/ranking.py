"""Pick a run's best checkpoint, by a metric whose direction is known."""

import io
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from porting.sources import unzipped
from porting.sources.files import check_file
from porting.sources.speechbrain.hyperparams import Call, read_hyperparams
from porting.sources.speechbrain.scripts import Script
from weights import PortError
from weights.errors import explained

# Whole names only: one more letter, as in si-snri, can turn a metric round.
SPLIT = r"(?:(?:val|valid|validation|dev|test|ctc|seq)[ _-])?"
LOWER_IS_BETTER = re.compile(rf"{SPLIT}(?:loss|error(?:[ _-]?rate)?|[wcpsde]er)", re.IGNORECASE)
HIGHER_IS_BETTER = re.compile(rf"{SPLIT}(?:acc|accuracy|f1|pesq|stoi|bleu)", re.IGNORECASE)
NOT_METRICS = {
    "unixtime",
    "end-of-epoch",
    "epoch",
    "step",
    "optimizer_step",
    "brain_intra_epoch_ckpt",
}


def best_checkpoint(checkpoints: Sequence[Path], scripts: Sequence[Script]) -> tuple[Path, str]:
    """The checkpoint, and why."""
    if len(checkpoints) == 1:
        return checkpoints[0], "it is the only one"
    records = {path: read_hyperparams(check_file(path / "CKPT.yaml")) for path in checkpoints}
    newest_first = sorted(records, key=lambda path: -records[path].get("unixtime", 0))
    stated = {name: lower for script in scripts for name, lower in script.minimised().items()}
    metrics = {name for record in records.values() for name in record} - NOT_METRICS
    choose = f"Name one of the CKPT folders in {checkpoints[0].parent} as the source."
    # The script's own choice comes first, and a task's metric says more than the loss.
    for metric in sorted(
        metrics, key=lambda name: (name not in stated, "loss" in name.lower(), name)
    ):
        with explained(f"{metric} in a CKPT.yaml is not one number", choose):
            known = metric in stated or _is_lower_better(metric, [-1.0]) is not None
            scores = {p: _number(records[p].get(metric, math.nan)) for p in newest_first if known}
        scores = {path: score for path, score in scores.items() if not math.isnan(score)}
        lower = stated.get(metric, _is_lower_better(metric, list(scores.values())))
        if scores and lower is not None:
            best = (min if lower else max)(scores, key=scores.__getitem__)
            word = "lowest" if lower else "highest"
            return best, f"it has the {word} {metric} ({scores[best]:.4g}) of {len(scores)}"
    if metrics:
        raise PortError(
            f"It is not clear whether {', '.join(sorted(metrics))} should be high or low. {choose}"
        )
    raise PortError(
        f"No metric ranks the checkpoints; {newest_first[0].name} is the newest. {choose}"
    )


def _is_lower_better(metric: str, scores: Sequence[float]) -> bool | None:
    if metric == "si-snr":  # SpeechBrain's recipes store it negated, and others may not
        return True if min(scores, default=0.0) < 0 else None
    if HIGHER_IS_BETTER.fullmatch(metric):
        return False
    return True if LOWER_IS_BETTER.fullmatch(metric) else None


def _number(value: Any) -> float:
    """A metric that was a tensor or a NumPy value is dumped as a recipe for making it."""
    if not isinstance(value, Call):
        return float(value)
    if value.name == "_rebuild_tensor_v2":
        stored, offset, shape = value.args[:3]
        storage = unzipped.load(io.BytesIO(stored.args[0]))
        values = torch.empty(0, dtype=storage.dtype).set_(storage.untyped())
        return values[offset : offset + math.prod(shape.args)].item()
    dtype, data = value.args if value.name == "scalar" else value.kwargs["state"].args[2::2]
    return float(np.frombuffer(data, dtype.kwargs["args"][0]).item())
