"""Swap layers for those that do once, ahead of time, what the plain ones do on every call."""

from typing import Any

import keras
import tensorflow as tf

from tf_models.layers.attention import SelfAttention
from tf_models.layers.norms import InstanceNorm, LayerNorm
from tf_models.layers.products import Conv1D, Dense, GroupedConv1D
from tf_models.optimise.attention import FoldedAttention
from tf_models.optimise.convolutions import FoldedConvBlock, FoldedConvStack
from tf_models.optimise.stored import (
    FoldedConv1D,
    FoldedDense,
    FoldedGroupedConv1D,
    FoldedLayerNorm,
)
from tf_models.optimise.swapping import swap
from tf_models.wav2vec2.convolutions import ConvBlock, ConvStack


def fold[Part: keras.Layer](model: Part) -> Part:
    """The same model for inference only."""
    return swap(model, _folded)


def _needs_whole_rows(blocks: list[Any]) -> bool:
    return any(isinstance(block.norm, InstanceNorm) for block in blocks)


def _folded(layer: keras.Layer) -> keras.Layer | None:
    match layer:
        case SelfAttention():
            return FoldedAttention(layer)
        case ConvStack() if not _needs_whole_rows(layer.blocks[1:]):
            return FoldedConvStack(layer, fold)
        case ConvBlock(norm=InstanceNorm()):
            return FoldedConvBlock(layer)
        case Conv1D():  # TensorFlow fuses a product with its activation only if it has a bias
            return FoldedConv1D(layer, [*layer.operands(), tf.zeros([layer.units])][:2])
        case Dense():
            return FoldedDense(layer, layer.operands())
        case LayerNorm():
            return FoldedLayerNorm(layer)
        case GroupedConv1D():
            return FoldedGroupedConv1D(layer, layer.operands())
    return None
