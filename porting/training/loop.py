"""Run the steps, validate on the way, and end with the best weights."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from porting.progress import tell
from porting.training.batches import Loader, Order
from porting.training.clips import Clip
from porting.training.saved import Saved
from tf_models.training.objectives import Batch
from tf_models.training.trainer import Trainer
from weights import PortError

VALIDATIONS = 10  # in a run, unless they would take more than a fifth of its time
SAVED_BYTES_PER_SECOND = 6e6  # of training: every three minutes for wav2vec2-base
MIN_SAVE_SECONDS = 2


class Step(NamedTuple):
    number: int
    of: int
    loss: float


@dataclass(frozen=True)
class Validation:
    step: int
    loss: float
    error: float | None  # the share of tokens or labels that were wrong

    def beats(self, other: Validation) -> bool:
        """By errors, and then by loss. The untrained weights stay only if they win on both."""
        by_loss = self.loss < other.loss and other.step == 0
        return by_loss or (self.error or 0, self.loss) < (other.error or 0, other.loss)

    def __str__(self) -> str:
        return f"loss {self.loss:.4g}" + ("" if self.error is None else f", {self.error:.1%} wrong")


class Loop:
    """Every worker runs it. Only the chief validates, and reads or writes files."""

    def __init__(
        self,
        trainer: Trainer,
        load: Loader,
        order: Order,
        held_out: Sequence[Sequence[Clip]],
        saved: Saved,
    ) -> None:
        self.trainer, self.load, self.order, self.saved = trainer, load, order, saved
        self.workers, self.steps = trainer.workers, trainer.schedule.steps
        self.held_out = held_out if self.workers.is_chief else []
        self.state = trainer.state()
        self.weights = {key: v for key, v in self.state.items() if key.startswith("weights/")}
        self.losses: list[float] = []
        self.validations: list[Validation] = []
        self.best: Validation | None = None
        self.reader = ThreadPoolExecutor(1)  # it loads the next batch during a step

    def run(self, on_step: Callable[[Step], None]) -> None:
        with self.reader:
            if not self.validations:
                self._validate()
            try:
                self._take_steps(on_step)
            except KeyboardInterrupt:
                # Python hears of it only when a step has ended, and before it has seen that loss.
                self.losses += [self.trainer.last_loss] * (self.trainer.steps - len(self.losses))
                if self.losses and math.isfinite(self.losses[-1]):
                    self._save()
                raise
            self._validate()
        if self.best:
            self.saved.load("best", self.weights)

    def resume(self) -> bool:
        """Call this first. True if there was a run to go on with."""
        is_chief = self.workers.is_chief
        if is_chief and (best := self.saved.facts("best")):
            self.best = Validation(**best["validation"])
        if is_chief and (latest := self.saved.facts("latest")):
            self.saved.load("latest", self.state)
            self.losses = latest["losses"]
            self.validations = [Validation(**entry) for entry in latest["validations"]]
            tell(f"Resuming after step {len(self.losses)} of {self.steps}")
        if (done := int(self.workers.chiefs(len(self.losses)))) and self.workers.are_apart:
            self.losses += [math.nan] * (done - len(self.losses))
            for variable in self.state.values():
                variable.assign(self.workers.chiefs(variable.numpy()))
        tf.random.set_seed(hash((self.order.seed, done, self.workers.own[0])) % 2**31)
        return done > 0

    def _batches(self, step: int) -> list[Batch]:
        first = (step - 1) * self.workers.replicas
        return [self.load(self.order[first + replica]) for replica in self.workers.own]

    def _take_steps(self, on_step: Callable[[Step], None]) -> None:
        size = sum(4 * math.prod(variable.shape) for variable in self.state.values())
        save_every, saved_at = (
            max(size / SAVED_BYTES_PER_SECOND, MIN_SAVE_SECONDS),
            time.monotonic(),
        )
        # A validation batch takes about a third of a step's time.
        validate_every = max(math.ceil(self.steps / VALIDATIONS), 4 * len(self.held_out) // 3)
        coming = self.reader.submit(self._batches, len(self.losses) + 1)
        for step in range(len(self.losses) + 1, self.steps + 1):
            batches = coming.result()
            if step < self.steps:
                coming = self.reader.submit(self._batches, step + 1)
            self._step(batches)
            if step % validate_every == 0 and step < self.steps:
                self._validate()
            if time.monotonic() > saved_at + save_every:
                self._save()
                saved_at = time.monotonic()
            on_step(Step(step, self.steps, self.losses[-1]))

    def _step(self, batches: list[Batch]) -> None:
        if not math.isfinite(loss := self.trainer.step(batches)):
            raise PortError(
                f"Training diverged at step {len(self.losses) + 1}. Delete {self.saved.folder} if "
                "it exists, and try a lower --learning-rate."
            )
        self.losses.append(loss)

    def _validate(self) -> None:
        if not self.held_out:
            return
        totals = np.zeros(4)
        for clips in self.held_out:
            loss, errors, units = self.trainer.score(self.reader.submit(self.load, clips).result())
            totals += loss * len(clips), len(clips), errors, units
        loss, count, errors, units = totals.tolist()
        found = Validation(len(self.losses), loss / count, errors / units if units else None)
        self.validations.append(found)
        is_best = self.best is None or found.beats(self.best)
        tell(f"Validation at step {found.step}: {found}{' (best so far)' * is_best}")
        if is_best:
            self.saved.write("best", self.weights, {"validation": asdict(found)})
            self.best = found

    def _save(self) -> None:
        if self.workers.is_chief:
            facts = {"losses": self.losses, "validations": list(map(asdict, self.validations))}
            self.saved.write("latest", self.state, facts)
