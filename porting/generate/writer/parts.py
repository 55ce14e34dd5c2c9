"""What is known of one module before its class is written."""

import ast
from dataclasses import dataclass, field

from torch import nn

from porting.generate.graph import Node


@dataclass(eq=False)
class Variable:
    """In code it is `v` and a number, until it is given its name."""

    names: list[str] = field(default_factory=list)  # the source's
    hint: str = ""  # if the source has none
    dtype: str = ""


@dataclass(eq=False)
class Statement:
    targets: list[str]
    value: ast.expr
    member: Member | None = None  # the layer that it calls
    needed: bool = False  # even if nothing uses its result


@dataclass(eq=False)
class Body:
    """One way through a module's `call`. Its last statement is what it returns."""

    parameters: list[str] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    variables: dict[str, Variable] = field(default_factory=dict)


@dataclass(eq=False)
class Member:
    """A layer or a weight. In code it is `self.m` and a number, until it is given its name."""

    token: str
    name: str  # as Keras is to know it
    constructor: str = ""  # a call, without the name
    instance: Instance | None = None  # in place of that, if its class is generated
    is_weight: bool = False


@dataclass(eq=False)
class Hole:
    """A call that has no rule."""

    name: str
    parameters: list[str]
    description: str
    node: Node
    owner: str = ""  # the class that has the method


@dataclass(eq=False)
class Instance:
    module: nn.Module
    path: str
    members: dict[object, Member] = field(default_factory=dict)
    calls: list[ast.FunctionDef] = field(default_factory=list)
    holes: dict[str, Hole] = field(default_factory=dict)
    class_name: str = ""
    arguments: dict[str, ast.expr] = field(default_factory=dict)

    @property
    def children(self) -> list[Instance]:
        return [member.instance for member in self.members.values() if member.instance]

    @property
    def height(self) -> int:
        return 1 + max((child.height for child in self.children), default=0)

    def everyone(self) -> list[Instance]:
        """Children before their parents."""
        return [*(below for child in self.children for below in child.everyone()), self]


def expression(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body
