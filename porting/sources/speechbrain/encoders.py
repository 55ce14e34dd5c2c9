"""SpeechBrain's wav2vec2 models: a backbone, then a chain of head layers."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn

from porting.sources.files import Folder
from porting.sources.source import Source, Weights, refuse
from porting.sources.speechbrain import backbones, vocabularies
from porting.sources.speechbrain import layers as speechbrain_layers
from porting.sources.speechbrain.hyperparams import Call
from porting.sources.speechbrain.known_classes import build
from porting.sources.speechbrain.recipe import DECODER_PART, Recipe
from weights import Description, PortError

DECODER_CLASSES = ("Embedding", "AttentionalRNNDecoder")
NO_DECODER = (
    "The attention decoder is not ported: this port has the encoder and the CTC head, so its "
    "transcripts can differ from the source's beam search."
)


def read_encoder(recipe: Recipe) -> Source:
    trunk = _backbone(recipe)
    heads = {recipe.name(call): call for call in _head_calls(recipe, trunk)}
    modules = {name: _build_head(recipe, call) for name, call in heads.items()}
    module = nn.ModuleDict(trunk.modules | modules)
    seq2seq = recipe.find("AttentionalRNNDecoder", "TransformerASR") is not None
    parts = trunk.parts | heads
    _check_saved(recipe, parts, module)
    weights = recipe.weights(parts, (*DECODER_CLASSES, "Linear") if seq2seq else ())
    for name, head in modules.items():
        _drop_decoder(name, head, weights)
    config = trunk.describe(weights)
    config["head"] = [spec for item in modules.items() for spec in speechbrain_layers.head(*item)]
    widths = [spec["outputs"] for spec in config["head"] if spec["kind"] == "dense"]
    config["outputs"] = widths[-1] if widths else config["outputs"]
    weights.fill(module, recipe.run.hparams)

    pooled = any(spec["kind"] == "pooling" for spec in config["head"])
    ctc = "ctc_lin" in heads or "decoding_function" in recipe.entries
    task = "classify" if pooled else "transcribe" if ctc else "embed"
    notes = recipe.notes + [NO_DECODER] * seq2seq
    description = Description(trunk.family, task, recipe.sample_rate(16000), config, notes=notes)
    file = None if task == "embed" else _vocabulary_file(recipe)
    tokens = vocabularies.from_file(file) if file else None
    if task == "transcribe":
        if tokens and len(tokens) > config["outputs"]:
            raise PortError(
                f"{file} has {len(tokens)} tokens, but the model has {config['outputs']} outputs. "
                + vocabularies.MEND
            )
        description = vocabularies.attach(description, tokens, recipe.entries.get("blank_index", 0))
    elif task == "classify":
        description = _with_labels(description, tokens, file)

    def run(audio: Tensor) -> Tensor:
        x = trunk.run(audio)
        for head in modules.values():
            x = getattr(head, "encode", head)(x)
        return x[:, 0] if pooled else x

    libraries = ["speechbrain", *["transformers"] * (trunk.family == "wav2vec2")]
    companions = {file.name: file} if file else {}
    return Source(module, run, description, weights, libraries, companions, trunk.pretraining_loss)


def _backbone(recipe: Recipe) -> backbones.Backbone:
    if call := recipe.find(*backbones.WRAPPERS, *backbones.PRETRAINING_WRAPPERS):
        return backbones.wrapped(recipe, call)
    if call := recipe.find("W2VLatentExtractor"):
        return backbones.native(recipe, call)
    calls = [*recipe.modules.values(), *recipe.saved.values()]
    classes = ", ".join(dict.fromkeys(call.name for call in calls)) or "no modules"
    refuse(f"The model in {recipe.run.hparams} ({classes})")


def _head_calls(recipe: Recipe, trunk: backbones.Backbone) -> list[Call]:
    """An inference file chains its layers; a training file lists them in order under `modules`."""
    chain = recipe.modules.get("encoder")
    if chain and chain.name == "LengthsCapableSequential":
        calls = [
            *(c for c in chain.args if isinstance(c, Call)),
            *recipe.calls(chain.kwargs).values(),
        ]
    else:
        calls = [call for name, call in recipe.modules.items() if name != "seq_lin"]
    # TransformerASR's EncoderWrapper only calls the transformer's `encode`.
    calls = [call.kwargs.get("transformer", call) for call in calls]
    if isinstance(ctc := recipe.entries.get("ctc_lin"), Call) and ctc not in calls:
        calls.append(ctc)
    elif ctc is None and recipe.find("AttentionalRNNDecoder", "TransformerASR"):
        refuse("A seq2seq model without a CTC head (ctc_lin)")
    calls = [
        call
        for call in calls
        if call not in trunk.parts.values()
        and call.name not in (*DECODER_CLASSES, "StatisticsPooling")
        and "augment" not in call.target
        and (call.name != "Softmax" or call.kwargs.get("apply_log"))  # the port gives logits
    ]
    if pooling := recipe.find("StatisticsPooling"):
        if len(calls) != 1:
            refuse("A classifier with anything but one entry after its pooling")
        return [pooling, *calls]
    if "output_mlp" in recipe.modules:
        refuse("A classifier that pools with anything but StatisticsPooling")
    return calls


def _build_head(recipe: Recipe, call: Call) -> nn.Module:
    if call.name == "TransformerASR" and recipe.find("HuggingFaceWav2Vec2"):
        # Before 1.0 the encoder ignored `causal`, though it defaulted to True.
        call.kwargs["causal"] = False
    module = build(call)
    if call.name == "StatisticsPooling":
        module._get_gauss_noise = lambda shape, device: torch.zeros(shape, device=device)
        recipe.notes.append(
            "Upstream's pooling adds random noise of up to 9e-5; the port adds none."
        )
    return module


def _drop_decoder(name: str, head: nn.Module, weights: Weights) -> None:
    for part in ("decoder", "custom_tgt_module"):
        if type(head).__name__ == "TransformerASR" and hasattr(head, part):
            delattr(head, part)
            weights.skip(f"{name}.{part}.", DECODER_PART)


def _check_saved(recipe: Recipe, parts: dict[str, Call], module: nn.ModuleDict) -> None:
    saved = [member for call in recipe.saved.values() for member in recipe.members(call).values()]
    if lost := [n for n, call in parts.items() if call not in saved and module[n].state_dict()]:
        raise PortError(
            f"{recipe.run.hparams} lists {', '.join(lost)} under neither `recoverables` nor "
            "`loadables`, so no file holds their weights. List them there and save a checkpoint."
        )


def _vocabulary_file(recipe: Recipe) -> Path | None:
    if recipe.options.vocabulary:
        return Path(recipe.options.vocabulary)
    names = [*recipe.file_names("tokenizer"), *recipe.file_names("label_encoder")]
    entries = recipe.entries
    trained = f"{entries.get('output_neurons')}_{entries.get('token_type')}.model"
    for folder in recipe.run.folders:
        if file := folder.find(*names, "label_encoder.txt", "vocab.txt", trained):
            return file
    for stem in {"tokenizer", "label_encoder"} & recipe.saved.keys():
        recipe.run.weights.need(*recipe.file_names(stem))
    tokenizer = entries.get("tokenizer")
    if isinstance(tokenizer, Call) and tokenizer.target.endswith("BertTokenizer.from_pretrained"):
        name = tokenizer.kwargs.get("pretrained_model_name_or_path", *tokenizer.args[:1])
        try:
            return Folder.open(str(name)).need("vocab.txt")
        except PortError as error:
            raise PortError(f"{error} Or name its vocab.txt with --vocabulary.") from error
    return None


def _with_labels(
    description: Description, tokens: vocabularies.Tokens | None, file: Path | None
) -> Description:
    classes = range(description.config["outputs"])
    if tokens is None:
        note = "No label encoder was found, so classes are numbered. Add --vocabulary FILE."
        return replace(
            description, labels=list(map(str, classes)), notes=[*description.notes, note]
        )
    if sorted(tokens) != list(classes):
        raise PortError(
            f"{file} has {len(tokens)} labels, but the model has {len(classes)} classes. "
            + vocabularies.MEND
        )
    return replace(description, labels=[tokens[i][0] for i in classes])
