"""Lay a torch tensor out as its Keras counterpart is: axes reordered, and neighbours merged."""

from functools import cache
from itertools import accumulate, permutations
from operator import mul

import numpy as np

SAMPLE = 512


def _cuts(shape: list[int]) -> set[int]:
    return {1, *accumulate(shape, mul)}


@cache
def _orders(theirs: tuple[int, ...], ours: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Axis orders from which `ours` follows by merging alone, so never by a blind reshape."""
    if np.prod(theirs) != np.prod(ours):
        return []
    orders = [
        order
        for order in permutations(range(len(theirs)))
        if _cuts([theirs[axis] for axis in order]) >= _cuts(list(ours))
    ]
    split_only = _cuts(list(theirs)) <= _cuts(list(ours))
    return orders or [tuple(range(len(theirs)))] * split_only


def align(expected: np.ndarray, found: np.ndarray) -> np.ndarray | None:
    """Where axes of equal size leave a choice, a sample of the values decides."""
    expected = expected.squeeze()
    views = [expected.transpose(order) for order in _orders(expected.shape, found.shape)]
    if len(views) > 1 and found.size:
        at = np.random.default_rng(0).integers(found.size, size=SAMPLE)
        sample = found.flat[at]
        views.sort(key=lambda view: np.abs(np.nan_to_num(view.flat[at] - sample)).sum())
    return np.ascontiguousarray(views[0]).reshape(found.shape) if views else None


def align_result(expected: np.ndarray, found: np.ndarray) -> np.ndarray | None:
    """A model's result may differ only in having its channels last."""
    views = [expected, *([np.moveaxis(expected, 1, -1)] if expected.ndim > 2 else [])]
    views = [view for view in views if view.shape == found.shape]
    return min(views, key=lambda view: np.abs(np.nan_to_num(view - found)).sum(), default=None)
