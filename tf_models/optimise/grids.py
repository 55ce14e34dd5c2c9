"""The one range of bytes that a served int8 product has for its input, whatever the audio."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from tf_models.optimise.forms import WIDE, Form, candidates, cost

USUAL, FARTHEST = 16, 8  # tokens that are kept of each call
UNITS = 128  # of a kernel, on which forms are tried
ACTIVATION_FLOOR = -0.3  # ReLU, GELU and SiLU stay above it
NARROWEST = 0.02  # TensorFlow would widen a range under 0.01 on its own


class Seen:
    """Each channel of a product's input, over the calibration audio."""

    def __init__(self, width: int, units: int) -> None:
        self.may_rotate = WIDE <= width <= units  # on the wider side, it takes what int8 saves
        self.low, self.high = np.full(width, np.inf), np.full(width, -np.inf)
        self.count, self.sums, self.squares = 0, np.zeros(width), np.zeros(width)
        self.tokens: list[np.ndarray] = []  # a rotation's range does not follow from the channels'

    def add(self, x: np.ndarray) -> Self:
        """[tokens, width]"""
        sums = x.sum(0)
        self.low, self.high = np.minimum(self.low, x.min(0)), np.maximum(self.high, x.max(0))
        self.count += len(x)
        self.sums += sums
        self.squares += np.einsum("ij,ij->j", x, x)
        if self.may_rotate:
            distances = np.einsum("ij,ij->i", x, x) - 2 * np.einsum("ij,j", x, sums / len(x))
            usual = np.arange(0, len(x), -(-len(x) // USUAL))
            self.tokens.append(x[np.union1d(usual, np.argsort(distances)[-FARTHEST:])])
        return self


@dataclass(frozen=True)
class Grid:
    """byte = form(x) / step + zero"""

    form: Form
    step: float
    zero: int
    mean: np.ndarray  # of x

    @property
    def sizes(self) -> np.ndarray:
        """Of each channel's byte, if the form only scales."""
        return self.step / self.form.of_change(np.ones_like(self.mean))


def steps_of(kernel: np.ndarray, vnni: bool) -> np.ndarray:
    """For each unit of [units, fan_in]. Without VNNI, two neighbouring weights' products with their
    bytes are added in 16 bits, so their sum must be no larger than one weight may be.
    """
    reach = np.abs(kernel).max(1)
    if not vnni:
        pairs = kernel[:, :-1:2] + kernel[:, 1::2]
        reach = np.maximum(reach, np.abs(pairs).max(1, initial=0))
    return reach / 127


def _narrowed(seen: Seen) -> Form:
    """Scale down the channels that reach further than nine in ten."""
    reach = np.maximum(-seen.low, seen.high)
    live = reach[reach > 0]  # a ReLU may leave nearly all channels at zero
    excess = np.maximum(reach / np.quantile(live, 0.9), 1.0) if live.size else reach + 1
    # After an activation, a channel's large values are so rare that calibration misses most.
    # Scaling the wide ones only part of the way leaves room for the others.
    power = 0.5 if seen.low.min() > ACTIVATION_FLOOR else 1.0
    return Form(shrink=(excess**-power).astype(np.float32))


def best_grid(kernel: np.ndarray, seen: Seen, vnni: bool) -> Grid:
    """The kernel is [units, fan_in]."""
    mean, (units, width) = (seen.sums / seen.count).astype(np.float32), kernel.shape
    variance = np.maximum(seen.squares / seen.count - mean**2, 0).astype(np.float32)
    few = np.ascontiguousarray(kernel[:: -(-units // UNITS)])

    def grid_of(form: Form) -> Grid:
        x = form.of_input(np.vstack(seen.tokens if form.rotates else [seen.low, seen.high]))
        low, high = x.min(initial=0), x.max(initial=0)
        step = float(max(high - low, NARROWEST)) / 255
        return Grid(form, step, round(-low / step), mean)

    def own_cost(grid: Grid) -> float:
        noise = np.full(width, grid.step**2 / 12)
        return cost(grid.form, few, variance, noise, partial(steps_of, vnni=vnni))

    forms = [*candidates(kernel, mean, variance), _narrowed(seen)]
    if seen.low.min() >= 0:  # the product before a ReLU can scale its result, and no more
        forms = [form for form in forms if form.centre is None]
    if seen.low.min() >= 0 or not seen.may_rotate:
        forms = [form for form in forms if not form.rotates]
    return min(map(grid_of, forms), key=own_cost)
