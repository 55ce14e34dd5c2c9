"""Hold a folded model's small operands in a few variables, one for each shape.

Every variable is threaded through each loop and function around its use. With hundreds of them,
that is most of the graph, and of the time that a server takes to load and optimise it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import keras
import tensorflow as tf

from tf_models.layers.basic import Tensor
from tf_models.layers.tree import named_layers
from tf_models.model import SpeechModel
from tf_models.optimise.swapping import copied, swap

MAX_VALUES = 2**18  # a larger operand keeps its variable, since stacking makes a copy


class Stack:
    def __init__(self, values: Sequence[Any]) -> None:
        self.variable = tf.Variable(tf.stack(values), trainable=False)
        self._rows: WeakKeyDictionary[tf.Graph, list[Tensor]] = WeakKeyDictionary()

    def row(self, index: int) -> Tensor:
        """Rows are views, not copies. A graph takes them all with one op."""
        if tf.executing_eagerly():
            return self.variable[index]
        graph = tf.compat.v1.get_default_graph()
        if graph not in self._rows:
            self._rows[graph] = tf.split(self.variable, self.variable.shape[0])
        # Not tf.unstack: oneDNN's fused layer norm would take each such op's first output.
        return tf.squeeze(self._rows[graph][index], 0)


@dataclass(frozen=True, eq=False)
class Row:
    """Stands in for the variable that a folded layer had."""

    stack: Stack
    index: int

    def read_value(self) -> Tensor:
        return self.stack.row(self.index)


def stack_operands(folded: SpeechModel) -> SpeechModel:
    holders = [layer for layer in named_layers(folded).values() if hasattr(layer, "stored")]
    alike = defaultdict(list)
    for variable in (variable for layer in holders for variable in layer.stored):
        if variable.shape.num_elements() <= MAX_VALUES:
            alike[tuple(variable.shape), variable.dtype].append(variable)
    rows: dict[int, Row] = {}
    for variables in alike.values():
        stack = Stack(variables)
        rows |= {id(variable): Row(stack, index) for index, variable in enumerate(variables)}

    def stacked(layer: keras.Layer) -> keras.Layer | None:
        if not hasattr(layer, "stored"):
            return None
        twin = copied(layer)
        twin.stored = [rows.get(id(variable), variable) for variable in layer.stored]
        return twin

    return swap(folded, stacked)
