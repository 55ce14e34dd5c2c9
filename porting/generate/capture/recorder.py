"""Give every tensor and size a value, and every change in place a new one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import update_wrapper
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from porting.generate.capture import frames
from porting.generate.capture.numbers import Tracked, plain, track
from porting.generate.capture.shadows import Shadows
from porting.generate.capture.state import Held, State, nearest
from porting.generate.graph import Guard, Node, Scope, Site, Trace, Value
from porting.parity.samples import leaves, mapped


@dataclass(eq=False)
class Binding:
    """What a tensor holds now. It keeps the tensor alive, so that no other gets its id."""

    tensor: Tensor
    value: Value
    scope: Scope | None = None  # for state: the call that read it
    base: Binding | None = None  # for a view: what it shows,
    view: tuple[Node, int] | None = None  # and which result of which node it is
    views: list[Binding] = field(default_factory=list)
    stale: bool = False  # its base has been written to


def functional(function: Callable[..., Any]) -> Callable[..., Any]:
    """An op that works in place, as one that returns a changed copy."""

    def on_copy(tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        function(changed := tensor.clone(), *args, **kwargs)
        return changed

    return update_wrapper(on_copy, function, assigned=(), updated=())


def _positions(tensor: Tensor) -> Tensor:
    return torch.arange(tensor.numel(), device=tensor.device).reshape(tensor.shape)


def _put(tensor: Tensor, positions: Tensor, content: Tensor) -> Tensor:
    flat = tensor.flatten().index_put((positions.flatten(),), content.flatten())
    return flat.reshape(tensor.shape)


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr() if tensor.layout == torch.strided else 0


class Recorder(TorchFunctionMode):
    def __init__(self, state: State, root: Scope, shadows: Shadows, forced: set[Site]) -> None:
        """Branches at the `forced` lines are sent the other way."""
        super().__init__()
        self.state, self.shadows, self.forced = state, shadows, forced
        self.trace, self.scope, self.listening = Trace(root), root, False
        self.bindings: dict[int, Binding] = {}
        self.constants: dict[int, tuple[Tensor, str, Held]] = {}

    @contextmanager
    def hearing(self, listening: bool) -> Iterator[None]:
        before, self.listening = self.listening, listening
        try:
            yield
        finally:
            self.listening = before

    def add(self, op: str, function: Any, args: Any, kwargs: Any, out: Any, **more: Any) -> Node:
        site = frames.site(frames.source_frames(self.scope.module)[0])
        node = Node(op, function, tuple(args), dict(kwargs), out, self.scope, site, **more)
        for value in node.outputs:
            value.node = node
        self.trace.nodes.append(node)
        return node

    def look(self, nested: Any) -> Any:
        """The values of all tensors and sizes within, noting what the source calls them."""
        names = frames.variables(frames.source_frames(self.scope.module), self.state.inlined)

        def one(x: Any) -> Any:
            if isinstance(x, Tensor):
                value = self._current(self._binding(x))
            elif isinstance(x, Tracked) and x.recorder is self:
                value = x.value
            else:
                return plain(x)
            known = value.names.setdefault(self.scope, [])
            known += [name for name in names.get(id(x), ()) if name not in known]
            return value

        with self.hearing(False):
            return mapped(one, nested)

    def bind(self, node: Node, result: Any, base: Any = None) -> None:
        """Results that share the memory of `base` are views of it."""
        tensors = [leaf for leaf in leaves(result) if isinstance(leaf, Tensor)]
        for i, (tensor, value) in enumerate(zip(tensors, node.outputs, strict=True)):
            binding = self.bindings[id(tensor)] = Binding(tensor, value)
            if isinstance(base, Tensor) and _memory(base) == _memory(tensor) != 0:
                binding.base, binding.view = self.bindings[id(base)], (node, i)
                binding.base.views.append(binding)

    def overwrite(self, tensor: Tensor, value: Value) -> None:
        """Carry a write up to what the tensor is a view of. All other views are then stale."""
        binding, written = self.bindings[id(tensor)], []
        while binding.base:
            whole = self._written_back(binding, self._current(binding.base), value)
            written.append((binding, value))
            binding, value = binding.base, whole
        if id(binding.tensor) in self.state.keys or id(binding.tensor) in self.state.tables:
            self.trace.written[binding.value] = self.trace.nodes[-1].site
        views = list(binding.views)
        for view in views:
            view.stale = True
            views += view.views
        for changed, content in [*written, (binding, value)]:
            changed.value, changed.stale = content, False

    def _written_back(self, view: Binding, whole: Value, part: Value) -> Value:
        assert view.view
        node = view.view[0]
        if node.op == "getitem":
            setitem = functional(Tensor.__setitem__)
            return self.add("setitem", setitem, (whole, node.args[1], part), {}, whole.like()).out
        counted = replace(whole.like(), dtype="int64")
        self.add("positions", _positions, (whole,), {}, counted)
        positions = self._viewed(view, counted)
        return self.add("put_at", _put, (whole, positions, part), {}, whole.like()).out

    def _viewed(self, binding: Binding, base: Value) -> Value:
        assert binding.view
        node, index = binding.view
        out = mapped(lambda value: replace(value.like(), dtype=base.dtype), node.out)
        again = self.add(node.op, node.function, (base, *node.args[1:]), node.kwargs, out)
        return again.outputs[index]

    def _current(self, binding: Binding) -> Value:
        if binding.stale and binding.base:
            binding.value = self._viewed(binding, self._current(binding.base))
            binding.stale = False
        return binding.value

    def _binding(self, tensor: Tensor) -> Binding:
        binding = self.bindings.get(id(tensor))
        if binding and (binding.scope is None or binding.scope in self.scope.lineage()):
            return binding
        if id(tensor) in self.state.keys:
            binding = Binding(tensor, self._weight(tensor), self.scope)
        elif twin := self._twin(tensor):
            binding = replace(twin, tensor=tensor, views=[])
        else:
            binding = Binding(tensor, self._constant(tensor), self.scope)
        self.bindings[id(tensor)] = binding
        return binding

    def _twin(self, tensor: Tensor) -> Binding | None:
        """`torch.Tensor(x)` and `nn.Parameter(x)` make another object unseen."""

        def place(x: Tensor) -> tuple[Any, ...]:
            return x.data_ptr(), x.shape, x.stride(), x.dtype

        if not _memory(tensor) or id(tensor) in self.state.tables:
            return None
        made = (binding for binding in reversed(self.bindings.values()) if not binding.scope)
        return next((b for b in made if place(b.tensor) == place(tensor)), None)

    def _weight(self, tensor: Tensor) -> Value:
        """Keras's weights are read, and the way back to torch's layout is recorded as code."""
        key = nearest(self.state.keys[id(tensor)], self.scope)
        parts = []
        for path, held in self.state.in_keras(key):
            node = self.add("weight", held, (), {}, Value.of(held.tensor), path=path)
            self.bind(node, held.tensor)
            parts.append(held.tensor)
        rule = self.state.rules[key]
        with self, self.hearing(True):
            result = rule.to_torch(*parts)[rule.keys.index(key)]
        return self.bindings[id(result)].value

    def _constant(self, tensor: Tensor) -> Value:
        if id(tensor) not in self.constants:
            names = self.state.tables.get(id(tensor), [f"table_{len(self.constants) + 1}"])
            name = names[0].rpartition(".")[2]
            self.constants[id(tensor)] = tensor, name, Held(tensor.detach().clone())
        _, name, held = self.constants[id(tensor)]
        return self.add("constant", held, (), {}, Value.of(tensor), path=name).out

    def number(self, op: str, function: Callable[..., Any], *args: Any) -> Any:
        given = self.look(args)
        with self.hearing(False):
            result = function(*mapped(plain, args))
        return track(result, self.add(op, function, given, {}, Value.of(result)).out, self)

    def decide(self, condition: Any, guard: Guard) -> bool:
        """`condition` is a comparison of sizes, or a tensor of one element."""
        given = self.look([condition])
        with self.hearing(False):
            holds = bool(plain(condition))
        node = self.add("guard", bool, given, {}, None, guard=replace(guard, holds=holds))
        return holds != (guard.kind == "branch" and node.site in self.forced)

    def would_follow(self, *builtins: str) -> None:
        self.shadows.want(frames.caller(), builtins)
