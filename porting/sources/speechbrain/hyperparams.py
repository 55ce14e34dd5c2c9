"""SpeechBrain's YAML dialect, parsed to plain values. Nothing is imported or called."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from weights import PortError
from weights.errors import explained
from weights.yaml_limits import check_expansion

MAX_BYTES, MAX_NODES, MAX_TEXT = 256 * 1024, 100_000, 10_000
REFERENCE = re.compile(r"<([^<>]*)>")
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
}


@dataclass(eq=False, repr=False)
class Call:
    """A `!new:`, `!name:` or `!apply:` entry. Every mention of it gives the same object."""

    kind: str
    target: str
    args: list[Any]
    kwargs: dict[str, Any]

    @property
    def name(self) -> str:
        return self.target.rpartition(".")[2]

    def __repr__(self) -> str:
        return f"!{self.kind}:{self.target}"


@dataclass(frozen=True)
class Unavailable:
    """A value that cannot be had, such as `!PLACEHOLDER`. It matters only if the model uses it."""

    reason: str


class _Loader(yaml.SafeLoader):
    """SpeechBrain reads 1e-5 as a number, as YAML 1.2 does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?[\d.]*\d\.?[eE][-+]?\d+$"), list("-+.0123456789")
)


def _arithmetic(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return node.value
    if isinstance(node, ast.BinOp):
        return OPERATORS[type(node.op)](_arithmetic(node.left), _arithmetic(node.right))
    if isinstance(node, ast.UnaryOp):
        return OPERATORS[type(node.op)](_arithmetic(node.operand))
    raise KeyError(node)


class _Document:
    def __init__(
        self, loader: _Loader, root: yaml.MappingNode, overrides: Mapping[str, Any]
    ) -> None:
        self.loader, self.overrides = loader, overrides
        self.top = self._entries(root)
        self.values: dict[yaml.Node, Any] = {}

    def get(self, key: str) -> Any:
        return self.overrides[key] if key in self.overrides else self.value(self.top[key])

    def _entries(self, node: yaml.MappingNode) -> dict[str, yaml.Node]:
        self.loader.flatten_mapping(node)
        return {k.value: value for k, value in node.value if isinstance(k, yaml.ScalarNode)}

    def value(self, node: yaml.Node) -> Any:
        if node not in self.values:
            line = f"line {node.start_mark.line + 1}"
            self.values[node] = Unavailable(f"{line} refers to itself")
            try:
                self.values[node] = self._evaluate(node)
            except (LookupError, TypeError, ValueError, AttributeError, yaml.YAMLError) as error:
                self.values[node] = Unavailable(f"{line} cannot be resolved: {error}")
        return self.values[node]

    def _evaluate(self, node: yaml.Node) -> Any:
        if node.tag in ("!ref", "!copy"):
            return self._reference(node.value)
        content: Any = None
        if isinstance(node, yaml.MappingNode):
            content = {key: self.value(child) for key, child in self._entries(node).items()}
        elif isinstance(node, yaml.SequenceNode):
            content = [self.value(child) for child in node.value]
        if call := re.fullmatch(r"!(new|name|apply|applyref|module):(.+)", node.tag):
            kwargs = content if isinstance(content, dict) else {}
            return Call(call[1], call[2], content if isinstance(content, list) else [], kwargs)
        if node.tag == "!tuple" or (content is None and re.fullmatch(r"\(.*\)", node.value)):
            return yaml.load(f"[{node.value[1:-1]}]", _Loader)
        if node.tag not in _Loader.yaml_constructors:
            raise ValueError(f"{node.tag} gives no value")
        return self.loader.construct_object(node) if content is None else content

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
        parts = REFERENCE.split(text)
        for i in range(1, len(parts), 2):
            value = self._lookup(parts[i])
            if not isinstance(value, str | int | float):
                raise ValueError(f"<{parts[i]}> has no text or number")
            parts[i] = str(value)
        if sum(map(len, parts)) > MAX_TEXT:
            raise ValueError(f"it expands past the limit of {MAX_TEXT:,} characters")
        text = "".join(parts)
        if re.fullmatch(r"[\d\s.eE+*/%()-]+", text):
            with suppress(SyntaxError, KeyError, ArithmeticError):
                return _arithmetic(ast.parse(text.strip(), mode="eval").body)
        return text


def read_hyperparams(path: Path, overrides: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The top-level entries, with `overrides` in place of the file's own."""
    if path.stat().st_size > MAX_BYTES:
        raise PortError(
            f"{path} is larger than the limit of {MAX_BYTES // 1024} KiB for a YAML file."
        )
    with explained(f"{path} is not a YAML file that can be read", "Mend it and save it as UTF-8."):
        loader = _Loader(path.read_bytes())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise ValueError("it is not a mapping of names to values")
        check_expansion(root, MAX_NODES)
        document = _Document(loader, root, overrides or {})
        return {key: document.get(key) for key in [*document.top, *document.overrides]}
