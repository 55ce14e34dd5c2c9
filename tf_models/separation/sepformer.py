"""SepFormer (Subakan et al., 2021), as SpeechBrain's Dual_Path_Model computes it."""

import tensorflow as tf

from tf_models.layers.basic import Layer, PReLU, Tensor, full, pad_steps, zero_padding
from tf_models.layers.products import Dense
from tf_models.layers.transformer import Transformer
from tf_models.separation.separator import Separator, make_norm
from weights import Description
from weights.configs.separators import DualPathConfig


def chunk_pairs(frames: Tensor, size: int) -> Tensor:
    """Upstream always pads, by a whole chunk if the frames would fit exactly."""
    return (frames + size // 2) // size + 1


def segment(x: Tensor, size: int) -> Tensor:
    """[batch, frames, width] -> [batch, chunks, size, width]

    Two tilings, half a chunk apart, are interleaved; with an odd size the hops alternate.
    """
    batch, frames, width = tf.shape(x)[0], tf.shape(x)[1], x.shape[2]
    spare = chunk_pairs(frames, size) * size - frames
    tilings = [pad_steps(x, size // 2, spare - size // 2), pad_steps(x, 0, spare)]
    pairs = tf.stack([tf.reshape(t, [batch, -1, size, width]) for t in tilings], 2)
    return tf.reshape(pairs, [batch, -1, size, width])


def overlap_add(x: Tensor, frames: Tensor) -> Tensor:
    """[batch, chunks, size, width] -> [batch, frames, width]; every frame counts twice."""
    size, width = x.shape[2:]
    batch, pairs = tf.shape(x)[0], tf.reshape(x, [-1, 2, size * width])
    early, late = (tf.reshape(tiling, [batch, -1, width]) for tiling in tf.unstack(pairs, axis=1))
    return early[:, size // 2 : size // 2 + frames] + late[:, :frames]


class DualBlock(Layer):
    """Attention within each chunk, then across chunks: [batch, chunks, size, width]."""

    def __init__(self, name: str, c: DualPathConfig) -> None:
        super().__init__(name)
        self.skip = c.skip
        self.intra = Transformer("intra_mdl", c.intra)
        self.intra_linear = Dense("intra_linear.w", c.width, c.width) if c.linear else None
        self.intra_norm = make_norm("intra_norm", c.width, c.norm)
        self.inter = Transformer("inter_mdl", c.inter)
        self.inter_linear = Dense("inter_linear.w", c.width, c.width) if c.linear else None
        self.inter_norm = make_norm("inter_norm", c.width, c.norm)

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        chunks, (size, width) = tf.shape(x)[1], x.shape[2:]

        y = self.intra(tf.reshape(x, [-1, size, width]))
        y = y if self.intra_linear is None else self.intra_linear(y)
        y = self.intra_norm(tf.reshape(y, [-1, chunks, size, width]), valid=valid)
        x = y + x if self.skip else y

        y = tf.reshape(tf.transpose(x, [0, 2, 1, 3]), [-1, chunks, width])
        y = self.inter(y, valid=tf.repeat(valid, size, axis=0))
        y = y if self.inter_linear is None else self.inter_linear(y)
        y = tf.transpose(tf.reshape(y, [-1, size, chunks, width]), [0, 2, 1, 3])
        return self.inter_norm(y, valid=valid) + x


class DualPath(Layer):
    def __init__(self, name: str, filters: int, speakers: int, c: DualPathConfig) -> None:
        super().__init__(name)
        self.config, self.filters, self.speakers = c, filters, speakers
        self.norm = make_norm("norm", filters, c.norm)
        self.narrow = Dense("conv1d", (1, filters), c.width, bias=False)
        self.blocks = [DualBlock(f"dual_mdl.{i}", c) for i in range(c.blocks)]
        self.prelu = PReLU("prelu")
        self.per_speaker = Dense("conv2d", (1, 1, c.width), speakers * c.width)
        self.value = Dense("output.0", (1, c.width), c.width)
        self.gate = Dense("output_gate.0", (1, c.width), c.width)
        self.widen = Dense("end_conv1x1", (1, c.width), filters, bias=False)

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        c, frames = self.config, tf.shape(x)[1]
        x = segment(zero_padding(full(self.narrow(self.norm(x, valid=valid))), valid), c.chunk)
        chunks = 2 * chunk_pairs(tf.reduce_sum(tf.cast(valid, tf.int32), 1), c.chunk)
        for block in self.blocks:
            x = block(x, valid=tf.sequence_mask(chunks, tf.shape(x)[1]))

        x = overlap_add(full(self.per_speaker(self.prelu(x))), frames)
        x = tf.transpose(tf.reshape(x, [-1, frames, self.speakers, c.width]), [0, 2, 1, 3])
        x = tf.reshape(x, [-1, frames, c.width])
        x = self.widen(tf.tanh(full(self.value(x))) * tf.sigmoid(full(self.gate(x))))
        masks = tf.reshape(tf.nn.relu(full(x)), [-1, self.speakers, frames, self.filters])
        return tf.transpose(masks, [1, 0, 2, 3])


class SepFormer(Separator, family="sepformer"):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        c: DualPathConfig = description.config.masknet
        self.masknet = DualPath("masknet", description.config.filters, self.speakers, c)
        self.boundary = self.min_samples + max(c.chunk - c.chunk // 2 - 1, 1) * self.hop
        if chunks := c.inter.positions:
            self.longest_pass = (chunks // 2 - 1) * c.chunk * self.hop
