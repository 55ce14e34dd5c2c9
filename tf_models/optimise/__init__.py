"""A model in, a faster model out, by swapping layers."""

from collections.abc import Collection

from tf_models.model import SpeechModel
from tf_models.optimise.bfloat16 import reduce
from tf_models.optimise.folding import fold
from tf_models.optimise.stacking import stack_operands


def optimise(model: SpeechModel, reduced: Collection[str] = ()) -> SpeechModel:
    """The model as it is exported, with the products named in `reduced` in bfloat16."""
    return stack_operands(reduce(fold(model), reduced) if reduced else fold(model))
