"""Every private part of SpeechBrain that port-weights uses. test_internals.py checks each."""

import torch
from torch import nn


def wrap(model: nn.Module, normalize: bool, output_norm: bool) -> nn.Module:
    """SpeechBrain's wrapper around a model. Its constructor would download weights."""
    from speechbrain.integrations.huggingface.wav2vec2 import Wav2Vec2

    wrapper = Wav2Vec2.__new__(Wav2Vec2)
    nn.Module.__init__(wrapper)
    wrapper.model, wrapper.freeze, wrapper.output_all_hiddens = model, False, False
    wrapper.normalize_wav, wrapper.output_norm = normalize, output_norm
    return wrapper


def remove_noise(pooling: nn.Module) -> None:
    """StatisticsPooling adds random noise even in eval mode."""
    pooling._get_gauss_noise = lambda shape, device: torch.zeros(shape, device=device)
