"""A model in, a faster model out, by swapping layers."""

from tf_models.model import SpeechModel
from tf_models.optimise.folding import fold
from tf_models.optimise.reducing import Plan, reduce
from tf_models.optimise.stacking import stack_operands


def optimise(model: SpeechModel, plan: Plan | None = None) -> SpeechModel:
    """The model as it is exported, with each product in the precision that `plan` gives it."""
    return stack_operands(reduce(fold(model), plan) if plan else fold(model))
