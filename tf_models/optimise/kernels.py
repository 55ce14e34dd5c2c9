"""Float32 layers that call oneDNN themselves, for a server in which it may be switched off."""

import keras
import tensorflow as tf

from tf_models.keras_internals import onednn_is_on
from tf_models.layers.basic import Tensor, full
from tf_models.optimise import onednn
from tf_models.optimise.attention import Mixing
from tf_models.optimise.stored import FoldedConv1D, FoldedDense, FoldedLayerNorm
from tf_models.optimise.swapping import swap

WIDE = 512  # a narrower product gains less than it loses by adding its bias apart


class OneDnnLayerNorm(FoldedLayerNorm):
    def call(self, x: Tensor, valid: Tensor | None = None) -> Tensor:
        flat = tf.reshape(full(x), [-1, self.width])
        y = onednn.layer_norm(flat, self.gamma, self.beta, self.epsilon)
        return tf.reshape(y, tf.shape(x))


class OneDnnMixing(Mixing):
    def product(self, a: Tensor, b: Tensor, transpose_b: bool = False) -> Tensor:
        return onednn.batch_matmul(a, b, transpose_b)

    def softmax(self, scores: Tensor) -> Tensor:
        return onednn.softmax(scores)


class OneDnnDense(FoldedDense):
    transposed = True

    def product(self, x: Tensor, kernel: Tensor) -> Tensor:
        return onednn.matmul_transposed(x, kernel)


class OneDnnConv1D(OneDnnDense, FoldedConv1D):
    pass


def with_onednn[Part: keras.Layer](folded: Part) -> Part:
    return swap(folded, _with_onednn)


def _with_onednn(layer: keras.Layer) -> keras.Layer | None:
    """Not in bfloat16: on a CPU without that, oneDNN's kernels for it abort the process."""
    match layer:
        case FoldedLayerNorm():
            return OneDnnLayerNorm(layer)
        case Mixing(precision=tf.float32):
            return OneDnnMixing(layer.heads, layer.depth)
        case FoldedDense(precision=tf.float32) if _gains(layer):
            kind = OneDnnConv1D if isinstance(layer, FoldedConv1D) else OneDnnDense
            return kind(layer, layer.operands())
    return None


def _gains(layer: FoldedDense) -> bool:
    """Where oneDNN is on, the stock product is its own already, and fused with what follows."""
    return min(layer.fan_in, layer.units) >= WIDE and not onednn_is_on()
