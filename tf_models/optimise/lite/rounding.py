"""Products with int8 weights, for a runtime that rounds each token's input to its own range."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from tf_models.layers.basic import Layer, Tensor
from tf_models.layers.products import Dense
from tf_models.optimise.forms import Form, candidates, cost

TOKENS, SAMPLES = 512, 16  # of each call, for the moments and for trying out forms
BLOCK = 64  # rows that are rounded between two large products


@dataclass(frozen=True)
class Operands:
    """y = form(x) @ (kernel.T * steps) + bias. Only an int8 kernel has steps."""

    kernel: np.ndarray  # [units, fan_in], in the precision that it is stored in
    bias: np.ndarray
    steps: np.ndarray | None = None
    form: Form = field(default_factory=Form)

    @classmethod
    def of(cls, layer: Dense, precision: str = "float32") -> Operands:
        kernel, bias = [*layer.operands(), tf.zeros(layer.units)][:2]
        return cls(tf.cast(tf.transpose(kernel), precision).numpy(), bias.numpy())


def on_own_grid(x: np.ndarray) -> np.ndarray:
    reach = x.max(-1, keepdims=True, initial=0) - x.min(-1, keepdims=True, initial=0)
    step = np.maximum(reach / 255, 1e-30)
    return np.rint(x / step) * step


def steps_of(kernel: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(kernel).max(1) / 127, 1e-20)


class Watched(Layer):
    """Runs a product, and gathers the moments of its input."""

    def __init__(self, layer: Dense) -> None:
        super().__init__(layer.name)
        self.layer, self.work, self.count = layer, 0, 0
        self.sums: Any = 0.0
        self.squares: Any = 0.0
        self.samples = np.zeros((0, layer.fan_in), np.float32)
        self.random = np.random.default_rng(0)

    def call(self, x: Tensor) -> Tensor:
        self.work += len(x) * self.layer.fan_in * self.layer.units
        tokens = tf.gather(x, self.random.permutation(len(x))[:TOKENS])
        self.count += len(tokens)
        self.sums += tf.reduce_sum(tokens, 0)
        self.squares += tf.matmul(tokens, tokens, transpose_a=True)
        self.samples = np.concatenate([self.samples, tokens[:SAMPLES]])
        return self.layer(x)

    def rounded(self) -> Operands:
        plain, mean = Operands.of(self.layer), self.sums.numpy() / self.count
        covariance = self.squares.numpy() / self.count - np.outer(mean, mean)
        form = self._best_form(plain.kernel, mean, covariance.diagonal())
        kernel, covariance = form.of_kernel(plain.kernel), form.of_change(covariance).T
        steps = steps_of(kernel)
        whole = _compensated((kernel / steps[:, None]).T, form.of_change(covariance)).T
        # The bias takes away the centre, and the mean of what rounding the kernel adds.
        wanted = plain.kernel @ np.float64(mean) + plain.bias
        bias = wanted - whole @ np.float64(form.of_input(mean)) * steps
        return Operands(whole.astype(np.int8), bias.astype(np.float32), steps, form)

    def _best_form(self, kernel: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> Form:
        def own_cost(form: Form) -> float:
            x = form.of_input(self.samples)
            return cost(form, kernel, variance, np.square(on_own_grid(x) - x).mean(0), steps_of)

        return min(candidates(kernel, mean, variance), key=own_cost)


class Simulated(Layer):
    """What the runtime will compute from these operands."""

    def __init__(self, name: str, operands: Operands) -> None:
        super().__init__(name)
        self.operands = operands

    def call(self, x: Tensor) -> Tensor:
        own = self.operands
        x = on_own_grid(own.form.of_input(x.numpy()))
        kernel = tf.cast(own.kernel, tf.float32)
        return tf.matmul(x, kernel, transpose_b=True) * own.steps + own.bias


def _compensated(kernel: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Round [fan_in, units] row by row. Later rows make up for the errors of the earlier ones, as
    far as their inputs go together (Frantar et al., 2023).
    """
    variance = np.maximum(covariance.diagonal(), 0)
    order = np.argsort(variance, kind="stable")
    # A few minutes of audio would show likenesses that other audio does not have.
    damped = covariance + np.diag(0.2 * variance + 0.1 * variance.mean() + 1e-20)
    lower = np.linalg.cholesky(damped[np.ix_(order, order)].astype(np.float64))
    shares = np.ascontiguousarray((lower / lower.diagonal())[::-1, ::-1].T, np.float32)
    rows = kernel[order[::-1]]
    whole, errors = np.empty_like(rows), np.empty_like(rows)
    for start in range(0, len(rows), BLOCK):
        block = slice(start, start + BLOCK)
        for i, row in enumerate(rows[block] + shares[block, :start] @ errors[:start], start):
            owed = np.einsum("i,ij", shares[i, start:i], errors[start:i])  # too small for BLAS
            whole[i] = np.rint(row + owed).clip(-127, 127)
            errors[i] = rows[i] - whole[i]
    return whole[np.argsort(order[::-1])]
