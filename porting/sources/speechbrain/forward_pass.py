"""Follow the audio through a script's `compute_forward`, as it would go at test time.

Nothing is run. The statements are walked with stand-ins for the values: a `Signal` for whatever
derives from the batch, the YAML's own values for `self.hparams` and `self.modules`, and UNKNOWN
for the rest. Whatever is done to a signal that is not understood goes on its route as text.
"""

import ast
import operator
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from porting.sources.speechbrain.hyperparams import Call, Unavailable
from porting.sources.speechbrain.recipe import Recipe
from porting.sources.speechbrain.scripts import last_name
from porting.sources.speechbrain.stock_layers import is_decoder, stock_layer

Route = tuple[Call | str, ...]
UNKNOWN: Any = Unavailable("only running the script would tell")
MAX_ROUTES, MAX_NESTING = 64, 3
UNCHANGED = {"to", "float", "contiguous", "detach", "clone", "cpu", "cuda", "dropout"}
ABOUT_THE_TENSOR = {"shape", "size", "ndim", "dim", "device", "dtype", "len"}
DECODING = re.compile(r"decode|search|argmax|topk", re.IGNORECASE)
COMPARISONS = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.eq, ast.IsNot: operator.ne,
    ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b,
}  # fmt: skip


@dataclass(frozen=True)
class Signal:
    routes: tuple[Route, ...] = ((),)  # several, after a branch that cannot be decided

    def then(self, step: Call | str) -> Signal:
        return Signal(tuple((*route, step) for route in self.routes))

    def ends_with(self, pattern: str) -> bool:
        ends = (route[-1] if route else "" for route in self.routes)
        return all(isinstance(end, Call) and re.search(pattern, end.target) for end in ends)

    @property
    def untouched(self) -> bool:
        return not any(isinstance(step, Call) for route in self.routes for step in route)


def signals_in(value: Any) -> list[Signal]:
    if isinstance(value, tuple):
        return [signal for item in value for signal in signals_in(item)]
    return [value] if isinstance(value, Signal) else []


def _derived(values: Iterable[Any], how: str) -> Any:
    """The result of an operation that is not understood."""
    if not (signals := signals_in(tuple(values))):
        return UNKNOWN
    choices = islice(product(*(signal.routes for signal in signals)), MAX_ROUTES)
    joined = (tuple(dict.fromkeys(sum(choice, ()))) for choice in choices)
    return Signal(tuple(dict.fromkeys(joined))).then(how)


def _either(a: Any, b: Any) -> Any:
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(map(_either, a, b, strict=True))
    routes = dict.fromkeys(route for signal in signals_in((a, b)) for route in signal.routes)
    if len(routes) > MAX_ROUTES:
        return Signal(tuple(routes)[:1]).then("too many branches")
    return Signal(tuple(routes)) if routes else a if a is b else UNKNOWN


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return not isinstance(value, Signal | Unavailable)


def returned_signals(recipe: Recipe, methods: Mapping[str, ast.FunctionDef]) -> list[Signal]:
    forward = methods["compute_forward"]
    given = [{"stage": "TEST"}.get(a.arg, Signal()) for a in forward.args.args[1:]]
    return signals_in(Walker(recipe, methods).method(forward, given, {}))


class Walker:
    def __init__(
        self, recipe: Recipe, methods: Mapping[str, ast.FunctionDef], nesting: int = 0
    ) -> None:
        self.recipe, self.methods, self.nesting = recipe, methods, nesting
        self.names: dict[str, Any] = {}
        self.results: list[Any] = []

    def method(self, node: ast.FunctionDef, args: list[Any], kwargs: dict[str, Any]) -> Any:
        self.names = dict(zip([a.arg for a in node.args.args[1:]], args, strict=False)) | kwargs
        self.block(node.body)
        result = self.results[0] if self.results else None
        for other in self.results[1:]:
            result = _either(result, other)
        return result

    def block(self, statements: list[ast.stmt]) -> bool:
        """True if the block always returns."""
        return any(self.statement(node) for node in statements)

    def statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Return(value):
                self.results.append(value and self.value(value))
                return True
            case ast.Raise():
                return True
            case ast.Assign(targets, value):
                result = self.value(value)
                for target in targets:
                    self.assign(target, result)
            case ast.AnnAssign(target, _, value) if value:
                self.assign(target, self.value(value))
            case ast.AugAssign(target, op, value):
                self.assign(target, self.value(ast.BinOp(target, op, value)))
            case ast.Expr(ast.Call(ast.Attribute(target, name))) if name.endswith(("_", "append")):
                self.assign(target, self.value(node.value))
            case ast.If(test, body, otherwise):
                return self.branch(self.value(test), body, otherwise)
            case ast.With(_, body):
                return self.block(body)
            case ast.For() | ast.While() | ast.Try() | ast.Match():
                self.unfollowed(node)
        return False

    def branch(self, test: Any, body: list[ast.stmt], otherwise: list[ast.stmt]) -> bool:
        if _is_plain(test):
            return self.block(body if test else otherwise)
        before, outcomes = self.names, []
        for statements in (body, otherwise):
            self.names = dict(before)
            if not self.block(statements):
                outcomes.append(self.names)
        if outcomes:
            first, last = outcomes[0], outcomes[-1]
            self.names = {name: _either(first.get(name), last.get(name)) for name in first | last}
        return not outcomes

    def unfollowed(self, node: ast.stmt) -> None:
        """Any name that it sets may come from any signal that it reads."""
        names = [n for n in ast.walk(node) if isinstance(n, ast.Name)]
        read = dict.fromkeys(s for n in names for s in signals_in(self.names.get(n.id)))
        for name in (n.id for n in names if isinstance(n.ctx, ast.Store)):
            self.names[name] = _derived(read, f"the {type(node).__name__.lower()} statement")

    def assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            if not (isinstance(value, tuple) and len(value) == len(target.elts)):
                whole = isinstance(value, Signal) and value.untouched  # as in `wavs, lens = sig`
                value = [value if whole else _derived([value], "unpacking")] * len(target.elts)
            for part, item in zip(target.elts, value, strict=True):
                self.assign(part, item)
        elif isinstance(target, ast.Subscript):
            earlier = self.value(target.value)
            added = isinstance(earlier, tuple)  # to a dict of results
            changed = (*earlier, value) if added else _derived([earlier, value], "assignment")
            self.assign(target.value, changed)
        else:
            self.names[ast.unparse(target)] = value

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.names.get(name, UNKNOWN)
            case ast.Attribute():
                return self.attribute(node)
            case ast.Tuple(items) | ast.List(items) | ast.Dict(_, items):
                return tuple(map(self.value, items))
            case ast.Subscript(container, index):
                return self.item(self.value(container), self.value(index))
            case ast.Call():
                return self.call(node)
            case ast.IfExp(test, body, otherwise):
                if _is_plain(decided := self.value(test)):
                    return self.value(body if decided else otherwise)
                return _either(self.value(body), self.value(otherwise))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return self.truth(node)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return -number
            case ast.BinOp(left, op, right):
                operands = self.value(left), self.value(right)
                if isinstance(operands[0], tuple):
                    return _derived(operands, "a list")
                both = all(isinstance(operand, Signal) for operand in operands)
                return _derived(operands, type(op).__name__ + " by a number" * (not both))
            case ast.ListComp(item):
                return _derived([self.value(item)], "a list")
        parts = [
            self.value(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)
        ]
        return _derived(parts, type(node).__name__)

    def attribute(self, node: ast.Attribute) -> Any:
        text = ast.unparse(node)
        if text in self.names:
            return self.names[text]
        if last_name(node.value) == "Stage":
            return node.attr
        if text in ("self.hparams", "self.modules"):
            return self.recipe.entries if node.attr == "hparams" else self.recipe.modules
        owner = self.value(node.value)
        if isinstance(owner, dict):
            return owner.get(node.attr, UNKNOWN)
        if node.attr in ABOUT_THE_TENSOR:
            return UNKNOWN
        return owner if isinstance(owner, Signal) and owner.untouched else _derived([owner], text)

    @staticmethod
    def item(container: Any, index: Any) -> Any:
        if isinstance(container, dict):
            return container.get(index, UNKNOWN)
        if isinstance(container, tuple) and index in range(len(container)):
            return container[index]
        if isinstance(container, Signal):
            if index == "embeddings" and container.ends_with("wav2vec.EncoderWrapper"):
                return container
            if container.untouched and isinstance(index, int | str):  # a field of the batch
                return container
        return _derived([container], "indexing")

    def truth(self, node: ast.expr) -> Any:
        match node:
            case ast.BoolOp(op, operands):
                values, deciding = [self.value(o) for o in operands], isinstance(op, ast.Or)
                if any(_is_plain(value) and bool(value) is deciding for value in values):
                    return deciding
                return not deciding if _is_plain(tuple(values)) else UNKNOWN
            case ast.UnaryOp(_, operand):
                return not value if _is_plain(value := self.value(operand)) else UNKNOWN
            case ast.Compare(left, [comparison], [right]) if type(comparison) in COMPARISONS:
                sides = self.value(left), self.value(right)
                return COMPARISONS[type(comparison)](*sides) if _is_plain(sides) else UNKNOWN
        return UNKNOWN

    def call(self, node: ast.Call) -> Any:
        name, function = last_name(node.func), self.value(node.func)
        args = [self.value(arg) for arg in node.args]
        kwargs = {str(keyword.arg): self.value(keyword.value) for keyword in node.keywords}
        owner = self.value(node.func.value) if isinstance(node.func, ast.Attribute) else None
        if name == "encode" and isinstance(owner, Call) and owner.name == "TransformerASR":
            return self.layer(owner, args, kwargs)
        if isinstance(function, Call):
            result = self.layer(
                function, args[:1] if function.name == "TransformerASR" else args, kwargs
            )
            return (result, UNKNOWN) if function.name == "TransformerASR" else result
        if name == "hasattr" and isinstance(args[0], dict):
            return args[1] in args[0]
        if ast.unparse(node.func) == f"self.{name}" and name in self.methods:
            if self.nesting < MAX_NESTING:
                inner = Walker(self.recipe, self.methods, self.nesting + 1)
                return inner.method(self.methods[name], args, kwargs)
        elif name in ABOUT_THE_TENSOR or DECODING.search(name):
            return UNKNOWN
        return self.function(name, [owner, *args] if signals_in(owner) else args, kwargs)

    def layer(self, entry: Call, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if is_decoder(entry):
            return UNKNOWN
        if entry.kind == "name":
            return self.function(entry.name, args, entry.kwargs | kwargs)
        x, *others = [*args, *kwargs.values()] or [None]
        # Lengths may come along. Anything else could change what the layer does.
        lengths = [
            other is None or (isinstance(other, Signal) and other.untouched) for other in others
        ]
        if isinstance(x, Signal) and (all(lengths) or entry.name == "TransformerASR"):
            return x.then(entry)
        result = _derived([x, *others], f"{self.recipe.name(entry)} with more arguments")
        return result.then(entry) if isinstance(result, Signal) else result

    @staticmethod
    def function(name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        x, *others = args or [None]
        if isinstance(x, Signal):
            # Pooling leaves an axis of size 1, which these remove.
            flattens = name in ("squeeze", "flatten") or (
                name in ("view", "reshape") and others[-1:] == [-1]
            )
            pooled = all(any("Pooling" in str(step) for step in route) for route in x.routes)
            if name in UNCHANGED or (flattens and pooled):
                return x
            if layer := stock_layer(name.removesuffix("_"), others, kwargs):
                return x.then(layer)
        return _derived([*args, *kwargs.values()], name)
