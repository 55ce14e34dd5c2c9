"""Settings of SepFormer and RE-SepFormer."""

from typing import Annotated, Literal

from weights.configs.layers import Function, TransformerConfig
from weights.configs.schema import Config, Depth, Size
from weights.limits import MAX_ALL_LAYERS, MAX_CHUNK, MAX_SIZE, MAX_SPEAKERS

Chunk = Annotated[int, range(2, MAX_CHUNK + 1)]


def _check_depth(layers: int) -> None:
    if layers > MAX_ALL_LAYERS:
        raise ValueError(f"{layers} layers in all are past the limit of {MAX_ALL_LAYERS}")


class NormConfig(Config):
    kind: Literal["global", "layer"]
    epsilon: float


class DualPathConfig(Config):
    width: Size
    chunk: Chunk
    blocks: Depth
    norm: NormConfig
    linear: bool  # a linear layer after each transformer
    skip: bool  # a residual connection around the intra-chunk transformer
    intra: TransformerConfig
    inter: TransformerConfig

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_depth(self.blocks * (self.intra.layers + self.inter.layers))
        if 0 < self.intra.positions < self.chunk:
            raise ValueError(f"chunks are past the limit of {self.intra.positions} positions")


class BlockConfig(Config):
    transformer: TransformerConfig
    norm: NormConfig | None
    skip: bool


class PipelineConfig(Config):
    chunk: Chunk
    blocks: Depth
    activation: Function
    segment: BlockConfig
    memory: BlockConfig | None  # None with a single block

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.blocks < 1 or (self.blocks > 1 and self.memory is None):
            raise ValueError("a pipeline needs one block, and a memory if it has more")
        stacks = [block.transformer for block in (self.segment, self.memory) if block]
        _check_depth(self.blocks * sum(stack.layers for stack in stacks))


class DecoderConfig(Config):
    size: Size
    stride: Size
    bias: bool


class SeparatorConfig(Config):
    speakers: Annotated[int, range(1, MAX_SPEAKERS + 1)]
    kernel: Annotated[int, range(2, MAX_SIZE + 1)]
    filters: Size
    decoder: DecoderConfig

    @property
    def outputs(self) -> int:
        return self.speakers

    @property
    def min_samples(self) -> int:
        return self.kernel


class SepFormerConfig(SeparatorConfig):
    masknet: DualPathConfig


class ReSepFormerConfig(SeparatorConfig):
    masknet: PipelineConfig
