"""SpeechBrain's dialect of YAML 1.2, parsed to plain values. Nothing is imported or called."""

import ast
import copy
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from weights import PortError
from weights.errors import explained
from weights.limits import check_aliases

MAX_BYTES, MAX_NODES, MAX_TEXT = 256 * 1024, 100_000, 10_000
REFERENCE = re.compile(r"<([^<>]*)>")
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, power: float(base) ** power and base**power,  # a float overflows quickly
}


@dataclass(eq=False, repr=False)
class Call:
    """A `!new:`, `!name:` or `!apply:` entry. Every mention of it gives the same object."""

    kind: str
    target: str
    args: list[Any]
    kwargs: dict[str, Any]
    alias: str = ""  # the name of one that is not from the YAML

    @property
    def name(self) -> str:
        return self.target.rpartition(".")[2]

    def parts(self) -> list[Call]:
        """The entries that its settings mention, however deep in lists and mappings."""
        return calls_in([self.args, self.kwargs])

    def __repr__(self) -> str:
        return f"!{self.kind}:{self.target}"


def calls_in(value: Any) -> list[Call]:
    """The outermost entries within plain lists and mappings."""
    found, pending, seen = [], [value], set()
    while pending:
        if id(item := pending.pop()) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, Call):
            found.append(item)
        elif isinstance(item, list | dict):
            pending += reversed(item.values() if isinstance(item, dict) else item)
    return found


def within(calls: Iterable[Call]) -> list[Call]:
    """These entries and all that they mention."""
    found = dict.fromkeys(calls)
    pending = list(found)
    while pending:
        new = [part for part in pending.pop().parts() if part not in found]
        found |= dict.fromkeys(new)
        pending += new
    return list(found)


def _call(kind: str, target: str, content: Any) -> Call:
    args, kwargs = content if isinstance(content, list) else [], content
    return Call(kind, target, args, kwargs if isinstance(kwargs, dict) else {})


@dataclass(frozen=True)
class Unavailable:
    """A value that cannot be had, such as `!PLACEHOLDER`. It matters only if the model uses it."""

    reason: str


def plain_value(text: str) -> Any:
    """One value, as SpeechBrain reads it: `1e-5` is a number, and `no` is a word."""
    return YAML(typ="safe", pure=True).load(text)


def _arithmetic(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.BinOp):
        operands = _arithmetic(node.left), _arithmetic(node.right)
        if all(isinstance(operand, int | float) for operand in operands):
            return OPERATORS[type(node.op)](*operands)
    raise KeyError(node)


class _Document:
    def __init__(self, text: bytes, overrides: Mapping[str, Any]) -> None:
        parser = YAML(typ="safe", pure=True)
        root, self.constructor = parser.compose(text), parser.constructor
        if not isinstance(root, MappingNode):
            raise ValueError("it is not a mapping of names to values")
        check_aliases(root, MAX_NODES)
        self.top, self.overrides = self._entries(root), overrides
        self.values: dict[Node, Any] = {}

    def get(self, key: str) -> Any:
        if key not in self.overrides:
            return self.value(self.top[key])
        if not (isinstance(self.overrides[key], dict) and key in self.top):
            return self.overrides[key]
        entry = self.value(self.top[key])  # a mapping changes only the settings that it names
        (entry.kwargs if isinstance(entry, Call) else entry).update(self.overrides[key])
        return entry

    def _entries(self, node: MappingNode) -> dict[str, Node]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, ScalarNode))
        if twice := [key for key, count in keys.items() if count > 1 and not node.merge]:
            raise ValueError(f"{twice[0]} stands twice")
        self.constructor.flatten_mapping(node)
        return {key.value: value for key, value in node.value if isinstance(key, ScalarNode)}

    def value(self, node: Node) -> Any:
        if node not in self.values:
            line = f"line {node.start_mark.line + 1}"
            self.values[node] = Unavailable(f"{line} refers to itself")
            try:
                self.values[node] = self._evaluate(node)
            except (LookupError, TypeError, ValueError, AttributeError, YAMLError) as error:
                self.values[node] = Unavailable(f"{line} cannot be resolved: {error}")
        return self.values[node]

    def _evaluate(self, node: Node) -> Any:
        if node.tag == "!ref":
            return self._reference(node.value)
        if node.tag == "!copy":
            return copy.deepcopy(self._reference(node.value))
        content: Any = None
        if isinstance(node, MappingNode):
            content = {key: self.value(child) for key, child in self._entries(node).items()}
        elif isinstance(node, SequenceNode):
            content = [self.value(child) for child in node.value]
        if call := re.fullmatch(r"!(new|name|apply|applyref|module):(.+)", str(node.tag)):
            return _call(call[1], call[2], content)
        if node.tag == "!tuple" or (content is None and re.fullmatch(r"\(.*\)", node.value)):
            return plain_value(f"[{node.value[1:-1]}]")
        if python_tag := re.fullmatch(
            r"tag:yaml.org,2002:python/(?:object/apply:)?(.+)", str(node.tag)
        ):
            return _call("python", python_tag[1], content)
        if node.tag not in self.constructor.yaml_constructors:
            raise ValueError(f"{node.tag} gives no value")
        return self.constructor.construct_object(node) if content is None else content

    def _lookup(self, path: str) -> Any:
        first, *rest = path.replace("]", "").split("[")
        value = self.get(first)
        for key in rest:
            value = value.kwargs if isinstance(value, Call) else value
            value = value[int(key)] if isinstance(value, list) else value[key]
        return value

    def _reference(self, text: str) -> Any:
        if whole := REFERENCE.fullmatch(text):
            return self._lookup(whole[1])
        if len(parts := REFERENCE.split(text)) == 1:
            return text
        for i in range(1, len(parts), 2):
            value = self._lookup(parts[i])
            if not isinstance(value, str | int | float):
                raise ValueError(f"<{parts[i]}> has no text or number")
            parts[i] = str(value)
        if sum(map(len, parts)) > MAX_TEXT:
            raise ValueError(f"it expands past the limit of {MAX_TEXT:,} characters")
        text = "".join(parts)
        with suppress(SyntaxError, KeyError, ArithmeticError):
            return _arithmetic(ast.parse(text, mode="eval").body)
        return text


def read_hyperparams(path: Path, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The top-level entries, with `overrides` in place of the file's own."""
    if path.stat().st_size > MAX_BYTES:
        raise PortError(
            f"{path} is larger than the limit of {MAX_BYTES // 1024} KiB for a YAML file."
        )
    with explained(f"{path} is not a YAML file that can be read", "Mend it and save it as UTF-8."):
        document = _Document(path.read_bytes(), overrides or {})
        return {key: document.get(key) for key in [*document.top, *document.overrides]}
