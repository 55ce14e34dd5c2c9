"""Find how many products can go to a lower precision, and which, in a few measurements."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import keras
import numpy as np

from tf_models.metrics import relative_error
from tf_models.model import SpeechModel
from tf_models.optimise.calibration import harms

Step = tuple[str, str]  # a product's name, and the precision that it goes down to
Risk = Callable[[Sequence[np.ndarray], Sequence[np.ndarray]], float]  # of found and expected
TIME = {"float32": 1.0, "bfloat16": 0.5, "int8": 0.28}  # of one multiplication, roughly
MEASUREMENTS = 3  # plans that are run on all the clips


def ranked(
    ladders: Mapping[str, Sequence[str]], work: Mapping[str, int], harm: Mapping[Step, float]
) -> dict[Step, float]:
    """Every step down each product's ladder with the harm that it adds, cheapest first.

    A step's price is that harm for the time that it saves.
    """
    prices, added = dict[Step, float](), dict[Step, float]()
    for name, ladder in ladders.items():
        above, price = "float32", 0.0
        for precision in ladder:
            step = name, precision
            added[step] = max(harm.get(step, 0.0) - harm.get((name, above), 0.0), 0.0)
            price = max(price, added[step] / (work[name] * (TIME[above] - TIME[precision])))
            prices[step], above = price, precision
    return {step: added[step] for step in sorted(prices, key=prices.__getitem__)}


def most_steps(errors: np.ndarray, risks: Mapping[int, float], target: float) -> int:
    """By their count: the error that the first steps should give, and the risks measured so far.

    Between two measurements, risk is taken to grow in step with that error.
    """
    over = min(count for count, risk in risks.items() if risk > target)
    under = max(count for count in risks if count < over)
    error = np.interp(target, [risks[under], risks[over]], errors[[under, over]])
    return int(np.clip(np.searchsorted(errors, error, "right") - 1, under, over - 1))


class Search:
    """Finds the steps that save the most time within a risk. A runtime gives the rest.

    Risks come from all `clips`. The products are ranked on the `hardest` few.
    """

    folded: SpeechModel
    expected: Sequence[np.ndarray]  # its output for each clip
    work: Mapping[str, int]
    ladders: Mapping[str, Sequence[str]]  # each product's precisions below float32

    def __init__(self, clips: Sequence[np.ndarray], hardest: int, risk: Risk) -> None:
        self.clips, self.hardest, self.risk = clips, hardest, risk
        self._risks = {0: 0.0}  # by the count of steps
        self._errors = np.zeros(len(clips))  # the most that each clip has had

    def outputs(self, steps: Sequence[Step]) -> list[np.ndarray]:
        """For each clip, after these steps."""
        raise NotImplementedError

    def rival(self, name: str, precision: str) -> keras.Layer:
        """One product in a lower precision."""
        raise NotImplementedError

    def steps_within(self, target: float) -> list[Step]:
        if not target:
            return []
        every = [(name, p) for name, ladder in self.ladders.items() for p in ladder]
        if self._measure(every) <= target:
            return every
        steps, errors = list(self._steps), np.sqrt(np.cumsum([0.0, *self._steps.values()]))
        for _ in range(MEASUREMENTS + 1 - len(self._risks)):
            self._measure(steps[: most_steps(errors, self._risks, target)])
        return steps[: most_steps(errors, self._risks, target)]

    def _measure(self, steps: Sequence[Step]) -> float:
        if len(steps) not in self._risks:
            found = self.outputs(steps)
            self._errors = np.maximum(
                self._errors, list(map(relative_error, found, self.expected, strict=True))
            )
            risk = self.risk(found, self.expected)
            self._risks[len(steps)] = float(np.nan_to_num(risk, nan=1e30))
        return self._risks[len(steps)]

    @cached_property
    def _steps(self) -> dict[Step, float]:
        rivals = {
            name: {p: self.rival(name, p) for p in ladder} for name, ladder in self.ladders.items()
        }
        order = np.argsort(-(self._errors**2) * [len(clip) for clip in self.clips])
        harm = harms(self.folded, rivals, [self.clips[i] for i in order[: self.hardest]])
        return ranked(self.ladders, self.work, harm)
