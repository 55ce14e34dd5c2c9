"""The two kinds of wav2vec2 in SpeechBrain: its wrapper of transformers, and its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from porting.sources import networks
from porting.sources.folder import Folder
from porting.sources.source import Weights, refuse
from porting.sources.speechbrain import internals, layers
from porting.sources.speechbrain.hyperparams import Call
from porting.sources.speechbrain.known_classes import build
from porting.sources.speechbrain.recipe import Recipe
from weights import PortError
from weights.configs.encoders import (
    ContextConfig,
    NativeConfig,
    Objective,
    PretrainingConfig,
    SpeechEncoderConfig,
)

WRAPPERS = ("HuggingFaceWav2Vec2", "Wav2Vec2")
PRETRAINING_WRAPPERS = ("HuggingFaceWav2Vec2Pretrain", "Wav2Vec2Pretrain")
WRAPPER_SETTINGS = {
    "source", "save_path", "output_norm", "freeze", "freeze_feature_extractor", "pretrain",
    "apply_spec_augment", "output_all_hiddens", "cache_dir", "device", "mask_prob", "mask_length",
    "normalize_wav",
}  # fmt: skip


@dataclass
class Backbone:
    family: str
    parts: dict[str, Call]
    modules: dict[str, nn.Module]
    width: int
    run: Callable[[Tensor], Tensor]
    describe: Callable[[Weights], SpeechEncoderConfig]  # the tensors can change the model
    pretraining_loss: Callable[[Tensor, Tensor, Tensor, float], Tensor] | None = None


def find_backbone(recipe: Recipe) -> Backbone:
    if call := recipe.find(*WRAPPERS, *PRETRAINING_WRAPPERS):
        return _wrapped(recipe, call)
    if call := recipe.find("W2VLatentExtractor"):
        return _native(recipe, call)
    calls = [*recipe.modules.values(), *recipe.saved]
    classes = ", ".join(dict.fromkeys(call.name for call in calls)) or "no modules"
    refuse(f"The model in {recipe.run.hparams} ({classes})")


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


def _wrapped(recipe: Recipe, call: Call) -> Backbone:
    from porting.sources.transformers import backbone, settings

    if call.kwargs.get("output_all_hiddens"):
        refuse("output_all_hiddens")
    if unknown := [*call.kwargs.keys() - WRAPPER_SETTINGS, *map(str, call.args[2:])]:
        refuse(f"{call.name} with the setting {unknown[0]}")
    folder, pretraining = _backbone_folder(recipe, call), call.name in PRETRAINING_WRAPPERS
    kind = "Wav2Vec2ForPreTraining" if pretraining else "Wav2Vec2Model"
    model = backbone.build_model(kind, settings.load_config(folder), folder)
    model.config.apply_spec_augment = call.kwargs.get("apply_spec_augment", False)
    trunk, prefix = (
        (model.wav2vec2, "wav2vec2.model.wav2vec2.") if pretraining else (model, "wav2vec2.model.")
    )
    if folder.has("adapter_config.json"):
        refuse(f"A backbone with a PEFT adapter ({folder})")
    files = settings.gather([folder], settings.PREPROCESSOR_FILES)
    if pretraining:
        normalize = call.kwargs.get("normalize_wav", True)
    elif preprocessor := settings.load_preprocessor(files, model.config):
        normalize = preprocessor.do_normalize
    else:
        normalize = True
        recipe.caveats.append(settings.NO_PREPROCESSOR)
    output_norm = call.kwargs.get("output_norm", False)
    if not isinstance(output_norm, bool):
        raise PortError(f"output_norm in {recipe.run.hparams} must be True or False.")
    wrapper = internals.wrap(model, normalize, output_norm)
    if call.name == "HuggingFaceWav2Vec2" and "output_norm" not in call.kwargs:
        raise PortError(
            f"{recipe.run.hparams} leaves output_norm to its default, which was True up to "
            "SpeechBrain 0.5.13 and False later. Write it into the wav2vec2 entry."
        )

    def prepare(audio: Tensor) -> Tensor:
        return nn.functional.layer_norm(audio, audio.shape[1:]) if normalize else audio

    def describe(weights: Weights) -> SpeechEncoderConfig:
        backbone.match_mask_embedding(trunk, weights, prefix)
        config = backbone.describe(trunk, prefix, 1e-5 if normalize else None)
        if not pretraining:
            return replace(config, output_norm=output_norm)
        masks = {
            "mask_probability": call.kwargs.get("mask_prob", 0.65),
            "mask_length": call.kwargs.get("mask_length", 10),
        }
        objective = backbone.describe_pretraining(model, "wav2vec2.model.", **masks)
        return replace(config, pretraining=objective)

    parts, modules = {"wav2vec2": call}, {"wav2vec2": wrapper}
    result = Backbone("wav2vec2", parts, modules, model.config.hidden_size, wrapper, describe)
    if pretraining:
        result.run = lambda audio: trunk(prepare(audio))[0]
        result.pretraining_loss = lambda x, *draws: backbone.pretraining_loss(
            model, prepare(x), *draws
        )
    return result


def _native(recipe: Recipe, extractor: Call) -> Backbone:
    context = next((c for c in recipe.calls if c.target.endswith("wav2vec.EncoderWrapper")), None)
    if context is None:
        raise PortError(f"{recipe.run.hparams} has a latent extractor but no EncoderWrapper.")
    parts = {"latent_extractor": extractor, "latent_encoder": context}
    quantiser = recipe.find("W2VTargetQuantiser")
    if quantiser and "feat_proj" in recipe.modules:
        parts |= {"target_quantiser": quantiser, "feat_proj": recipe.modules["feat_proj"]}
    m = nn.ModuleDict({name: build(call) for name, call in parts.items()})
    convs = [layer for layer in m.latent_extractor.modules() if isinstance(layer, nn.Conv1d)]
    encoder = m.latent_encoder
    config = NativeConfig(
        waveform_epsilon=1e-5,
        convs=networks.convolutions(convs, ["layer"] * len(convs), "gelu"),
        context=ContextConfig(
            transformer=layers.transformer(encoder.latent_encoder, encoder.positional_encoding),
            dropout=encoder.dropout_encoder_input.p,
        ),
        pretraining=_native_pretraining(recipe, m) if "feat_proj" in parts else None,
        head=[],
        outputs=encoder.input_projector.out_features,
    )

    def run(audio: Tensor) -> Tensor:
        return encoder(m.latent_extractor(audio))["embeddings"]

    def describe(weights: Weights) -> SpeechEncoderConfig:
        weights.skip("target_quantiser.quantiser.max_ent", "a constant that no output depends on")
        return config

    def loss(audio: Tensor, masked: Tensor, negatives: Tensor, temperature: float) -> Tensor:
        assert config.pretraining
        objective, latents = config.pretraining.objective, m.latent_extractor(audio)
        predicted = m.feat_proj(encoder(latents, mask=masked)["embeddings"])
        m.target_quantiser.quantiser.curr_temp = temperature
        with networks.sampling(m.target_quantiser):
            chosen, meta = m.target_quantiser(latents[masked][None])
        targets = torch.zeros_like(predicted).masked_scatter(masked[..., None], chosen)
        contrastive = contrastive_loss(
            predicted, targets, masked, negatives, objective.logit_temperature
        )
        return contrastive + objective.diversity_weight * meta["diversity_loss"]

    return Backbone(
        "speechbrain_wav2vec2",
        parts,
        dict(m),
        config.outputs,
        run,
        describe,
        loss if config.pretraining else None,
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


def _native_pretraining(recipe: Recipe, m: nn.ModuleDict) -> PretrainingConfig:
    quantiser, entries = m.target_quantiser.quantiser, recipe.entries
    del quantiser.max_ent
    loss = recipe.find("ContrastiveLoss")
    return PretrainingConfig(
        quantizer=networks.quantizer(
            "target_quantiser.quantiser", quantiser, "weight_proj", "vars", quantiser.groups
        ),
        projections={
            "context": next(s for s in layers.head("feat_proj", m.feat_proj) if s.kind == "dense"),
            "targets": networks.dense("target_quantiser.proj", m.target_quantiser.proj),
        },
        objective=Objective(
            mask_probability=entries.get("mask_prob", 0.65),
            mask_length=entries.get("mask_length", 10),
            negatives=entries.get("num_negatives", 100),
            diversity_weight=entries.get("diversity_loss_weight", 0.1),
            logit_temperature=loss.kwargs.get("logit_temp", 0.1) if loss else 0.1,
            entropy_epsilon=1e-7,
            gumbel_start=quantiser.max_temp,
            gumbel_end=quantiser.min_temp,
            gumbel_decay=quantiser.temp_decay,
        ),
    )
