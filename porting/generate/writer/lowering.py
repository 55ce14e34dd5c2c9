"""Apply the rules to every call, module by module."""

import ast
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import torch

from porting.generate import branches, stock
from porting.generate.capture.state import Held
from porting.generate.graph import Node, Scope, Trace, Value
from porting.generate.ops import RULES
from porting.generate.ops.code import (
    Number,
    Order,
    Tensor,
    Unsupported,
    call,
    listed,
    literal,
    setting,
)
from porting.generate.ops.registry import Op
from porting.generate.scopes import Block
from porting.generate.writer.parts import (
    Body,
    Hole,
    Instance,
    Member,
    Statement,
    Variable,
    expression,
)
from porting.generate.writer.statements import function_of
from porting.generate.writer.text import identifier, keras_name, unused
from porting.parity.samples import mapped
from tf_models.layers.tree import CONSTANT

Code = Tensor | Number
ATOM = re.compile(r"v\d+|self\.m\d+")


@dataclass
class Habits:
    """What the instances of a class need. A second pass gives them all the same, and one class."""

    orders: dict[tuple, list[Order]] = field(default_factory=lambda: defaultdict(list))
    turned: dict[tuple[str, int], Order] = field(default_factory=dict)  # inputs, at once
    needs: set[tuple] = field(default_factory=set)


class Lowering:
    def __init__(
        self, trace: Trace, root: Block, checks: list[tuple[str, int, int]], habits: Habits
    ) -> None:
        """`checks` holds each input's name and axis that has a least size, and that size."""
        self.trace, self.root, self.checks = trace, root, checks
        self.known, self.habits = habits, Habits()
        self.constants: dict[str, torch.Tensor] = {}  # by their names in a weight map
        self.covered: set[str] = set()  # the paths of all layers and weights that were declared
        self.renamed: dict[str, str] = {}  # torch's paths, where Keras cannot have them
        nodes = list(_nodes(root))
        self.used = {value for node in nodes for value in node.inputs} | {*trace.outputs.values()}
        self.convolved = {node.inputs[0] for node in nodes if _convolves(node)}
        self.top = Instance(root.scope.module, "")
        _BodyWriter(self, root, self.top).write([tuple(range(len(v.shape))) for v in root.inputs])


def _nodes(block: Block) -> Any:
    for step in block.steps:
        yield from _nodes(step) if isinstance(step, Block) else [step]


def _convolves(node: Node) -> bool:
    return node.op.startswith("conv") or hasattr(node.function, "kernel_size")


class _BodyWriter:
    """Writes one call of one module."""

    def __init__(self, lowering: Lowering, block: Block, instance: Instance) -> None:
        self.lowering, self.block, self.instance = lowering, block, instance
        self.scope, self.body = block.scope, Body()
        self.codes: dict[Value, Code] = {}
        self.emitted: dict[str, str] = {}
        self.calling: Member | None = None

    def write(self, orders: list[Order]) -> tuple[int, list[Order]]:
        """Which of the instance's calls this is, and the layouts of its results."""
        trace, is_root = self.lowering.trace, self.scope.parent is None
        names = (
            {value: name for name, value in trace.inputs.items()}
            if is_root
            else self.scope.arguments
        )
        for value, order in zip(self.block.inputs, orders, strict=True):
            token = self._variable()
            elsewhere = next((name for known in value.names.values() for name in known), "")
            self.body.variables[token].names = [names[value]] if value in names else []
            self.body.parameters.append(token)
            self._assign(value, self._code(value, token, order), elsewhere)
        for name, axis, size in self.lowering.checks if is_root else ():
            message = f"axis {axis} of {name} needs at least {size} elements."
            self._check(f"ops.shape({self.codes[trace.inputs[name]]})[{axis}] >= {size}", message)
        for step in self.block.steps:
            self._call_module(step) if isinstance(step, Block) else self._call(step)
        results = [self.codes[value] for value in self.block.outputs]
        if is_root:
            for name, x in zip(trace.outputs, results, strict=True):
                if trace.returns == "dict" and x.code in self.body.variables:
                    self.body.variables[x.code].names.append(name)
            results = [x.plain for x in results if isinstance(x, Tensor)]
        code = format(results[0]) if len(results) == 1 else listed(results) if results else "None"
        if is_root and trace.returns != "tensor":
            pairs = (f"{name!r}: {x}" for name, x in zip(trace.outputs, results, strict=True))
            code = f"{{{', '.join(pairs)}}}" if trace.returns == "dict" else listed(results)
        self._add([], code, needed=True)
        self._note_turned(orders)
        function, known = function_of(self.body), [ast.dump(f) for f in self.instance.calls]
        if ast.dump(function) not in known:
            self.instance.calls.append(function)
        index = [*known, ast.dump(function)].index(ast.dump(function))
        return index, [x.order if isinstance(x, Tensor) else () for x in results]

    def _note_turned(self, orders: list[Order]) -> None:
        """An input that is only ever transposed might as well come that way."""
        texts = [ast.unparse(statement.value) for statement in self.body.statements]
        for position, (token, order) in enumerate(zip(self.body.parameters, orders, strict=True)):
            uses = [text for text in texts if re.search(rf"\b{token}\b", text)]
            if len(uses) == 1 and (
                turn := re.fullmatch(rf"ops.transpose\({token}, (.*)\)", uses[0])
            ):
                moves = ast.literal_eval(turn[1])
                self.lowering.habits.turned[self.scope.path, position] = tuple(
                    order[m] for m in moves
                )

    # What a rule may ask for.

    def emit(self, code: str) -> str:
        if ATOM.fullmatch(code):
            return code
        if code not in self.emitted:
            self.emitted[code] = self.unpack(code, None)[0]
        return self.emitted[code]

    def unpack(self, code: str, count: int | None) -> list[str]:
        tokens = [self._variable() for _ in range(count or 1)]
        self._add(tokens, f"{code}[0]" if count == 1 else code)
        return tokens

    def layer(self, name: str, constructor: str, own: bool = False) -> str:
        """`name` is the torch module's path, unless the layer is the port's `own`."""
        if own:
            taken = {member.name for member in self.instance.members.values()}
            taken |= dict(self.scope.module.named_children()).keys()
            member = self._member(constructor, unused(name, taken), constructor=constructor)
        else:
            member = self._member(name, self._relative(name), constructor=constructor)
            if member.constructor != constructor:
                raise Unsupported  # it was called before on a tensor of another rank
            self.lowering.covered.add(name)
        self.calling = member
        return f"self.{member.token}"

    def feeds_convolution(self, value: Value) -> bool:
        return value in self.lowering.convolved

    def is_used(self, value: Value) -> bool:
        return value in self.lowering.used

    def needed_anywhere(self, path: str, needed: bool) -> bool:
        """True if this layer needs it in any instance of the class."""
        key = type(self.scope.module), path.removeprefix(f"{self.scope.path}.")
        if needed:
            self.lowering.habits.needs.add(key)
        return needed or key in self.lowering.known.needs

    # Statements.

    def _variable(self) -> str:
        token = f"v{len(self.body.variables)}"
        self.body.variables[token] = Variable()
        return token

    def _add(self, targets: list[str], code: str, needed: bool = False) -> None:
        member = self.calling if self.calling and f"self.{self.calling.token}" in code else None
        self.body.statements.append(Statement(targets, self._parsed(code), member, needed))

    def _parsed(self, code: str) -> ast.expr:
        """TensorFlow's own functions do not all take a Keras variable, only its value."""
        tree = expression(code)
        weights = {f"self.{m.token}" for m in self.instance.members.values() if m.is_weight}
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)] if weights else []
        for node in calls:
            given = [*node.args, *(keyword.value for keyword in node.keywords)]
            if ast.unparse(node.func).startswith(("ops.", "self.")):  # Keras's do, unless in a list
                given = [argument for argument in given if hasattr(argument, "elts")]
            for argument in given:
                given += getattr(argument, "elts", [])
                if isinstance(argument, ast.Attribute) and ast.unparse(argument) in weights:
                    argument.value, argument.attr = expression(ast.unparse(argument)), "value"
        return tree

    def _code(self, value: Value, code: str, order: Order | None = None) -> Code:
        if not value.is_tensor:
            return Number(code, value.dtype)
        order = tuple(range(len(value.shape))) if order is None else order
        return Tensor(code, value.shape, value.dtype, order, self.emit)

    def _assign(self, value: Value, result: Code | str, hint: str) -> None:
        if isinstance(result, str):
            result = self._code(value, result)
        code = result.code if ATOM.fullmatch(result.code) else self.unpack(result.code, None)[0]
        self.codes[value] = self._code(value, code, getattr(result, "order", None))
        if variable := self.body.variables.get(code):
            variable.names += [
                n for n in value.names.get(self.scope, ()) if n not in variable.names
            ]
            variable.hint, variable.dtype = variable.hint or hint, value.dtype

    def _given(self, nested: Any) -> Any:
        return mapped(lambda x: self.codes[x] if isinstance(x, Value) else x, nested)

    def _check(self, condition: str, message: str) -> None:
        code = f"check({condition}, {message!r})"
        if code not in self.emitted:
            self.emitted[code] = ""
            self._add([], code, needed=True)

    def _call(self, node: Node) -> None:
        if node.guard:
            return self._guard(node)
        args, kwargs = self._given((node.args, node.kwargs))
        if node.op in ("weight", "constant"):
            result: Any = self._state(node)
        else:
            write = stock.write if node.op == "layer" else RULES.get(node.op)
            try:
                if write is None:
                    raise Unsupported
                result = write(Op(node, self), *args, **kwargs)
            except Unsupported, TypeError:  # the latter for an argument that the rule lacks
                result = self._hole(node)
        results = result if isinstance(result, list) else [result]
        for value, code in zip(node.outputs, results, strict=True):
            if code is not None:
                self._assign(value, code, self._hint(node, value))
        return None

    def _hint(self, node: Node, value: Value) -> str:
        if node.op == "size":
            first = next(iter(self.lowering.trace.inputs.values())).seen
            return (
                "batch" if all(first[run][:1] == (n,) for run, n in value.seen.items()) else "steps"
            )
        return "" if value.is_tensor else "size"

    def _guard(self, node: Node) -> None:
        assert node.guard
        condition = self._given(node.args[0])
        if isinstance(condition, Tensor):
            condition = condition.cast("bool")
        message = f"{branches.explanation(node)}."
        if node.guard.kind != "limit":
            message += " Only the case that was traced is written here."
        self._check(f"{condition}" if node.guard.holds else f"NOT({condition})", message)

    def _hole(self, node: Node) -> list[Any]:
        op = type(node.function).__name__.lower() if node.op == "layer" else node.op
        given = list(dict.fromkeys(node.inputs))
        names = {value: "x" if len(given) == 1 else f"x{i}" for i, value in enumerate(given, 1)}

        def shown(x: Any) -> str:
            return repr(mapped(lambda v: _Bare(names[v]) if isinstance(v, Value) else v, x))

        arguments = [*map(shown, node.args), *(f"{k}={shown(v)}" for k, v in node.kwargs.items())]
        shapes = ", ".join(f"{names[value]} is {_described(value)}" for value in given)
        description = (
            f"torch's {op}({', '.join(arguments)}), at {node.site}.\n\nAxes are in torch's order: "
            f"{shapes}. Return {' and '.join(map(_described, node.outputs))}."
        )
        holes = self.instance.holes
        if description not in holes:
            name = unused(f"todo_{identifier(op)}", {hole.name for hole in holes.values()})
            holes[description] = Hole(name, list(names.values()), description, node)
        codes = [x.plain if isinstance(x, Tensor) else x for x in self._given(given)]
        code = call(f"self.{holes[description].name}", *codes)
        return [code] if len(node.outputs) == 1 else self.unpack(code, len(node.outputs))

    # Members.

    def _relative(self, path: str) -> str:
        name = path.removeprefix(f"{self.scope.path}.") if self.scope.path else path
        if keras_name(path) != path:
            self.lowering.renamed[path] = keras_name(path)
        return keras_name(name)

    def _member(self, key: object, name: str, **facts: Any) -> Member:
        members = self.instance.members
        return members.setdefault(key, Member(f"m{len(members)}", name, **facts))

    def _weight(self, key: object, name: str, held: Held, dtype: str) -> Member:
        constructor = call(
            "self.add_weight",
            listed(setting(size, "size") for size in held.tensor.shape),
            "'zeros'",
            dtype=None if dtype == "float32" else repr(dtype),
            trainable=None if held.trainable else False,
        )
        return self._member(key, name, constructor=constructor, is_weight=True)

    def _state(self, node: Node) -> str:
        held, dtype = node.function, node.out.dtype
        assert isinstance(held, Held)
        if node.op == "weight":
            self.lowering.covered.add(node.path)
            return f"self.{self._weight(node.path, self._relative(node.path), held, dtype).token}"
        if code := _written_out(held.tensor, dtype):
            return code
        taken = {member.name for member in self.instance.members.values()}
        name = unused(f"{CONSTANT}.{identifier(node.path)}", taken)
        stored = Held(torch.view_as_real(held.tensor)) if held.tensor.is_complex() else held
        member = self._weight(held, name, stored, str(stored.tensor.dtype).removeprefix("torch."))
        path = f"{self.scope.path}.{member.name}".lstrip(".").replace(".", "/")
        self.lowering.constants[path], code = stored.tensor, f"self.{member.token}"
        return f"tf.complex({code}[..., 0], {code}[..., 1])" if stored is not held else code

    def _call_module(self, block: Block) -> None:
        scope, given = block.scope, self._given(block.inputs)
        instance = Instance(scope.module, scope.path)
        member = self._member(scope.path, self._relative(scope.path), instance=instance)
        assert member.instance
        given = [self._as_usual(scope, i, x) for i, x in enumerate(given)]
        orders = [x.order if isinstance(x, Tensor) else () for x in given]
        index, orders = _BodyWriter(self.lowering, block, member.instance).write(orders)
        names = [parameter.arg for parameter in member.instance.calls[index].args.args[1:]]
        # Keras takes only tensors by position.
        sizes = {name: x for name, x in zip(names, given, strict=True) if isinstance(x, Number)}
        tensors = [x for x in given if isinstance(x, Tensor)]
        code = call(f"self.{member.token}", *tensors, **sizes, use=index + 1 if index else None)
        tokens, self.calling = [self._variable() for _ in block.outputs], member
        self._add(tokens, code, needed=True)
        for value, token, order in zip(block.outputs, tokens, orders, strict=True):
            if value not in self.codes:
                self._assign(value, self._code(value, token, order), "")

    def _as_usual(self, scope: Scope, position: int, x: Code) -> Code:
        """In the layout that most instances of the class are given it in."""
        if not isinstance(x, Tensor):
            return x
        known, kind = self.lowering.known, (type(scope.module), position, x.rank)
        keys = kind, (*kind, type(self.scope.module))
        for key in keys:
            self.lowering.habits.orders[key].append(x.order)
        if (turned := known.turned.get((scope.path, position))) in known.orders[kind]:
            return x.to(turned)
        usual = Counter(reversed(known.orders[keys[1]])).most_common(1)
        return x.to(usual[0][0]) if usual else x


class _Bare(str):
    def __repr__(self) -> str:
        return str(self)


def _described(value: Value) -> str:
    return f"{value.dtype} {list(value.shape)}" if value.is_tensor else f"a scalar {value.dtype}"


def _written_out(table: torch.Tensor, dtype: str) -> str | None:
    """Code for a table that is small or regular."""
    flat, shape = table.flatten(), listed(setting(size, "size") for size in table.shape)
    if table.is_complex():
        return None
    if len(flat) <= 8:
        content = mapped(lambda x: _Bare(literal(x)), table.tolist())
        return f"ops.convert_to_tensor({content!r}, {dtype!r})"
    if (flat == flat[0]).all():
        return f"ops.full({shape}, {literal(flat[0].item())}, {dtype!r})"
    if dtype != "bool" and flat.equal(torch.arange(len(flat)).to(flat)):
        return f"ops.reshape(ops.arange({setting(len(flat), 'size')}, dtype={dtype!r}), {shape})"
    return None
