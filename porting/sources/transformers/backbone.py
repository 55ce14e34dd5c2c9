"""transformers' wav2vec2 classes, built from config files, and their Keras-side settings."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from porting.sources.files import Folder, read_json
from porting.sources.source import Weights, refuse
from porting.sources.speechbrain.layers import Config, dense
from weights.errors import explained
from weights.weight_map import MAX_LAYERS

ACTIVATIONS = {
    "gelu": "gelu",
    "gelu_python": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "relu": "relu",
    "silu": "silu",
    "swish": "silu",
}
NO_PREPROCESSOR = (
    "There is no preprocessor_config.json, so transformers' defaults apply: normalised audio "
    "at 16 kHz."
)


def read_config(folder: Folder) -> dict[str, Any]:
    settings = read_json(folder.need("config.json"))
    # The first wav2vec2 configs name no model type.
    named = settings.get("model_type") or (settings.get("architectures") or ["unknown"])[0]
    if named != "wav2vec2" and not str(named).startswith(("Wav2Vec2For", "Wav2Vec2Model")):
        refuse(f"The model type {named} ({', '.join(settings.get('architectures') or [])})")
    if settings.get("add_adapter"):
        refuse("wav2vec2 with add_adapter")
    return settings


def read_preprocessor(folder: Folder) -> dict[str, Any]:
    """Newer releases of transformers nest it in the processor's file."""
    if file := folder.find("preprocessor_config.json"):
        return read_json(file)
    return read_json(folder.find("processor_config.json")).get("feature_extractor", {})


def build_model(kind: str, settings: dict[str, Any], where: Folder) -> nn.Module:
    import transformers

    # Entries such as these would choose code to run.
    settings = {k: v for k, v in settings.items() if "implementation" not in k and k != "auto_map"}
    with explained(f"config.json in {where} describes no valid wav2vec2", "Mend or replace it."):
        config = transformers.Wav2Vec2Config(**settings)
        if config.num_hidden_layers > MAX_LAYERS:
            raise ValueError(f"the limit is {MAX_LAYERS} layers")
        with torch.device("meta"):
            return getattr(transformers, kind)(config)


def match_mask_embedding(model: nn.Module, weights: Weights, prefix: str) -> None:
    """Only training uses it, so checkpoints have it or not whatever their config says."""
    if f"{prefix}masked_spec_embed" in weights.tensors:
        model.masked_spec_embed = nn.Parameter(torch.empty(model.config.hidden_size, device="meta"))
    elif hasattr(model, "masked_spec_embed"):
        del model.masked_spec_embed
        model.config.apply_spec_augment = False


def _activation(name: str) -> str:
    return ACTIVATIONS.get(name) or refuse(f"The activation {name}")


def conv_settings(
    convs: Iterable[nn.Conv1d], norms: Iterable[str | None], activation: str
) -> list[Config]:
    return [
        {
            "inputs": conv.in_channels,
            "outputs": conv.out_channels,
            "size": conv.kernel_size[0],
            "stride": conv.stride[0],
            "bias": conv.bias is not None,
            "norm": norm,
            "activation": activation,
        }
        for conv, norm in zip(convs, norms, strict=True)
    ]


def backbone_settings(model: nn.Module, prefix: str) -> Config:
    """For a Wav2Vec2Model. The reader adds the front end and the head."""
    c, blocks = model.config, model.feature_extractor.conv_layers
    norms = [c.feat_extract_norm if hasattr(block, "layer_norm") else None for block in blocks]
    conv_activation = _activation(c.feat_extract_activation)
    has_embedding = hasattr(model, "masked_spec_embed")
    spans = {"probability": c.mask_time_prob, "length": c.mask_time_length}
    augment = has_embedding and c.apply_spec_augment and c.mask_time_prob > 0
    return {
        "prefix": prefix,
        "convs": conv_settings((block.conv for block in blocks), norms, conv_activation),
        "encoder": {
            "layers": c.num_hidden_layers,
            "width": c.hidden_size,
            "heads": c.num_attention_heads,
            "ffn": c.intermediate_size,
            "activation": _activation(c.hidden_act),
            "pre_norm": c.do_stable_layer_norm,
            "epsilon": c.layer_norm_eps,
            "adapter": c.adapter_attn_dim if c.do_stable_layer_norm else None,
            "position_kernel": c.num_conv_pos_embeddings,
            "position_groups": c.num_conv_pos_embedding_groups,
            "position_activation": conv_activation,
            "dropout": c.hidden_dropout,
            "attention_dropout": c.attention_dropout,
            "activation_dropout": c.activation_dropout,
            "projection_dropout": c.feat_proj_dropout,
            "layer_drop": c.layerdrop,
        },
        "mask_embedding": has_embedding,
        "spec_augment": spans | {"minimum": c.mask_time_min_masks} if augment else None,
        "layer_sum": None,
        "output_norm": False,
        "pretraining": None,
        "head": [],
        "outputs": c.hidden_size,
    }


def quantizer_settings(
    name: str, module: nn.Module, projection: str, codebook: str, groups: int
) -> Config:
    linear = getattr(module, projection)
    return {
        "name": name,
        "projection": projection,
        "codebook": codebook,
        "codebook_shape": list(getattr(module, codebook).shape),
        "inputs": linear.in_features,
        "groups": groups,
        "codewords": linear.out_features // groups,
        "dropout": 0.0,
    }


def pretraining_settings(model: nn.Module, prefix: str, **objective: Any) -> Config:
    """For a Wav2Vec2ForPreTraining. Its config's mask_time_prob is for fine-tuning only."""
    c = model.config
    quantizer = quantizer_settings(
        f"{prefix}quantizer", model.quantizer, "weight_proj", "codevectors", c.num_codevector_groups
    )
    return {
        "quantizer": quantizer | {"dropout": c.feat_quantizer_dropout},
        "projections": {
            "context": dense(f"{prefix}project_hid", model.project_hid),
            "targets": dense(f"{prefix}project_q", model.project_q),
        },
        "objective": {
            "negatives": c.num_negatives,
            "logit_temperature": c.contrastive_logits_temperature,
            "diversity_weight": c.diversity_loss_weight,
            **objective,
        },
    }


@contextmanager
def sampling(quantizer: nn.Module) -> Iterator[None]:
    """Let a quantizer draw Gumbel noise while the rest of the model stays in eval mode."""
    try:
        quantizer.train()
        yield
    finally:
        quantizer.eval()


def pretraining_loss(
    model: nn.Module, audio: Tensor, masked: Tensor, negatives: Tensor, temperature: float
) -> Tensor:
    """Upstream's own loss, for each masked frame. It counts negatives through the whole batch."""
    model.set_gumbel_temperature(temperature)
    model.config.apply_spec_augment = True
    offsets = torch.arange(len(masked))[:, None, None] * masked.shape[1]
    with sampling(model.quantizer):
        result = model(
            audio, mask_time_indices=masked, sampled_negative_indices=negatives + offsets
        )
    return result.loss / masked.sum()
