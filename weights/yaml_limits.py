"""A bound on how far a YAML document's aliases may expand."""

import yaml


def check_expansion(root: yaml.Node | None, limit: int) -> None:
    """Raise if the document has more than `limit` nodes once every alias is written out."""
    pending = [root]
    seen = 1
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.MappingNode):
            children = [child for pair in node.value for child in pair]
        else:
            children = node.value if isinstance(node, yaml.SequenceNode) else []
        seen += len(children)
        if seen > limit:
            raise ValueError(f"its aliases expand past the limit of {limit:,} nodes")
        pending += children
