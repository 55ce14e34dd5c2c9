"""The two kinds of wav2vec2 in SpeechBrain: its wrapper of transformers, and its own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from porting.sources.files import Folder
from porting.sources.source import Weights, refuse
from porting.sources.speechbrain import layers as speechbrain_layers
from porting.sources.speechbrain.hyperparams import Call
from porting.sources.speechbrain.known_classes import build
from porting.sources.speechbrain.layers import Config, dense
from porting.sources.speechbrain.recipe import Recipe
from porting.sources.transformers import backbone
from weights import PortError

WRAPPERS = ("HuggingFaceWav2Vec2", "Wav2Vec2")
PRETRAINING_WRAPPERS = ("HuggingFaceWav2Vec2Pretrain", "Wav2Vec2Pretrain")


@dataclass
class Backbone:
    family: str
    parts: dict[str, Call]
    modules: dict[str, nn.Module]
    run: Callable[[Tensor], Tensor]
    describe: Callable[[Weights], Config]  # which tensors are there can change the model
    pretraining_loss: Callable[[Tensor, Tensor, Tensor, float], Tensor] | None = None


def _backbone_folder(recipe: Recipe, call: Call) -> Folder:
    """The folder holds only a hub id; heads, strides and the norms' order are in that config."""
    if recipe.options.backbone:
        given = Path(recipe.options.backbone)
        return (
            Folder(given.parent) if given.is_file() else Folder.open(str(recipe.options.backbone))
        )
    source = str(call.kwargs.get("source", call.args[0] if call.args else ""))
    for unsupported in ("hubert", "wavlm"):
        if unsupported in source.lower().rpartition("/")[2]:
            refuse(f"The backbone {source}")
    # Training keeps its download of the backbone in save/.
    cached = f"*/models--{source.replace('/', '--')}/snapshots/*/config.json"
    nearby = [recipe.run.hparams.parent / source / "config.json"]
    if not set(source) & set("*?["):
        nearby += [
            file for folder in recipe.run.folders for file in sorted(folder.path.glob(cached))
        ]
    try:
        folder = next((Folder(f.parent) for f in nearby if f.is_file()), None) or Folder.open(
            source
        )
        folder.need("config.json")
    except PortError as error:
        raise PortError(
            f"{recipe.run.hparams} wraps {source}, whose config.json could not be had. Shapes "
            "do not show the head count or the norm order. Add --backbone with a folder or hub id "
            f"that has its config.json and preprocessor_config.json. The cause: {error}"
        ) from error
    return folder


def wrapped(recipe: Recipe, call: Call) -> Backbone:
    from speechbrain.integrations.huggingface.wav2vec2 import Wav2Vec2

    if call.kwargs.get("output_all_hiddens"):
        refuse("output_all_hiddens")
    folder, pretraining = _backbone_folder(recipe, call), call.name in PRETRAINING_WRAPPERS
    kind = "Wav2Vec2ForPreTraining" if pretraining else "Wav2Vec2Model"
    model = backbone.build_model(kind, backbone.read_config(folder), folder)
    model.config.apply_spec_augment = call.kwargs.get("apply_spec_augment", False)
    trunk, prefix = (
        (model.wav2vec2, "wav2vec2.model.wav2vec2.") if pretraining else (model, "wav2vec2.model.")
    )
    preprocessor = backbone.read_preprocessor(folder)
    if not (preprocessor or pretraining):
        recipe.notes.append(backbone.NO_PREPROCESSOR)

    # The constructor would download the backbone's weights, which the checkpoint replaces.
    wrapper = Wav2Vec2.__new__(Wav2Vec2)
    nn.Module.__init__(wrapper)
    wrapper.model, wrapper.freeze, wrapper.output_all_hiddens = model, False, False
    wrapper.normalize_wav = (
        call.kwargs.get("normalize_wav", True)
        if pretraining
        else preprocessor.get("do_normalize", True)
    )
    wrapper.output_norm = call.kwargs.get("output_norm", False)
    if not isinstance(wrapper.output_norm, bool):
        raise PortError(f"output_norm in {recipe.run.hparams} must be True or False.")
    if call.name == "HuggingFaceWav2Vec2" and "output_norm" not in call.kwargs:
        raise PortError(
            f"{recipe.run.hparams} leaves output_norm to its default, which was True up to "
            "SpeechBrain 0.5.13 and False later. Write it into the wav2vec2 entry."
        )

    def prepare(audio: Tensor) -> Tensor:
        return nn.functional.layer_norm(audio, audio.shape[1:]) if wrapper.normalize_wav else audio

    def describe(weights: Weights) -> Config:
        backbone.match_mask_embedding(trunk, weights, prefix)
        config = backbone.backbone_settings(trunk, prefix)
        config["waveform_epsilon"] = 1e-5 if wrapper.normalize_wav else None
        config["output_norm"] = wrapper.output_norm
        if pretraining:
            masks = {
                "mask_probability": call.kwargs.get("mask_prob", 0.65),
                "mask_length": call.kwargs.get("mask_length", 10),
            }
            config["pretraining"] = backbone.pretraining_settings(model, "wav2vec2.model.", **masks)
        return config

    result = Backbone("wav2vec2", {"wav2vec2": call}, {"wav2vec2": wrapper}, wrapper, describe)
    if pretraining:
        result.run = lambda audio: trunk(prepare(audio))[0]
        result.pretraining_loss = lambda x, *draws: backbone.pretraining_loss(
            model, prepare(x), *draws
        )
    return result


def native(recipe: Recipe, extractor: Call) -> Backbone:
    calls = [*recipe.modules.values(), *recipe.calls(recipe.entries).values()]
    context = next((c for c in calls if c.target.endswith("wav2vec.EncoderWrapper")), None)
    if context is None:
        raise PortError(f"{recipe.run.hparams} has a latent extractor but no EncoderWrapper.")
    parts = {"latent_extractor": extractor, "latent_encoder": context}
    quantiser = recipe.find("W2VTargetQuantiser")
    if quantiser and "feat_proj" in recipe.modules:
        parts |= {"target_quantiser": quantiser, "feat_proj": recipe.modules["feat_proj"]}
    m = nn.ModuleDict({name: build(call) for name, call in parts.items()})
    convs = [layer for layer in m.latent_extractor.modules() if isinstance(layer, nn.Conv1d)]
    encoder = m.latent_encoder
    config: Config = {
        "waveform_epsilon": 1e-5,
        "convs": backbone.conv_settings(convs, ["layer"] * len(convs), "gelu"),
        "context": {
            "transformer": speechbrain_layers.transformer(
                encoder.latent_encoder, encoder.positional_encoding
            ),
            "dropout": encoder.dropout_encoder_input.p,
        },
        "pretraining": _native_pretraining(recipe, m) if "feat_proj" in parts else None,
        "outputs": encoder.input_projector.out_features,
    }

    def run(audio: Tensor) -> Tensor:
        return encoder(m.latent_extractor(audio))["embeddings"]

    def describe(weights: Weights) -> Config:
        weights.skip("target_quantiser.quantiser.max_ent", "a constant that no output depends on")
        return config

    def loss(audio: Tensor, masked: Tensor, negatives: Tensor, temperature: float) -> Tensor:
        objective, latents = config["pretraining"]["objective"], m.latent_extractor(audio)
        predicted = m.feat_proj(encoder(latents, mask=masked)["embeddings"])
        m.target_quantiser.quantiser.curr_temp = temperature
        with backbone.sampling(m.target_quantiser):
            chosen, meta = m.target_quantiser(latents[masked][None])
        targets = torch.zeros_like(predicted).masked_scatter(masked[..., None], chosen)
        contrastive = contrastive_loss(
            predicted, targets, masked, negatives, objective["logit_temperature"]
        )
        return contrastive + objective["diversity_weight"] * meta["diversity_loss"]

    return Backbone(
        "speechbrain_wav2vec2",
        parts,
        dict(m),
        run,
        describe,
        loss if config["pretraining"] else None,
    )


def contrastive_loss(
    predicted: Tensor, targets: Tensor, masked: Tensor, negatives: Tensor, temperature: float
) -> Tensor:
    """SpeechBrain's own ContrastiveLoss, for each masked frame, on the given negatives."""
    from speechbrain.nnet.losses import ContrastiveLoss

    rivals = targets[torch.arange(len(targets))[:, None, None], negatives][masked].transpose(0, 1)
    total, _ = ContrastiveLoss(temperature)(
        predicted[masked][None], targets[masked][None], rivals[:, None]
    )
    return total / masked.sum()


def _native_pretraining(recipe: Recipe, m: nn.ModuleDict) -> Config:
    quantiser, entries = m.target_quantiser.quantiser, recipe.entries
    del quantiser.max_ent
    loss = recipe.find("ContrastiveLoss")
    return {
        "quantizer": backbone.quantizer_settings(
            "target_quantiser.quantiser", quantiser, "weight_proj", "vars", quantiser.groups
        ),
        "projections": {
            "context": next(speechbrain_layers.head("feat_proj", m.feat_proj)),
            "targets": dense("target_quantiser.proj", m.target_quantiser.proj),
        },
        "objective": {
            "mask_probability": entries.get("mask_prob", 0.65),
            "mask_length": entries.get("mask_length", 10),
            "negatives": entries.get("num_negatives", 100),
            "diversity_weight": entries.get("diversity_loss_weight", 0.1),
            "logit_temperature": loss.kwargs.get("logit_temp", 0.1) if loss else 0.1,
            "entropy_epsilon": 1e-7,
            "gumbel_start": quantiser.max_temp,
            "gumbel_end": quantiser.min_temp,
            "gumbel_decay": quantiser.temp_decay,
        },
    }
