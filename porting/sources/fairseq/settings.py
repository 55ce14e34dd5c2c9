"""A checkpoint's settings: flat `args` up to fairseq 0.10, and a `cfg` in groups since."""

import ast
from dataclasses import dataclass
from typing import Any

from porting.sources.pickles import settings_of
from weights.limits import MAX_LAYERS

# What fairseq assumes where a file from an earlier release is silent.
DEFAULTS = {
    "extractor_mode": "default", "conv_bias": False, "layer_norm_first": False,
    "conv_feature_layers": "[(512,10,5)] + [(512,3,2)] * 4 + [(512,2,2)] * 2",
    "encoder_layers": 12, "encoder_embed_dim": 768, "encoder_ffn_embed_dim": 3072,
    "encoder_attention_heads": 12, "activation_fn": "gelu", "conv_pos": 128, "conv_pos_groups": 16,
    "dropout": 0.1, "attention_dropout": 0.1, "activation_dropout": 0.0, "encoder_layerdrop": 0.0,
    "dropout_input": 0.0, "dropout_features": 0.0, "mask_prob": 0.65, "mask_length": 10,
    "latent_vars": 320, "latent_groups": 2, "latent_temp": "(2, 0.5, 0.999995)",
    "num_negatives": 100, "logit_temp": 0.1,
}  # fmt: skip


@dataclass(frozen=True)
class Settings:
    model: dict[str, Any]
    task: dict[str, Any]
    criterion: dict[str, Any]

    @classmethod
    def of(cls, value: Any) -> Settings:
        entries = settings_of(value)
        if "arch" in entries:
            return cls(entries, entries, entries)
        return cls(*(settings_of(entries.get(group)) for group in ("model", "task", "criterion")))

    @classmethod
    def of_checkpoint(cls, content: dict[Any, Any]) -> Settings:
        return cls.of(content.get("cfg") if content.get("args") is None else content["args"])

    @property
    def architecture(self) -> str | None:
        return self.model.get("_name") or self.model.get("arch")


def is_fairseq(content: dict[Any, Any]) -> bool:
    """Other training code saves its `args` too, but without fairseq's own entries or names."""
    state = content.get("model")
    if not isinstance(state, dict) or not Settings.of_checkpoint(content).architecture:
        return False
    names = ("mask_emb", "w2v_encoder.")
    return "optimizer_history" in content or any(str(key).startswith(names) for key in state)


def numbers(value: Any) -> list[Any]:
    """A list, which fairseq may keep as text for `eval`: "[(512, 3, 2)] * 4 + [(512, 2, 2)]"."""
    return _evaluated(ast.parse(value, mode="eval").body) if isinstance(value, str) else [*value]


def _evaluated(node: ast.expr) -> list[Any]:
    match node:
        case ast.BinOp(left, ast.Add(), right):
            items = _evaluated(left) + _evaluated(right)
        case ast.BinOp(part, ast.Mult(), ast.Constant(int(times))) | ast.BinOp(
            ast.Constant(int(times)), ast.Mult(), part
        ):
            items = _evaluated(part) * min(times, MAX_LAYERS + 1)
        case _:
            items = [*ast.literal_eval(node)]
    if len(items) > MAX_LAYERS:
        raise ValueError(f"a list is past the limit of {MAX_LAYERS} items")
    return items
