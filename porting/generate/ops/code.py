"""Pieces of Keras code that stand for tensors and numbers.

A tensor carries the order in which Keras holds torch's axes. Permuting only changes that label,
and a transpose is written when an op needs another order. So channels stay last.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from porting.generate.graph import Shape

Order = tuple[int, ...]  # for each of Keras's axes, which of torch's it is


class Unsupported(Exception):
    """The op has a rule, but not for these arguments."""


def literal(value: Any) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return "np.nan" if math.isnan(value) else "np.inf" if value > 0 else "(-np.inf)"
    return f"({value!r})" if isinstance(value, int | float) and value < 0 else repr(value)


def setting(value: Any, name: str) -> str:
    """A number that becomes the argument `name` of its class, if instances differ in it."""
    if isinstance(value, Number):
        return value.code
    if isinstance(value, Tensor):
        return f"ops.reshape({value.cast('int32')}, ())" if value.rank else value.cast("int32").code
    return f"SETTING({name!r}, {literal(value)})"


def listed(items: Iterable[Any]) -> str:
    texts = [f"{item}" for item in items]
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"


def call(function: str, *args: Any, **kwargs: Any) -> str:
    """Keyword arguments that are None are left out."""
    named = (f"{name}={value}" for name, value in kwargs.items() if value is not None)
    return f"{function}({', '.join([*map(format, args), *named])})"


def per_axis(value: Any, rank: int) -> tuple[Any, ...]:
    items = tuple(value) if isinstance(value, list | tuple) else (value,)
    return items * rank if len(items) == 1 else items


def one_or_all(items: Sequence[Any], name: str) -> str:
    """As Keras takes a kernel's size: one number if all are equal."""
    if any(isinstance(item, Number | Tensor) for item in items):
        raise Unsupported
    return setting(items[0] if len(set(items)) == 1 else tuple(items), name)


@dataclass(frozen=True)
class Number:
    """A size, or the like, that is known only at run time: a Python number or a scalar tensor."""

    code: str
    dtype: str = "int"

    def __format__(self, spec: str) -> str:
        return self.code

    def __bool__(self) -> bool:
        raise Unsupported


@dataclass(frozen=True, eq=False)
class Tensor:
    """Its text is the tensor as Keras holds it. Shape and axes are given as torch has them."""

    code: str
    shape: Shape
    dtype: str
    order: Order
    emit: Callable[[str], str]  # puts an expression in a variable

    def __format__(self, spec: str) -> str:
        return self.code

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def is_plain(self) -> bool:
        return self.order == tuple(range(self.rank))

    @property
    def plain(self) -> Tensor:
        return self.to(range(self.rank))

    def changed(self, code: str, **changes: Any) -> Tensor:
        return replace(self, code=self.emit(code), **changes)

    def to(self, order: Iterable[int]) -> Tensor:
        if (order := tuple(order)) == self.order:
            return self
        moves = tuple(self.order.index(axis) for axis in order)
        return self.changed(f"ops.transpose({self}, {moves})", order=order)

    def last(self, *dims: int) -> Tensor:
        """With these axes last, and the others as they are."""
        ends = [dim % self.rank for dim in dims]
        return self.to([*(axis for axis in self.order if axis not in ends), *ends])

    def channels_last(self, spatial: int) -> Tensor:
        if self.rank != spatial + 2:
            raise Unsupported
        return self.to((0, *range(2, self.rank), 1))

    def permuted(self, dims: Sequence[int]) -> Tensor:
        dims = [dim % self.rank for dim in dims]
        order = tuple(dims.index(axis) for axis in self.order)
        return replace(self, shape=tuple(self.shape[dim] for dim in dims), order=order)

    def axis(self, dim: int) -> int:
        """Where Keras has one of torch's axes."""
        position = self.order.index(dim % self.rank) if self.rank else -1
        return -1 if position == self.rank - 1 else position

    def size(self, dim: int) -> int | Number:
        if (size := self.shape[dim]) is not None:
            return size
        return Number(self.emit(f"ops.shape({self})[{self.order.index(dim % self.rank)}]"))

    def cast(self, dtype: str) -> Tensor:
        if dtype == self.dtype:
            return self
        return self.changed(f"ops.cast({self}, {dtype!r})", dtype=dtype)

    def against(self, order: Order) -> Tensor:
        """Laid out to broadcast against a tensor of that order, and of at least its rank."""
        offset = len(order) - self.rank
        own = self.to(axis - offset for axis in order if axis >= offset)
        index = [":" if axis >= offset else "None" for axis in order]
        index = index[index.index(":") :] if self.rank else []
        if "None" not in index:
            return own
        return own.changed(f"{own}[{', '.join(index)}]")


def scalar(value: Any, dtype: str, name: str = "value") -> str:
    """A number, ready to meet a tensor of that type."""
    if isinstance(value, Tensor):
        return value.cast(dtype).code
    if isinstance(value, Number):
        return f"ops.cast({value}, {dtype!r})"
    if dtype == "bool" or "int" in dtype:
        value = bool(value) if dtype == "bool" else int(value)
    return setting(int(value) if isinstance(value, bool) and dtype != "bool" else value, name)


def aligned(operands: Sequence[Any], dtype: str | None) -> tuple[list[str], Order]:
    """Operands that broadcast, in the layout of the largest. None leaves their types alone."""
    tensors = [x for x in operands if isinstance(x, Tensor)]

    def weight(x: Tensor) -> tuple[int, int]:
        return x.rank, sum(size != 1 for size in x.shape)

    order = max(tensors, key=weight).order if tensors else ()
    return [
        x.cast(dtype or x.dtype).against(order).code
        if isinstance(x, Tensor)
        else scalar(x, dtype or "float32")
        for x in operands
    ], order
