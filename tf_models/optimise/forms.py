"""Steps before an int8 product that make both sides easier to round. Its kernel undoes them.

All channels of the input share one grid. A few that are wide, far from zero or seldom active would
coarsen it for the others.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

WORTH_A_STEP = 0.85  # each must cut the product's error to this share
TURNED = 32  # channels that are rotated together
WIDE = 16 * TURNED  # beside a narrower product, a rotation takes too long
# A Hadamard matrix with random signs spreads any one channel evenly (Ashkboos et al., 2024).
ROTATION = (
    np.random.default_rng(0).choice([-1, 1], (TURNED, 1))
    * reduce(np.kron, [np.array([[1, 1], [1, -1]]) / 2**0.5] * (TURNED.bit_length() - 1))
).astype(np.float32)


@dataclass(frozen=True)
class Form:
    """x -> rotate((x - centre) * shrink)"""

    centre: np.ndarray | None = None
    shrink: np.ndarray | None = None
    rotates: bool = False

    @property
    def steps(self) -> int:
        return (self.centre is not None) + (self.shrink is not None) + self.rotates

    def of_input(self, x: np.ndarray) -> np.ndarray:
        return self.of_change(x if self.centre is None else x - self.centre)

    def of_change(self, x: np.ndarray) -> np.ndarray:
        return self._rotated(x if self.shrink is None else x * self.shrink)

    def of_kernel(self, kernel: np.ndarray) -> np.ndarray:
        """[units, fan_in]"""
        return self._rotated(kernel if self.shrink is None else kernel / self.shrink)

    def _rotated(self, x: np.ndarray) -> np.ndarray:
        return (x.reshape(-1, TURNED) @ ROTATION).reshape(x.shape) if self.rotates else x


def candidates(kernel: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> list[Form]:
    """Scaling a channel down makes its weights larger, so the two meet halfway (Xiao et al., 2023).

    Narrow channels are not scaled up: other audio may well go past what they showed here.
    """

    def floored(squares: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(squares, max(np.median(squares), squares.mean() / 16, 1e-20)))

    gains = floored(np.square(kernel).sum(0))
    about_mean, about_zero = (np.sqrt(gains / floored(x)) for x in (variance, variance + mean**2))
    forms = [Form(), Form(mean), Form(None, about_zero), Form(mean, about_mean)]
    if min(kernel.shape) >= WIDE and not len(mean) % TURNED:
        forms += [replace(form, rotates=True) for form in forms]
    return forms


def cost(
    form: Form,
    kernel: np.ndarray,
    variance: np.ndarray,
    noise: np.ndarray,
    steps_of: Callable[[np.ndarray], np.ndarray],
) -> float:
    """The squared error that rounding both sides adds, raised for each of the form's steps.

    `noise` is what rounding adds to each channel of the formed input, squared.
    """
    own = form.of_kernel(kernel)
    spread = np.sum(variance if form.shrink is None else variance * form.shrink**2)
    of_kernel = np.square(steps_of(own)).sum() / 12 * spread
    return (noise @ np.square(own).sum(0) + of_kernel) / WORTH_A_STEP ** (2 * form.steps)
