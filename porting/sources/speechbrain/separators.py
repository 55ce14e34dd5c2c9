"""SepFormer and RE-SepFormer, from a SpeechBrain folder or a bare SepformerWrapper state dict."""

import inspect
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch import nn

from porting.options import Options
from porting.sources.files import Folder, check_file
from porting.sources.source import Source, Weights, refuse
from porting.sources.speechbrain import layers
from porting.sources.speechbrain.hyperparams import Call
from porting.sources.speechbrain.known_classes import build
from porting.sources.speechbrain.layers import Config
from porting.sources.speechbrain.recipe import Recipe
from porting.sources.speechbrain.training_runs import Run
from weights import Description, PortError
from weights.errors import explained

PARTS = {
    "encoder": ("Encoder",),
    "masknet": ("Dual_Path_Model", "ResourceEfficientSeparator"),
    "decoder": ("Decoder",),
}
MAX_CHUNK = 5000


def is_separator(recipe: Recipe) -> bool:
    return "masknet" in recipe.modules or recipe.find(*PARTS["masknet"]) is not None


def read_separator(recipe: Recipe, bare_file: Path | None = None) -> Source:
    parts: dict[str, Call] = {}
    for name, classes in PARTS.items():
        if not (call := recipe.modules.get(name) or recipe.find(*classes)):
            raise PortError(
                f"{recipe.run.hparams} has no {name}. Name the right file with --hparams."
            )
        if call.name not in classes:
            refuse(f"{call.name} as the {name}")
        parts[name] = call
        if call not in recipe.saved.values():
            recipe.saved[name] = call
    module = nn.ModuleDict({name: build(call) for name, call in parts.items()})
    description = _describe(module, recipe.sample_rate(), recipe.notes)
    if (speakers := recipe.entries.get("num_spks")) not in (None, description.config["speakers"]):
        raise PortError(
            f"{recipe.run.hparams} sets num_spks to {speakers}, but its mask network has "
            f"{description.config['speakers']} speakers. Make the two agree."
        )
    weights = Weights() if bare_file else recipe.weights(parts)
    if bare_file:
        weights.add(bare_file)
    weights.fill(module, recipe.run.hparams)
    return _source(module, description, weights)


def read_wrapper(file: Path, options: Options) -> Source:
    """Sizes come from the shapes; the rest must be given, as it changes the result unseen."""
    if options.hparams:
        run = Run(check_file(Path(options.hparams)), Folder(file.parent))
        return read_separator(Recipe(run, options), file)
    from speechbrain.lobes.models.dual_path import SepformerWrapper

    weights = Weights()
    weights.add(file)
    with explained(f"{file} lacks a tensor of SepformerWrapper", "Save its whole state dict."):
        settings = _sizes(weights.tensors) | dict(options.settings)
    defaults = {
        "sample_rate": 8000,
        **{name: p.default for name, p in inspect.signature(SepformerWrapper).parameters.items()},
    }
    options.only_settings(defaults)
    if unknown := [f"--set {name}={defaults[name]}" for name in defaults if name not in settings]:
        raise PortError(
            f"{file} is a bare SepformerWrapper, and its shapes do not show every setting. Give "
            f"those it was trained with; the usual ones are: {' '.join(unknown)}"
        )
    with explained("These settings make no SepformerWrapper", "Check each --set."):
        rate = settings.pop("sample_rate")
        with torch.device("meta"):
            module = SepformerWrapper(**settings)
        description = _describe(module, rate, [])
    weights.fill(module, "--set")
    return _source(module, description, weights)


def _sizes(state: dict[str, torch.Tensor]) -> dict[str, Any]:
    def count(pattern: str) -> int:
        return len({found[1] for key in state if (found := re.match(pattern, key))})

    width, channels, kernel = state["encoder.conv1d.weight"].shape
    block = "masknet.dual_mdl.0"
    sizes: dict[str, Any] = {
        "encoder_kernel_size": kernel,
        "encoder_in_nchannels": channels,
        "encoder_out_nchannels": width,
        "masknet_numlayers": count(r"masknet\.dual_mdl\.(\d+)"),
        "masknet_useextralinearlayer": f"{block}.intra_linear.w.weight" in state,
        "masknet_numspks": len(state["masknet.conv2d.weight"]) // width,
    }
    if state["masknet.norm.weight"].ndim > 1:  # ln and cln look alike
        sizes["masknet_norm"] = "gln"
    for side in ("intra", "inter"):
        at = f"{block}.{side}_mdl"
        sizes[f"{side}_numlayers"] = count(rf"{at}\.mdl\.layers\.(\d+)")
        sizes[f"{side}_dffn"] = len(state[f"{at}.mdl.layers.0.pos_ffn.ffn.0.weight"])
        sizes[f"{side}_use_positional"] = f"{at}.pos_enc.pe" in state
    return sizes


def _source(module: nn.Module, description: Description, weights: Weights) -> Source:
    from speechbrain.inference.separation import SepformerSeparation

    hparams = SimpleNamespace(num_spks=description.config["speakers"])
    interface = SimpleNamespace(mods=module, hparams=hparams, device="cpu")

    def run(audio: torch.Tensor) -> torch.Tensor:
        return SepformerSeparation.separate_batch(interface, audio)

    return Source(module, run, description, weights, ["speechbrain"])


def _describe(module: nn.Module, rate: int, notes: list[str]) -> Description:
    conv, decoder, masknet = module.encoder.conv1d, module.decoder, module.masknet
    plain = {
        "out_channels": 1,
        "groups": 1,
        "padding": (0,),
        "output_padding": (0,),
        "dilation": (1,),
    }
    for option, value in plain.items():
        if getattr(decoder, option) != value:
            refuse(f"A Decoder with {option}={getattr(decoder, option)}")
    if conv.in_channels != 1:
        refuse(f"An Encoder with in_channels={conv.in_channels}")
    dual_path = type(masknet).__name__ == "Dual_Path_Model"
    settings = _dual_path(masknet) if dual_path else _pipeline(masknet)
    if type(settings["chunk"]) is not int or not 2 <= settings["chunk"] <= MAX_CHUNK:
        refuse(f"A chunk size outside 2 to {MAX_CHUNK}")
    config = {
        "speakers": masknet.num_spks if dual_path else masknet.num_spk,
        "kernel": conv.kernel_size[0],
        "filters": conv.out_channels,
        "decoder": {
            "size": decoder.kernel_size[0],
            "stride": decoder.stride[0],
            "bias": decoder.bias is not None,
        },
        "masknet": settings,
    }
    return Description(
        "sepformer" if dual_path else "resepformer", "separate", rate, config, notes=notes
    )


def _norm(module: nn.Module) -> Config:
    kinds = {"GroupNorm": "global", "GlobalLayerNorm": "global", "CumulativeLayerNorm": "layer"}
    kind = kinds.get(type(module).__name__) or refuse("A norm other than ln, gln or cln")
    return {"kind": kind, "epsilon": float(module.eps)}


def _transformer(block: nn.Module, kind: str) -> Config:
    if type(block).__name__ != kind:
        refuse(f"{type(block).__name__} in place of {kind}")
    positions, causal = getattr(block, "pos_enc", None), getattr(block, "causal", False)
    return layers.transformer(block.mdl, positions, causal)


def _dual_path(masknet: nn.Module) -> Config:
    if masknet.use_global_pos_enc or not masknet.dual_mdl:
        refuse("A Dual_Path_Model with use_global_pos_enc or without layers")
    block = masknet.dual_mdl[0]
    return {
        "width": masknet.conv1d.out_channels,
        "chunk": masknet.K,
        "blocks": len(masknet.dual_mdl),
        "norm": _norm(masknet.norm),
        "linear": bool(block.linear_layer_after_inter_intra),
        "skip": bool(block.skip_around_intra),
        "intra": _transformer(block.intra_mdl, "SBTransformerBlock"),
        "inter": _transformer(block.inter_mdl, "SBTransformerBlock"),
    }


def _pipeline(masknet: nn.Module) -> Config:
    def block(module: nn.Module) -> Config:
        return {
            "transformer": _transformer(module, "SBTransformerBlock_wnormandskip"),
            "norm": _norm(module.norm) if module.use_norm else None,
            "skip": bool(module.use_skip),
        }

    model = masknet.model
    if model.mem_type != "av" or not model.seg_model:
        refuse(f"RE-SepFormer with mem_type {model.mem_type} and {model.num_blocks} layers")
    return {
        "chunk": model.segment_size,
        "blocks": model.num_blocks,
        "activation": layers.activation(masknet.nonlinear),
        "segment": block(model.seg_model[0]),
        "memory": block(model.mem_model[0]) if model.mem_model else None,
    }
