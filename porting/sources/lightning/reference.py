"""A PyTorch network with the layout of `Wav2Vec2PretrainingModule`, which has no package.

This is the one reference that is ours. It follows a description of the December 2022 module
of github.com/hoang1007/wav2vec2, with attention from torch itself.
"""

from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Settings = Mapping[str, Any]


class ConvBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int) -> None:
        super().__init__()
        self.conv = nn.Conv1d(inputs, outputs, size, stride, bias=False)
        self.layernorm = nn.LayerNorm(outputs)
        self.activation = nn.GELU()

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(self.layernorm(self.conv(x.mT).mT))


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.k_proj, self.v_proj, self.q_proj, self.out_proj = (
            nn.Linear(width, width) for _ in "kvqo"
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (
            project(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        return self.out_proj(F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))


class EncoderLayer(nn.Module):
    def __init__(self, c: Settings) -> None:
        super().__init__()
        width, inner, self.pre_norm = c["d_model"], c["feed_forward_dim"], c["layer_norm_first"]
        self.attention = Attention(width, c["num_heads"])
        self.layer_norm, self.final_layer_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.feed_forward = nn.Sequential()
        self.feed_forward.intermediate_dense = nn.Linear(width, inner)
        self.feed_forward.intermediate_act_fn = nn.GELU()
        self.feed_forward.output_dense = nn.Linear(inner, width)

    def forward(self, x: Tensor) -> Tensor:
        if self.pre_norm:
            x = x + self.attention(self.layer_norm(x))
            return x + self.feed_forward(self.final_layer_norm(x))
        x = self.layer_norm(x + self.attention(x))
        return self.final_layer_norm(x + self.feed_forward(x))


class Encoder(nn.Module):
    def __init__(self, c: Settings) -> None:
        super().__init__()
        width, size, groups = (
            c["d_model"],
            *(c["pos_embedding"][k] for k in ("kernel_size", "groups")),
        )
        conv = nn.Conv1d(width, width, size, padding=size // 2, groups=groups)
        self.pos_embedding = nn.ModuleDict({"conv": conv, "activation": nn.GELU()})
        self.layers = nn.Sequential(*(EncoderLayer(c["layer"]) for _ in range(c["num_layers"])))
        self.layernorm = nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        positions = self.pos_embedding.conv(x.mT).mT[:, : x.shape[1]]
        return self.layernorm(self.layers(x + self.pos_embedding.activation(positions)))


class Quantizer(nn.Module):
    def __init__(self, c: Settings) -> None:
        super().__init__()
        self.groups, codewords = c["num_codebooks"], c["num_codewords"]
        self.codebooks = nn.Parameter(
            torch.rand(1, 1, self.groups, codewords, c["d_model"] // self.groups)
        )
        self.projection = nn.Linear(c["in_features"], self.groups * codewords)

    def forward(self, x: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        """Hard Gumbel choices' codevectors, and every codeword's probability."""
        logits = self.projection(x).unflatten(2, (self.groups, -1))
        choice = F.gumbel_softmax(logits, temperature, hard=True)
        return (choice[..., None] * self.codebooks).sum(3).flatten(2), logits.softmax(3)


class Network(nn.Module):
    """Lacks only the projection's norm, whose result the original throws away."""

    def __init__(self, c: Settings) -> None:
        super().__init__()
        convs, context = c["feature_extractor"], c["context_encoder"]
        channels = [1, *convs["num_channels"]]
        shapes = zip(
            channels[:-1], channels[1:], convs["kernel_sizes"], convs["strides"], strict=True
        )
        self.feature_extractor = nn.Sequential()
        self.feature_extractor.conv_layers = nn.Sequential(*(ConvBlock(*shape) for shape in shapes))
        sizes = [context["feature_projection"][key] for key in ("in_features", "out_features")]
        self.context_encoder = nn.Module()
        self.context_encoder.masked_spec_embed = nn.Parameter(torch.rand(sizes[1]))
        self.context_encoder.feature_projection = nn.ModuleDict({"projection": nn.Linear(*sizes)})
        self.context_encoder.encoder = Encoder(context["encoder"])
        self.quantizer = Quantizer(c["quantizer"])

    def contextualize(self, latents: Tensor, masked: Tensor | None = None) -> Tensor:
        x = self.context_encoder.feature_projection.projection(latents)
        if masked is not None:
            x = torch.where(masked[..., None], self.context_encoder.masked_spec_embed, x)
        return self.context_encoder.encoder(x)

    def forward(self, audio: Tensor) -> Tensor:
        return self.contextualize(self.feature_extractor(audio[..., None]))
