"""Cut a trace down to what is needed, and work out what each module call takes and returns."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from porting.generate import branches
from porting.generate.graph import Node, Scope, Trace, Value
from porting.parity.samples import mapped


@dataclass(eq=False)
class Block:
    """A module call, as a function."""

    scope: Scope
    steps: list[Node | Block] = field(default_factory=list)
    inputs: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)


def blocks(trace: Trace) -> Block:
    _fold_numbers(trace)
    while True:
        nodes = _live(trace)
        tree = _tree(trace, nodes)
        if not (misplaced := _misplaced(nodes, tree)):
            return tree[trace.root]
        _dissolve(trace, misplaced)


def _fold_numbers(trace: Trace) -> None:
    """A size that never varies is written as the number that it is."""
    varies = branches.varying(trace)

    def folded(x: Any) -> Any:
        return x.seen[0] if isinstance(x, Value) and not x.is_tensor and x not in varies else x

    for node in trace.nodes:
        node.args, node.kwargs = mapped(folded, (node.args, node.kwargs))


def _live(trace: Trace) -> list[Node]:
    roots = [*trace.outputs.values(), *(v for guard in trace.guards for v in guard.inputs)]
    while True:
        live = {*trace.needed(roots), *trace.guards}
        scopes = {scope for node in live for scope in node.scope.lineage()}
        tapped = {v for scope in scopes for v in (scope.first_in, scope.first_out) if v}
        if tapped <= set(roots):
            return [node for node in trace.nodes if node in live]
        roots += tapped


def _tree(trace: Trace, nodes: list[Node]) -> dict[Scope, Block]:
    tree = {trace.root: Block(trace.root, [], [*trace.inputs.values()], [*trace.outputs.values()])}

    def block_of(scope: Scope) -> Block:
        if scope not in tree:
            assert scope.parent
            block_of(scope.parent).steps.append(block := Block(scope))
            tree[scope] = block
            if scope.first_in:
                use(scope.first_in, scope)
        return tree[scope]

    def use(value: Value, scope: Scope) -> None:
        """Lead the value out of the calls that made it, and into those that need it."""
        home = list((value.node.scope if value.node else trace.root).lineage())
        here = list(scope.lineage())
        for outer in (s for s in home if s not in here and value not in tree[s].outputs):
            tree[outer].outputs.append(value)
        for inner in (s for s in here if s not in home and value not in tree[s].inputs):
            tree[inner].inputs.append(value)

    for node in nodes:
        block_of(node.scope).steps.append(node)
        for value in node.inputs:
            use(value, node.scope)
    for value in trace.outputs.values():
        use(value, trace.root)
    for scope in (scope for scope in tree if scope.first_out):
        assert scope.first_out
        use(scope.first_out, scope)
    for scope, block in tree.items():
        if scope.parent:
            _put_in_order(block)
    return tree


def _put_in_order(block: Block) -> None:
    scope = block.scope
    named = list(reversed(scope.arguments))
    block.inputs.sort(
        key=lambda value: (
            not value.is_tensor,
            value is not scope.first_in,
            named.index(value) if value in named else len(named),
        )
    )
    if scope.first_out:
        block.outputs = list(dict.fromkeys([scope.first_out, *block.outputs]))


def _misplaced(nodes: list[Node], tree: dict[Scope, Block]) -> set[str]:
    """Modules that cannot be layers: each layer and weight needs one owner that holds it."""
    users: dict[str, set[Scope]] = defaultdict(set)
    for node in (node for node in nodes if node.op in ("layer", "weight")):
        users[node.path].add(node.scope)
    for scope in (scope for scope in tree if scope.parent):
        assert scope.parent
        users[scope.path].add(scope.parent)
    found = {scope.path for scope, block in tree.items() if not block.inputs}
    for path, scopes in users.items():
        outside = {scope.path for scope in scopes if not scope.holds(path)}
        found |= outside or set(sorted({scope.path for scope in scopes}, key=len)[1:])
    return found - {""}


def _dissolve(trace: Trace, paths: set[str]) -> None:
    """Their code becomes part of their callers'."""

    def kept(scope: Scope) -> Scope:
        return next(outer for outer in scope.lineage() if outer.path not in paths)

    for scope in {scope for node in trace.nodes for scope in node.scope.lineage()}:
        scope.parent = scope.parent and kept(scope.parent)
    for node in trace.nodes:
        node.scope = kept(node.scope)
