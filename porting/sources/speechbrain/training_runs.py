"""Find the YAML and the best checkpoint of a SpeechBrain folder."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from porting.sources.files import Folder, check_file
from porting.sources.speechbrain.hyperparams import read_hyperparams
from weights import PortError

# SpeechBrain stores SI-SNR negated, as a loss.
LOWER_IS_BETTER = re.compile(r"loss|error|si.?snr|^[wcpsd]er$", re.IGNORECASE)
HIGHER_IS_BETTER = re.compile(r"acc|f1|pesq|stoi|bleu", re.IGNORECASE)
NOT_METRICS = {"unixtime", "epoch", "step", "optimizer_step"}


@dataclass
class Run:
    hparams: Path
    weights: Folder
    notes: list[str] = field(default_factory=list)

    @property
    def folders(self) -> list[Folder]:
        """Where a vocabulary may lie: training leaves it in save/, above the checkpoint."""
        path = self.weights.path.absolute()
        return [self.weights, *([Folder(path.parent)] if path.name.startswith("CKPT") else [])]


def locate(folder: Folder, hparams: str | Path | None) -> Run | None:
    """None if this is no SpeechBrain folder."""
    weights, notes = folder, []
    found = [
        file.parent for at in ("", "save/") for file in folder.path.glob(f"{at}CKPT*/CKPT.yaml")
    ]
    if found:
        best, why = _best(sorted(found))
        weights, notes = Folder(best), [f"Picked the checkpoint {best.name}: {why}."]
    path = weights.path.absolute()
    above = path.parents[:2] if path.name.startswith("CKPT") else ()
    nearby = (place.find("hyperparams.yaml") for place in [weights, *map(Folder, above)])
    file = check_file(Path(hparams)) if hparams else next(filter(None, nearby), None)
    return Run(file, weights, notes) if file else None


def _best(checkpoints: list[Path]) -> tuple[Path, str]:
    records = {
        path: {
            key: value
            for key, value in read_hyperparams(check_file(path / "CKPT.yaml")).items()
            if type(value) in (int, float) and not math.isnan(value)
        }
        for path in checkpoints
    }
    newest_first = sorted(records, key=lambda path: -records[path].get("unixtime", 0))
    metrics = {key for record in records.values() for key in record} - NOT_METRICS
    # A task's own metric says more than the loss.
    for metric in sorted(metrics, key=lambda name: ("loss" in name.lower(), name)):
        lower = LOWER_IS_BETTER.search(metric)
        if lower or HIGHER_IS_BETTER.search(metric):
            scores = {
                path: records[path][metric] for path in newest_first if metric in records[path]
            }
            best = (min if lower else max)(scores, key=scores.__getitem__)
            word = "lowest" if lower else "highest"
            return best, f"it has the {word} {metric} ({scores[best]:.4g}) of {len(scores)}"
    if metrics and len(checkpoints) > 1:
        raise PortError(
            f"It is not clear whether {', '.join(sorted(metrics))} should be high or low. "
            f"Name one of the CKPT folders in {checkpoints[0].parent} as the source."
        )
    return newest_first[0], "it is the newest, and no metric ranks the checkpoints"
