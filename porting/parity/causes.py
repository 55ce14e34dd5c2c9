"""Why a layer is wrong. Each cause is a hypothesis that must reproduce what the port did."""

import copy
from collections.abc import Callable, Iterator, Mapping
from itertools import permutations

import numpy as np
import torch
import torch.nn.functional as F

from porting.parity.alignment import align
from porting.parity.passes import Mismatch
from tf_models.metrics import relative_error

Cause = tuple[str, str]  # the cause and its evidence
WEIGHTS_DIFFER, APPROXIMATE_GELU = "weights differ from the source", "approximate GELU"
EPSILONS = [10.0**-n for n in range(1, 13)]
EXPLAINED = 0.1  # a hypothesis may leave this share of the error


def of_weights(
    name: str, expected: np.ndarray, found: np.ndarray, others: Mapping[str, np.ndarray]
) -> Cause:
    """`others` are the source's values of all tensors that differ."""
    if found.shape != expected.shape:
        return "shape mismatch", f"{name} is {list(found.shape)}, not {list(expected.shape)}."
    if not np.isfinite(found).all():
        return "NaN or infinity", f"{name} has values that are not finite."
    for other, value in others.items():
        if np.array_equal(found, value):
            return "swapped tensors", f"{name} holds the source's {other}."
    views = [expected.transpose(order) for order in permutations(range(expected.ndim))]
    views += [expected.reshape(rows, -1).T for rows in np.cumprod(expected.shape)]
    if any(np.array_equal(view.ravel(), found.ravel()) for view in views):
        return "transposed kernel", f"{name} has the source's values with their axes exchanged."
    error = relative_error(found, expected)
    for test in (_scale, _permutation):
        if cause := test(expected, found, error):
            return f"{WEIGHTS_DIFFER} ({cause[0]})", f"{name}: {cause[1]}"
    changed = int((found != expected).sum())
    return (
        WEIGHTS_DIFFER,
        f"{changed} of {found.size} values of {name} differ, by {error:.1e} in all.",
    )


def of_activations(m: Mismatch, port_epsilon: object) -> Cause:
    where = f"the {m.side} of {m.tap}"
    if m.crash or m.event is None or m.found is None:
        return (
            "error",
            f"Keras raised {type(m.crash).__name__}: {' '.join(str(m.crash).split())[:400]}",
        )
    if m.expected is None:
        ours, theirs = list(m.found.shape), list(np.asarray(m.event.value).shape)
        return "shape mismatch", f"At {where}: {ours} in the port and {theirs} in the source."
    if not np.isfinite(m.found).all():
        return "NaN or infinity", f"At {where}: {int((~np.isfinite(m.found)).sum())} such values."
    error = relative_error(m.found, m.expected)
    since = f", after {m.previous[0]}" if m.previous and m.side == "input" else ""
    seen = f"The error at {where}{since} is {error:.1e}."

    def hypotheses() -> Iterator[Cause | None]:
        assert m.expected is not None and m.found is not None
        yield _epsilon(m, port_epsilon, error)
        yield _gelu(m, error)
        for test in (_scale, _shift, _permutation, _flattening):
            yield test(m.expected, m.found, error)

    cause, evidence = next(filter(None, hypotheses()), ("unknown", "No known fault explains it."))
    return cause, f"{seen} {evidence}"


def _fits(found: np.ndarray, guess: np.ndarray | None, error: float) -> bool:
    return guess is not None and relative_error(found, guess) < min(EXPLAINED * error, 1e-3)


def _epsilon(m: Mismatch, port_epsilon: object, error: float) -> Cause | None:
    assert m.event is not None and m.found is not None
    module, found, given = m.event.module, m.found, m.event.given
    if m.side != "output" or given is None or not isinstance(getattr(module, "eps", None), float):
        return None
    assert module is not None

    def with_epsilon(epsilon: float) -> np.ndarray | None:
        variant = copy.copy(module)
        variant.eps = epsilon
        with torch.no_grad():
            return align(variant(torch.tensor(given)).numpy(), found)

    for epsilon in [*([port_epsilon] if isinstance(port_epsilon, float) else []), *EPSILONS]:
        if _fits(found, with_epsilon(epsilon), error):
            return (
                "wrong epsilon",
                f"The source uses {module.eps:g}; {epsilon:g} gives the port's result.",
            )
    return None


def _gelu(m: Mismatch, error: float) -> Cause | None:
    assert m.expected is not None and m.found is not None
    if m.previous is None or m.previous[1].size != m.found.size:
        return None
    x = torch.tensor(m.previous[1]).reshape(m.found.shape)
    forms: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
        "exact": F.gelu,
        "tanh": lambda x: F.gelu(x, approximate="tanh"),
        "sigmoid": lambda x: x * torch.sigmoid(1.702 * x),
    }
    source, port = (
        next((name for name, form in forms.items() if _fits(y, form(x).numpy(), error)), None)
        for y in (m.expected, m.found)
    )
    if source and port and source != port:
        return (
            APPROXIMATE_GELU,
            f"The source computes GELU's {source} form, the port its {port} form.",
        )
    return None


def _scale(expected: np.ndarray, found: np.ndarray, error: float) -> Cause | None:
    factor = (found * expected).sum(dtype=float) / max(np.square(expected).sum(dtype=float), 1e-60)
    if factor and _fits(found, factor * expected, error):
        return "constant scale", f"The port's values are {factor:.6g} times the source's."
    return None


def _shift(expected: np.ndarray, found: np.ndarray, error: float) -> Cause | None:
    for axis, size in enumerate(expected.shape):
        a, b = np.moveaxis(expected, axis, 0), np.moveaxis(found, axis, 0)
        for step in range(1, min(size // 2, 9)):
            for word, early, late in (
                ("late", a[:-step], b[step:]),
                ("early", a[step:], b[:-step]),
            ):
                if late.any() and _fits(late, early, error):
                    return "shifted frames", f"The port is {step} {word} along axis {axis}."
    return None


def _permutation(expected: np.ndarray, found: np.ndarray, error: float) -> Cause | None:
    for axis in reversed(range(expected.ndim)):
        a, b = (np.moveaxis(x, axis, 0).reshape(x.shape[axis], -1) for x in (expected, found))
        probe = np.random.default_rng(0).standard_normal(a.shape[1])
        order = np.empty(len(a), int)
        order[np.argsort(b @ probe)] = np.argsort(a @ probe)
        if _fits(b, a[order], error):
            listed = ", ".join(map(str, order[:8])) + (", ..." if len(order) > 8 else "")
            return "permuted channels or speakers", f"Along axis {axis} the port has {listed}."
    return None


def _flattening(expected: np.ndarray, found: np.ndarray, error: float) -> Cause | None:
    if _fits(np.sort(found, None), np.sort(expected, None), error):
        hint = "The values are right and their order is not: a reshape where a transpose belongs?"
        return "permuted channels or speakers", hint
    return None
