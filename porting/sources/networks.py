"""Configs of the parts that several upstreams share, read off their live modules."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from torch import nn

from weights.configs.encoders import ConvConfig, QuantizerConfig
from weights.configs.layers import DenseHead


def dense(name: str, module: nn.Linear) -> DenseHead:
    return DenseHead(
        name=name,
        inputs=module.in_features,
        outputs=module.out_features,
        bias=module.bias is not None,
    )


def convolutions(
    convs: Iterable[nn.Conv1d], norms: Iterable[Any], activation: Any
) -> list[ConvConfig]:
    return [
        ConvConfig(
            inputs=conv.in_channels,
            outputs=conv.out_channels,
            size=conv.kernel_size[0],
            stride=conv.stride[0],
            bias=conv.bias is not None,
            norm=norm,
            activation=activation,
        )
        for conv, norm in zip(convs, norms, strict=True)
    ]


def quantizer(
    name: str, module: nn.Module, projection: str, codebook: str, groups: int, dropout: float = 0.0
) -> QuantizerConfig:
    linear = getattr(module, projection)
    return QuantizerConfig(
        name=name,
        projection=projection,
        codebook=codebook,
        codebook_shape=list(getattr(module, codebook).shape),
        inputs=linear.in_features,
        groups=groups,
        codewords=linear.out_features // groups,
        dropout=dropout,
    )


@contextmanager
def sampling(quantizer: nn.Module) -> Iterator[None]:
    """Let a quantizer draw Gumbel noise while the rest of the model stays in eval mode."""
    try:
        quantizer.train()
        yield
    finally:
        quantizer.eval()
