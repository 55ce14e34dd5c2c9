"""transformers' wav2vec2 folders: bare, CTC, sequence classification and pretraining."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from porting.options import Options
from porting.sources.files import TRANSFORMERS_SETTINGS, Folder, read_json
from porting.sources.source import Source, Weights, refuse
from porting.sources.speechbrain import vocabularies
from porting.sources.speechbrain.layers import Config, dense
from porting.sources.transformers import backbone
from weights import Description, PortError
from weights.errors import explained

# Each class with a head, its task, and a tensor that only it has.
HEADS = {
    "Wav2Vec2ForCTC": ("transcribe", "lm_head.weight"),
    "Wav2Vec2ForSequenceClassification": ("classify", "projector.weight"),
    "Wav2Vec2ForPreTraining": ("embed", "quantizer.codevectors"),
}
BARE = "Wav2Vec2Model"
WEIGHT_FILES = [
    f"{name}{end}"
    for name in ("model.safetensors", "pytorch_model.bin")
    for end in ("", ".index.json")
]


def read_transformers(folder: Folder, options: Options, file: Path | None) -> Source:
    options.only_settings(["target_lang", "do_normalize", "sampling_rate"])
    settings = backbone.read_config(folder)
    named = (settings.get("architectures") or [BARE])[0]
    if named not in (*HEADS, BARE, "Wav2Vec2ForMaskedLM"):
        refuse(f"The architecture {named}")
    weights, companions = _read_weights(folder, file)
    if language := options.settings.get("target_lang"):
        weights.add(folder.need(f"adapter.{language}.safetensors", f"adapter.{language}.bin"))
        settings["vocab_size"] = len(weights.tensors.get("lm_head.weight", ()))
    # Old configs call every model Wav2Vec2Model, whatever its head.
    seen = (kind for kind, (_, key) in HEADS.items() if key in weights.tensors)
    kind = named if named in HEADS else next(seen, BARE)
    model = backbone.build_model(kind, settings, folder)
    trunk, prefix = (model, "") if kind == BARE else (model.wav2vec2, "wav2vec2.")
    backbone.match_mask_embedding(trunk, weights, prefix)
    weights.fill(model, f"config.json in {folder}")

    # The Trainer leaves the tokenizer and the preprocessor beside its checkpoint-N folders.
    inside_run = folder.path.absolute().name.startswith("checkpoint-")
    folders = [folder, *([Folder(folder.path.absolute().parent)] if inside_run else [])]
    preprocessor = next(filter(None, map(backbone.read_preprocessor, folders)), {})
    front = {"do_normalize": True, "sampling_rate": 16000} | preprocessor | dict(options.settings)
    notes = [] if preprocessor or "do_normalize" in options.settings else [backbone.NO_PREPROCESSOR]
    config = backbone.backbone_settings(trunk, prefix) | _head(model, kind)
    config["waveform_epsilon"] = 1e-7 if front["do_normalize"] else None
    task = HEADS[kind][0] if kind in HEADS else "embed"
    with explained(f"The preprocessor's settings in {folder} are not valid", "Mend them."):
        description = Description("wav2vec2", task, front["sampling_rate"], config, notes=notes)
    if task == "classify":
        labels = [str(model.config.id2label[i]) for i in range(model.config.num_labels)]
        description = replace(description, labels=labels)
    elif task == "transcribe":
        tokens = vocabularies.from_transformers(folders, options)
        description = vocabularies.attach(description, tokens, model.config.pad_token_id)

    def prepare(audio: Tensor) -> Tensor:
        from transformers import Wav2Vec2FeatureExtractor

        if not front["do_normalize"]:
            return audio
        rows = Wav2Vec2FeatureExtractor.zero_mean_unit_var_norm(list(audio.numpy()), None)
        return torch.from_numpy(np.stack(rows))

    def run(audio: Tensor) -> Tensor:
        return (trunk if task == "embed" else model)(prepare(audio))[0]

    found = {
        name: place.find(name)
        for place in folders[::-1]
        for name in TRANSFORMERS_SETTINGS
        if place.find(name)
    }
    companions |= {name: path for name, path in found.items() if path}
    source = Source(model, run, description, weights, ["transformers"], companions)
    if config["pretraining"]:
        source.pretraining_loss = lambda x, *draws: backbone.pretraining_loss(
            model, prepare(x), *draws
        )
    return source


def _read_weights(folder: Folder, file: Path | None) -> tuple[Weights, dict[str, Path]]:
    weights = Weights()
    if file is None or "-of-" in file.name:
        file = folder.need(*WEIGHT_FILES)
    if file.suffix != ".json":
        weights.add(file)
        return weights, {}
    shards = read_json(file).get("weight_map")
    if not isinstance(shards, dict):
        raise PortError(f"{file} lists no shards. Copy or download the file again.")
    for shard in sorted(set(map(str, shards.values()))):
        weights.add(folder.need(shard))
    return weights, {file.name: file}


def _head(model: nn.Module, kind: str) -> Config:
    c = model.config
    if kind == "Wav2Vec2ForCTC":
        dropout = {"kind": "dropout", "name": "dropout", "rate": c.final_dropout}
        return {"head": [dropout, dense("lm_head", model.lm_head)], "outputs": c.vocab_size}
    if kind == "Wav2Vec2ForSequenceClassification":
        pooling: dict[str, Any] = {"kind": "pooling", "name": "pooling"}
        return {
            "head": [
                dense("projector", model.projector),
                pooling,
                dense("classifier", model.classifier),
            ],
            "outputs": c.num_labels,
            "layer_sum": _layer_sum(model.wav2vec2) if c.use_weighted_layer_sum else None,
        }
    if kind == "Wav2Vec2ForPreTraining":
        return {"pretraining": backbone.pretraining_settings(model, "")}
    return {}


def _layer_sum(trunk: nn.Module) -> str:
    """Releases differ in whether a pre-norm model's last hidden state has had the final norm."""
    with torch.no_grad():
        result = trunk(torch.linspace(-1, 1, 4000)[None], output_hidden_states=True)
    return "last_normed" if result.hidden_states[-1].equal(result.last_hidden_state) else "last_raw"
