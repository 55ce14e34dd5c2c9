"""wav2vec 2.0 (Baevski et al., 2020), as transformers computes it."""

from dataclasses import dataclass

import tensorflow as tf

from tf_models.layers.attention import SelfAttention, score_bias
from tf_models.layers.basic import (
    Activation,
    Dense,
    GroupedConv1D,
    Layer,
    LayerNorm,
    Tensor,
    dropout,
    full,
    standardize,
    zero_padding,
)
from tf_models.layers.transformer import ResidualLayer, unless_dropped
from tf_models.wav2vec2.encoder import ConvStack, Masking, SpeechEncoder
from weights import Description


@dataclass(frozen=True)
class EncoderConfig:
    layers: int
    width: int
    heads: int
    ffn: int
    activation: str
    pre_norm: bool
    epsilon: float
    adapter: int | None  # the inner width of MMS's adapters
    position_kernel: int
    position_groups: int
    position_activation: str
    dropout: float
    attention_dropout: float
    activation_dropout: float
    projection_dropout: float
    layer_drop: float


class Adapter(Layer):
    def __init__(self, name: str, width: int, inner: int) -> None:
        super().__init__(name)
        self.norm = LayerNorm("norm", width, 1e-5)
        self.down = Dense("linear_1", width, inner)
        self.up = Dense("linear_2", inner, width)

    def call(self, x: Tensor) -> Tensor:
        return full(self.up(tf.nn.relu(self.down(self.norm(x)))))


class EncoderLayer(ResidualLayer):
    def __init__(self, name: str, c: EncoderConfig) -> None:
        super().__init__(name, c.pre_norm, c.dropout, c.activation_dropout)
        self.attention = SelfAttention("attention", c.width, c.heads, c.attention_dropout, False)
        self.norm1 = LayerNorm("layer_norm", c.width, c.epsilon)
        self.expand = Dense("feed_forward.intermediate_dense", c.width, c.ffn)
        self.act = Activation("feed_forward.intermediate_act_fn", c.activation)
        self.contract = Dense("feed_forward.output_dense", c.ffn, c.width)
        self.norm2 = LayerNorm("final_layer_norm", c.width, c.epsilon)
        self.adapter = Adapter("adapter_layer", c.width, c.adapter) if c.adapter else None

    def call(
        self, x: Tensor, steps: Tensor, bias: Tensor | None = None, training: bool = False
    ) -> Tensor:
        x = super().call(x, steps, bias, training)
        return x if self.adapter is None else self.adapter(x) + x


class PositionConv(Layer):
    def __init__(self, name: str, c: EncoderConfig, weight_norm: bool) -> None:
        super().__init__(name)
        size, groups = c.position_kernel, c.position_groups
        self.conv = GroupedConv1D("conv", c.width, size, groups, weight_norm)
        self.act = Activation("activation", c.position_activation)

    def call(self, x: Tensor) -> Tensor:
        # An even kernel gives one frame too many. TensorFlow's "same" would drop the first.
        return self.act(full(self.conv(x))[:, : tf.shape(x)[1]])


class Encoder(Layer):
    """Returns the output [batch, steps, width], and the flat input and output of every layer."""

    def __init__(
        self, name: str, c: EncoderConfig, positions: PositionConv, norm: str, norm_last: bool
    ) -> None:
        super().__init__(name)
        self.config, self.norm_last = c, norm_last
        self.positions_conv = positions
        self.norm = LayerNorm(norm, c.width, c.epsilon)
        self.blocks = [EncoderLayer(f"layers.{i}", c) for i in range(c.layers)]

    def call(self, x: Tensor, valid: Tensor, training: bool = False) -> tuple[Tensor, list[Tensor]]:
        c, steps = self.config, tf.shape(x)[1]
        x = zero_padding(x, valid)
        x = tf.reshape(x + self.positions_conv(x), [-1, c.width])
        states = [dropout(x if self.norm_last else self.norm(x), c.dropout, training)]
        bias = score_bias(valid, steps)
        for block in self.blocks:
            y = block(states[-1], steps=steps, bias=bias)
            states.append(unless_dropped(y, states[-1], c.layer_drop, training))
        y = self.norm(states[-1]) if self.norm_last else states[-1]
        return tf.reshape(y, [-1, steps, c.width]), states


class Wav2Vec2(SpeechEncoder, family="wav2vec2"):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        config = description.config
        c, at = EncoderConfig(**config["encoder"]), config["prefix"]
        parts = ("conv", "layer_norm", "activation")
        self.extractor = ConvStack(
            f"{at}feature_extractor", "conv_layers.{}", parts, config["convs"]
        )
        channels = self.extractor.width
        self.latent_norm = LayerNorm(f"{at}feature_projection.layer_norm", channels, c.epsilon)
        self.projection = Dense(f"{at}feature_projection.projection", channels, c.width)
        self.masking = Masking(c.projection_dropout, config["spec_augment"])
        positions = PositionConv("pos_conv_embed", c, weight_norm=True)
        self.encoder = Encoder(f"{at}encoder", c, positions, "layer_norm", norm_last=c.pre_norm)
        self.mask_embedding = self.layer_weights = None
        if config["mask_embedding"]:
            self.mask_embedding = self.add_weight(
                (c.width,), "uniform", name=f"{at}masked_spec_embed"
            )
        self.layer_sum, self.output_norm = config["layer_sum"], config["output_norm"]
        if self.layer_sum:
            self.layer_weights = self.add_weight((c.layers + 1,), "ones", name="layer_weights")

    def latents(self, audio: Tensor, lengths: Tensor) -> Tensor:
        return self.latent_norm(super().latents(audio, lengths))

    def contextualize(self, latents: Tensor, valid: Tensor, masked: Tensor | None) -> Tensor:
        x = self.projection(latents)
        x = self.masking(x, valid=valid, masked=masked, embedding=self.mask_embedding)
        x, states = self.encoder(x, valid=valid)
        if self.layer_weights is not None:
            states = [tf.reshape(state, tf.shape(x)) for state in states]
            if self.layer_sum == "last_normed":
                states[-1] = x
            shares = tf.unstack(tf.nn.softmax(self.layer_weights))
            x = tf.add_n([share * state for share, state in zip(shares, states, strict=True)])
        return standardize(x, valid, 1e-5) if self.output_norm else x
