"""Find the YAML and the best checkpoint of a SpeechBrain folder."""

from dataclasses import dataclass, field
from pathlib import Path

from porting.sources.files import check_file
from porting.sources.folder import Folder
from porting.sources.speechbrain.ranking import best_checkpoint
from porting.sources.speechbrain.scripts import find_scripts


@dataclass
class Run:
    hparams: Path
    weights: Folder
    notes: list[str] = field(default_factory=list)

    @property
    def in_checkpoint(self) -> bool:
        return self.weights.path.absolute().name.startswith("CKPT")

    @property
    def folders(self) -> list[Folder]:
        """Where a vocabulary may lie: training leaves it in save/, above the checkpoint."""
        above = [Folder(self.weights.path.absolute().parent)] if self.in_checkpoint else []
        return [self.weights, *above]


def locate(folder: Folder, hparams: str | Path | None) -> Run | None:
    """None if this is no SpeechBrain folder."""
    patterns = () if folder.repository else ("CKPT*/CKPT.yaml", "save/CKPT*/CKPT.yaml")
    checkpoints = sorted(file.parent for at in patterns for file in folder.path.glob(at))
    start = Folder(checkpoints[0]) if checkpoints else folder
    path = start.path.absolute()
    above = path.parents[:2] if path.name.startswith("CKPT") else ()
    nearby = (place.find("hyperparams.yaml") for place in [start, *map(Folder, above)])
    file = check_file(Path(hparams)) if hparams else next(filter(None, nearby), None)
    if file is None or not checkpoints:
        return Run(file, folder) if file else None
    best, why = best_checkpoint(checkpoints, find_scripts(file.parent))
    own = None if hparams else Folder(best).find("hyperparams.yaml")
    return Run(own or file, Folder(best), [f"Picked the checkpoint {best.name}: {why}."])
