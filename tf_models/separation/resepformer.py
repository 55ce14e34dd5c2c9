"""RE-SepFormer (Della Libera et al., 2022): chunks that talk through their averages."""

import tensorflow as tf

from tf_models.layers.basic import ACTIVATIONS, Layer, PReLU, Tensor, full, pad_steps
from tf_models.layers.products import Dense
from tf_models.layers.transformer import Transformer
from tf_models.separation.separator import Separator, make_norm
from weights import Description
from weights.configs.separators import BlockConfig, PipelineConfig


class Block(Transformer):
    """A transformer, a norm and a skip of the input from before the positions."""

    def __init__(self, name: str, c: BlockConfig) -> None:
        super().__init__(name, c.transformer)
        self.skip = c.skip
        self.final_norm = make_norm("norm", self.config.width, c.norm) if c.norm else None

    def call(self, x: Tensor, valid: Tensor | None = None, training: bool = False) -> Tensor:
        y = self.encode(x, valid, training)
        if self.final_norm is not None:
            valid = tf.ones(tf.shape(x)[:2], tf.bool) if valid is None else valid
            y = self.final_norm(y, valid=valid)
        return y + x if self.skip else y


class Pipeline(Layer):
    """Upstream lets the rows of a batch share one memory; here each row has its own."""

    def __init__(self, name: str, width: int, speakers: int, c: PipelineConfig) -> None:
        super().__init__(name)
        self.config, self.width, self.speakers = c, width, speakers
        self.segments = [Block(f"model.seg_model.{i}", c.segment) for i in range(c.blocks)]
        self.memories = [
            Block(f"model.mem_model.{i}", c.memory) for i in range(c.blocks - 1) if c.memory
        ]
        self.prelu = PReLU("model.output_fc.0")
        self.per_speaker = Dense("model.output_fc.1", (1, width), width * speakers)

    def call(self, x: Tensor, valid: Tensor) -> Tensor:
        size, width = self.config.chunk, self.width
        batch, frames = tf.shape(x)[0], tf.shape(x)[1]
        x = tf.reshape(pad_steps(x, 0, size - frames % size), [-1, size, width])
        chunks = tf.reduce_sum(tf.cast(valid, tf.int32), 1) // size + 1
        valid = tf.sequence_mask(chunks, frames // size + 1)

        x = self.segments[0](x)
        for memory, segment in zip(self.memories, self.segments[1:], strict=True):
            summary = memory(tf.reshape(tf.reduce_mean(x, 1), [batch, -1, width]), valid=valid)
            x = segment(x + tf.reshape(summary, [-1, 1, width]))

        x = self.per_speaker(self.prelu(tf.reshape(x, [batch, -1, width])[:, :frames]))
        masks = tf.reshape(full(x), [batch, frames, width, self.speakers])  # channel-major
        return tf.transpose(ACTIVATIONS[self.config.activation](masks), [3, 0, 1, 2])


class ReSepFormer(Separator, family="resepformer"):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        c: PipelineConfig = description.config.masknet
        self.masknet = Pipeline("masknet", description.config.filters, self.speakers, c)
        self.boundary = self.min_samples + (2 * c.chunk - 1) * self.hop
