"""wav2vec 2.0 (Baevski et al., 2020), as transformers computes it."""

import tensorflow as tf

from tf_models.layers.basic import Tensor, standardize
from tf_models.layers.norms import LayerNorm
from tf_models.layers.products import Dense
from tf_models.wav2vec2.context import Encoder, PositionConv
from tf_models.wav2vec2.convolutions import ConvStack
from tf_models.wav2vec2.encoder import SpeechEncoder
from tf_models.wav2vec2.masking import Masking
from weights import Description
from weights.configs.encoders import Wav2Vec2Config


class Wav2Vec2(SpeechEncoder, family="wav2vec2"):
    def __init__(self, description: Description) -> None:
        super().__init__(description)
        config: Wav2Vec2Config = description.config
        c, at = config.encoder, config.prefix
        parts = ("conv", "layer_norm", "activation")
        self.extractor = ConvStack(f"{at}feature_extractor", "conv_layers.{}", parts, config.convs)
        channels = self.extractor.width
        self.latent_norm = LayerNorm(f"{at}feature_projection.layer_norm", channels, c.epsilon)
        self.projection = Dense(f"{at}feature_projection.projection", channels, c.width)
        self.masking = Masking(c.projection_dropout, config.spec_augment)
        positions = PositionConv("pos_conv_embed", c, weight_norm=True)
        self.encoder = Encoder(f"{at}encoder", c, positions, "layer_norm", norm_last=c.pre_norm)
        self.mask_embedding = self.layer_weights = None
        if config.mask_embedding:
            self.mask_embedding = self.add_weight(
                (c.width,), "uniform", name=f"{at}masked_spec_embed"
            )
        self.layer_sum, self.output_norm = config.layer_sum, config.output_norm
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
