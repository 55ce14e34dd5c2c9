"""One recorded run: a list of calls, each of which knows the module that made it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn

from porting.parity.samples import leaves

Shape = tuple[int | None, ...]


@dataclass(frozen=True)
class Site:
    """A line of the source."""

    file: str
    line: int
    text: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f" (`{self.text}`)" if self.text else "")


@dataclass(eq=False)
class Scope:
    """One call of a module that becomes a class."""

    module: nn.Module
    path: str
    parent: Scope | None
    arguments: dict[Value, str] = field(default_factory=dict)
    # Parity taps the first float tensor on the way in and on the way out.
    first_in: Value | None = None
    first_out: Value | None = None

    def lineage(self) -> Iterator[Scope]:
        yield self
        if self.parent:
            yield from self.parent.lineage()

    def holds(self, path: str) -> bool:
        return not self.path or path.startswith(f"{self.path}.")


@dataclass(eq=False)
class Value:
    """A tensor, or a number such as a size. It is made once and never changes."""

    dtype: str  # torch's name for a tensor's; "int", "float" or "bool" for a number
    is_tensor: bool
    seen: dict[int, Any]  # its shape, or the number, in each run; the recorded run is 0
    node: Node | None = None  # None for the model's inputs
    names: dict[Scope, list[str]] = field(default_factory=dict)  # of variables that held it

    @classmethod
    def of(cls, example: Any) -> Value:
        if isinstance(example, torch.Tensor):
            return cls(dtype_name(example.dtype), True, {0: tuple(example.shape)})
        return cls(type(example).__name__, False, {0: example})

    def like(self) -> Value:
        return Value(self.dtype, self.is_tensor, dict(self.seen))

    @property
    def shape(self) -> Shape:
        """None for each axis that has had more than one size."""
        sizes = zip(*self.seen.values(), strict=True)
        return tuple(seen[0] if len(set(seen)) == 1 else None for seen in sizes)


@dataclass(frozen=True)
class Guard:
    """What the recorded run relied on."""

    kind: str  # "branch", "loop", "number" (a size that Python took as it was) or "limit"
    holds: bool = True  # the truth of the node's argument
    detail: str = ""


@dataclass(eq=False)
class Node:
    op: str
    function: Callable[..., Any]  # takes the arguments, and changes none of them
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    out: Any  # values, nested as the result is
    scope: Scope
    site: Site
    path: str = ""  # of the layer or weight
    guard: Guard | None = None

    @property
    def inputs(self) -> list[Value]:
        return values((self.args, self.kwargs))

    @property
    def outputs(self) -> list[Value]:
        return values(self.out)


@dataclass
class Trace:
    root: Scope
    inputs: dict[str, Value] = field(default_factory=dict)
    outputs: dict[str, Value] = field(default_factory=dict)
    returns: str = "tensor"  # or "tuple" or "dict"
    nodes: list[Node] = field(default_factory=list)
    written: dict[Value, Site] = field(default_factory=dict)  # state that the run wrote to

    @property
    def guards(self) -> list[Node]:
        return [node for node in self.nodes if node.guard]

    def needed(self, roots: list[Value]) -> list[Node]:
        """The nodes that `roots` depend on, in order."""
        found, waiting = set(), list(roots)
        while waiting:
            if (node := waiting.pop().node) and node not in found:
                found.add(node)
                waiting += node.inputs
        return [node for node in self.nodes if node in found]


def values(nested: Any) -> list[Value]:
    return [leaf for leaf in leaves(nested) if isinstance(leaf, Value)]


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
