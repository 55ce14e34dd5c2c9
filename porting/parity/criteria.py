"""What it means, for each task, that a reduced precision keeps the answer. Needs no torch.

`judge` is the gate. `risk` foretells its main measure from a little other audio, as a share of
the limit, and is steadier than a count of changed answers would be.
"""

import math
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from porting.parity.results import Measure
from porting.parity.trials import Trial
from tf_models.metrics import relative_error, si_snr
from tf_models.tasks import Task
from tf_models.tasks.classify import SCORINGS

Outputs = Sequence[np.ndarray]  # one for each clip
ERROR_LIMIT, FRAMES_LIMIT, SCORES_LIMIT, DECIBELS_LIMIT = 1e-2, 1e-2, 1e-2, 0.05
CLOSE_FRAMES = 0.15  # the share of frames whose leads count as small
NONE = 0.5  # the limit of a count that must be zero


class Features:
    def __init__(self, task: Task) -> None:
        self.task = task

    def judge(
        self, trials: Sequence[Trial], found: Outputs, expected: Outputs
    ) -> dict[str, Measure]:
        return {"relative error": Measure(_pooled_error(found, expected), ERROR_LIMIT)}

    def risk(self, found: Outputs, expected: Outputs) -> float:
        return _pooled_error(found, expected) / ERROR_LIMIT

    def joined(self, risks: Sequence[float]) -> float:
        """One risk from those of all the groups."""
        return float(np.max(risks))


def _pooled_error(found: Outputs, expected: Outputs) -> float:
    """Each clip counts by its length, however loud it is."""
    squares = [relative_error(*pair) ** 2 for pair in zip(found, expected, strict=True)]
    return math.sqrt(np.average(squares, weights=[y.size for y in expected]))


class Tracks(Features):
    def judge(
        self, trials: Sequence[Trial], found: Outputs, expected: Outputs
    ) -> dict[str, Measure]:
        # The mixture's own SI-SNR is the same on both sides, so this is the change in SI-SNRi.
        changes = []
        for trial, ours, theirs in zip(trials, found, expected, strict=True):
            for track, reference in zip(ours.T, theirs.T, strict=True) if trial.voices else ():
                voice = max(trial.voices, key=lambda voice: si_snr(reference, voice))
                changes.append(si_snr(track, voice) - si_snr(reference, voice))
        measures = super().judge(trials, found, expected)
        if changes:
            measures["change in SI-SNRi, dB"] = Measure(
                abs(float(np.mean(changes))), DECIBELS_LIMIT
            )
        return measures


class Tokens(Features):
    def judge(
        self, trials: Sequence[Trial], found: Outputs, expected: Outputs
    ) -> dict[str, Measure]:
        changed = _changed(np.concatenate(found), np.concatenate(expected))
        measures = {"share of frames changed": Measure(changed, FRAMES_LIMIT)}
        if self.task.has_answer and any(trial.text for trial in trials):
            added = self._word_errors(trials, found) - self._word_errors(trials, expected)
            measures["more word errors"] = Measure(max(added, 0), NONE)
        return measures

    def risk(self, found: Outputs, expected: Outputs) -> float:
        """A frame changes if the error takes away its best token's lead over the second. Small
        leads are spread about evenly, so every close frame tells how likely that is.
        """
        theirs = np.concatenate(expected)
        best_two = np.argsort(theirs)[:, -2:]
        leads, moves = (
            np.abs(np.diff(np.take_along_axis(x, best_two, 1)))
            for x in (theirs, np.concatenate(found) - theirs)
        )
        close = max(np.quantile(leads, CLOSE_FRAMES), 1e-30)
        # Half of the moves widen the lead.
        return float(np.mean((leads <= close) * np.minimum(moves / close, 1))) / 2 / FRAMES_LIMIT

    def joined(self, risks: Sequence[float]) -> float:
        """Any rounding at all moves a few frames far, so the worst group's risk hardly falls as
        products are spared. The gate still judges each group.
        """
        return float(np.mean(risks))

    def _word_errors(self, trials: Sequence[Trial], outputs: Outputs) -> int:
        from porting.data.scores import word_errors  # a light install needs jiwer only here

        errors = 0
        for trial, logits in zip(trials, outputs, strict=True):
            if trial.text:
                tokens = self.task.condense(tf.constant(logits[None]))
                text = self.task.answer(tokens, tf.constant([len(logits)]))["text"].numpy()[0]
                errors += word_errors(trial.text, text.decode())
        return errors


def _changed(found: np.ndarray, expected: np.ndarray) -> float:
    return float(np.mean(found.argmax(-1) != expected.argmax(-1)))


class Scores(Features):
    """For a clip's classes, or each frame's."""

    def judge(
        self, trials: Sequence[Trial], found: Outputs, expected: Outputs
    ) -> dict[str, Measure]:
        ours, theirs, score = np.vstack(found), np.vstack(expected), SCORINGS[self.scoring]
        labels = Measure(
            _changed(ours, theirs), NONE / len(ours) if self.task.per_clip else FRAMES_LIMIT
        )
        change = float(np.abs(score(ours) - score(theirs)).max())
        return {
            "share of labels changed": labels,
            "change in scores": Measure(change, SCORES_LIMIT),
        }

    def risk(self, found: Outputs, expected: Outputs) -> float:
        """By the logits, since a sure score on these clips would hide an error that others show."""
        steepest = {"softmax": 0.5, "sigmoid": 0.25, "raw": 1.0}[self.scoring]
        return steepest * float(np.abs(np.vstack(found) - np.vstack(expected)).max()) / SCORES_LIMIT

    @property
    def scoring(self) -> str:
        return self.task.description.scoring


def criterion(task: Task) -> Features:
    kinds = {
        "separate": Tracks,
        "transcribe": Tokens,
        "classify": Scores,
        "classify_frames": Scores,
    }
    return kinds.get(task.name, Features)(task)
