"""Choose a .tflite file's int8 products, by measuring in LiteRT's interpreter. Needs no torch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from porting.parity.criteria import criterion
from porting.parity.gate import joint_risk
from porting.parity.trials import trials
from porting.runners.batches import padded
from porting.runners.lite_file import LiteFile
from tf_models.export.litert import LiteWriter
from tf_models.optimise.calibration import one_pass
from tf_models.optimise.lite import products
from tf_models.optimise.lite.rounding import Operands, Simulated, Watched
from tf_models.optimise.reducing import bounded
from tf_models.optimise.search import Search, Step
from tf_models.optimise.swapping import replace_named

HARDEST = 3  # clips that the products are ranked on


class LiteChooser(Search):
    """Each plan that is tried is written to `scratch`."""

    def __init__(self, writer: LiteWriter, recordings: Sequence[np.ndarray], scratch: Path) -> None:
        self.writer, self.scratch, self.folded = writer, scratch, writer.folded
        members, layers = trials(self.folded, "calibration", recordings), products(self.folded)
        risk = partial(joint_risk, criterion(self.folded.task), members)
        super().__init__([trial.audio for trial in members], HARDEST, risk)
        watched = {name: Watched(layers[name]) for name in bounded(self.folded)}
        observer = replace_named(self.folded, watched)
        self.expected = [one_pass(observer, clip).numpy() for clip in self.clips]
        self.work = {name: layer.work for name, layer in watched.items()}
        self.rounded = {name: layer.rounded() for name, layer in watched.items()}
        self.ladders = dict.fromkeys(watched, ("int8",))

    def choose(self, target: float) -> dict[str, Operands]:
        """The most int8 products whose risk on the calibration audio should be within `target`."""
        return self._plan(self.steps_within(target))

    def outputs(self, steps: Sequence[Step]) -> list[np.ndarray]:
        self.writer.write(self.scratch, self._plan(steps))
        file, output = LiteFile(self.scratch), self.folded.description.output
        return [file.run(**padded([clip]))[output][0] for clip in self.clips]

    def rival(self, name: str, precision: str) -> Simulated:
        return Simulated(precision, self.rounded[name])

    def _plan(self, steps: Sequence[Step]) -> dict[str, Operands]:
        return {name: self.rounded[name] for name, _ in steps}
