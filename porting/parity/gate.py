"""The one check that a bfloat16 or int8 export must pass. Needs no torch."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from porting.parity.criteria import Features, Outputs, criterion
from porting.parity.probes import FILL
from porting.parity.results import Check, Measure
from porting.parity.trials import Trial, trials
from porting.runners import Runner
from porting.runners.batches import padded, trimmed
from tf_models import SpeechModel


def by_group(members: Sequence[Trial], *columns: Sequence[Any]) -> dict[str, list[list[Any]]]:
    """For each group: its trials, and their items of each column."""
    return {
        group: [
            [item for trial, item in zip(members, column, strict=True) if trial.group == group]
            for column in (members, *columns)
        ]
        for group in dict.fromkeys(trial.group for trial in members)
    }


def joint_risk(
    judge: Features, members: Sequence[Trial], found: Outputs, expected: Outputs
) -> float:
    groups = by_group(members, found, expected).values()
    return judge.joined([judge.risk(ours, theirs) for _, ours, theirs in groups])


class Gate:
    """`reference` gives the float32 output for one clip. No clip here is used in calibration."""

    def __init__(
        self,
        model: SpeechModel,
        recordings: Sequence[np.ndarray],
        reference: Callable[[np.ndarray], np.ndarray],
        more: Sequence[Trial] = (),
    ) -> None:
        self.criterion, self.output = criterion(model.task), model.description.output
        self.trials = [*trials(model, "check", recordings), *more]
        self.expected = cache(lambda trial: reference(trial.audio))

    def run(self, runner: Runner) -> list[np.ndarray]:
        reply = runner.run("serving_default", **padded([t.audio for t in self.trials], FILL))
        return [row[self.output] for row in trimmed(reply)]

    def checks(self, found: Sequence[np.ndarray], target: str) -> list[Check]:
        checks, expected = [], [self.expected(trial) for trial in self.trials]
        for group, (members, ours, theirs) in by_group(self.trials, found, expected).items():
            pairs = zip(ours, theirs, strict=True)
            if all(a.shape == b.shape and np.isfinite(a).all() for a, b in pairs):
                measures = self.criterion.judge(members, ours, theirs)
            else:
                measures = {"wrong shape, NaN or infinity": Measure(math.inf, 1.0)}
            checks += [Check(f"{group}: {name}", m, target) for name, m in measures.items()]
        return checks


def shortfall(check: Check) -> str:
    return (
        f"{check.name} is {check.measure.error:.2g}, and {check.measure.tolerance:.2g} is allowed"
    )
