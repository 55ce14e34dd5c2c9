"""Calls of any torch module: its tensor arguments by name, and its results by name."""

import copy
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import nn

from weights import PortError

NO_DECODING = "Decoding loops and key-value caches are out of scope"


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `change` applied to all within its lists, tuples, dicts and slices."""
    if isinstance(value, list):
        return [mapped(change, item) for item in value]
    if isinstance(value, tuple):
        items = [mapped(change, item) for item in value]
        if hasattr(value, "_fields"):
            return type(value)(*items)
        return tuple(items)
    if isinstance(value, Mapping):
        return {key: mapped(change, item) for key, item in value.items()}
    if isinstance(value, slice):
        return slice(change(value.start), change(value.stop), change(value.step))
    return change(value)


def leaves(value: Any) -> list[Any]:
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    if isinstance(value, Mapping | list | tuple):
        items = value.values() if isinstance(value, Mapping) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


def named_arguments(module: nn.Module, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict:
    """A call's arguments under the names that `forward` gives them."""
    parameters = inspect.signature(module.forward).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    rest = next((p.name for p in parameters if p.kind is p.VAR_POSITIONAL), "input")
    names += [f"{rest}_{i}" for i in range(len(args))]
    return dict(zip(names, args, strict=False)) | dict(kwargs)


def named_tensors(name: str, value: Any) -> Iterator[tuple[str, torch.Tensor]]:
    """Items of a sequence are `name_0` and so on; those of a mapping go by their keys."""
    if name.endswith("past_key_values") or type(value).__name__.endswith("Cache"):
        if value is not None:
            raise PortError(
                f"The model takes or returns a key-value cache ({name}). {NO_DECODING}: "
                "set use_cache=False."
            )
    elif isinstance(value, torch.Tensor):
        yield name or "output", value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from named_tensors(f"{name}_{key}" if name else str(key), item)
    elif dataclasses.is_dataclass(value):
        yield from named_tensors(name, vars(value))
    elif isinstance(value, list | tuple):
        for i, item in enumerate(item for item in value if item is not None):
            yield from named_tensors(f"{name or 'output'}_{i}", item)


def named_results(result: Any) -> dict[str, torch.Tensor]:
    """As `serving_default` names them: `output`, or `output_0` and so on, or a mapping's keys."""
    pairs = list(named_tensors("", result))
    if len(dict(pairs)) < len(pairs):
        raise PortError(f"Two results have one name: {', '.join(name for name, _ in pairs)}.")
    return dict(pairs)


@dataclass(frozen=True, eq=False)
class Sample:
    """One call's arguments. Those that are not tensors are the same in every sample."""

    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    tensors: dict[str, torch.Tensor]  # in the order in which they stand in the two above
    settings: dict[str, Any]  # the other arguments

    @classmethod
    def of(cls, module: nn.Module, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Sample:
        args, kwargs = mapped(_as_tensor, (tuple(args), kwargs))
        named = named_arguments(module, args, kwargs)
        pairs = [pair for name, value in named.items() for pair in named_tensors(name, value)]
        tensors = {re.sub(r"\W", "_", name, flags=re.ASCII): tensor for name, tensor in pairs}
        if not tensors:
            raise PortError("At least one example input must be a tensor.")
        if len(tensors) != sum(map(torch.is_tensor, leaves((args, kwargs)))):
            raise PortError("Give the example's tensors plainly, or in lists, tuples and dicts.")
        settings = {k: v for k, v in named.items() if not any(map(torch.is_tensor, leaves(v)))}
        return cls(tuple(args), dict(kwargs), tensors, settings)

    def but(self, tensors: Mapping[str, torch.Tensor]) -> Sample:
        return replace(self, tensors=self.tensors | dict(tensors))

    def copy(self) -> Sample:
        """A module may write to its inputs."""
        return self.but({name: tensor.clone() for name, tensor in self.tensors.items()})

    def call(self, module: nn.Module) -> Any:
        tensors = iter(self.tensors.values())
        args, kwargs = mapped(
            lambda x: next(tensors) if torch.is_tensor(x) else x, (self.args, self.kwargs)
        )
        return module(*args, **kwargs)

    def __str__(self) -> str:
        return ", ".join(f"{name} {list(tensor.shape)}" for name, tensor in self.tensors.items())


def _as_tensor(value: Any) -> Any:
    if not isinstance(value, np.ndarray | torch.Tensor):
        return value
    tensor = torch.as_tensor(value).detach().cpu().contiguous()
    return tensor.float() if tensor.is_floating_point() else tensor


@contextmanager
def in_eval_mode(module: nn.Module) -> Iterator[nn.Module]:
    """The module in float32 on the CPU. What it caches meanwhile is forgotten afterwards."""
    if any(p.dtype != torch.float32 or not p.is_cpu for p in module.parameters()):
        module = copy.deepcopy(module).to("cpu", torch.float32)
    # Its fast path, which needs no_grad, gives other values at padded steps than the usual one.
    fast = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with unchanged(module):
            yield module.eval()
    finally:
        torch.backends.mha.set_fastpath_enabled(fast)


@contextmanager
def unchanged(module: nn.Module) -> Iterator[None]:
    """Put every attribute back, so that no run sees the tables that another has cached."""
    states = [vars(child) for child in module.modules()]
    held = [v for state in states for v in state.values() if isinstance(v, dict | list | set)]
    before = [(container, copy.copy(container)) for container in [*states, *held]]
    try:
        yield
    finally:
        for container, content in before:
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(content)


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """Some modules add noise even in eval mode."""
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def run(module: nn.Module, sample: Sample, seed: int = 0) -> dict[str, torch.Tensor]:
    with unchanged(module), repeatable(seed):
        results = named_results(sample.copy().call(module))
    return {name: y.detach().resolve_conj() for name, y in results.items()}
