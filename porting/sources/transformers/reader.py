"""transformers' wav2vec2 folders: bare, CTC, sequence classification and pretraining."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from porting.options import Options
from porting.sources.files import check_file, read_json
from porting.sources.folder import Folder
from porting.sources.networks import dense
from porting.sources.source import Source, Weights, refuse
from porting.sources.spelling import NO_VOCABULARY
from porting.sources.transformers import answers, backbone, settings
from weights import Description, PortError
from weights.configs.encoders import Wav2Vec2Config
from weights.configs.layers import DropoutHead, PoolingHead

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
FRONT_END = ("do_normalize", "sampling_rate")


def read_transformers(folder: Folder, options: Options, file: Path | None) -> Source:
    options.only(["target_lang", "problem_type", *FRONT_END], "vocabulary")
    if folder.has("adapter_config.json"):
        raise PortError(
            f"{folder} holds a PEFT adapter (adapter_config.json), which changes the model's "
            "answer. Merge it with peft's merge_and_unload, save the result in a new folder and "
            "convert that."
        )
    config = settings.load_config(folder, options.picked("problem_type"))
    weights = _read_weights(folder, file, config, options)
    model = _build(config, weights, folder)
    kind = type(model).__name__
    trunk, prefix = (model, "") if kind == BARE else (model.wav2vec2, "wav2vec2.")
    backbone.match_mask_embedding(trunk, weights, prefix)
    weights.fill(model, f"config.json in {folder}")

    # The Trainer leaves the tokenizer and the preprocessor beside its checkpoint-N folders.
    inside_run = folder.path.absolute().name.startswith("checkpoint-")
    folders = [folder, *([Folder(folder.path.absolute().parent)] if inside_run else [])]
    files = settings.gather(folders, settings.PREPROCESSOR_FILES)
    front_end = options.picked(*FRONT_END)
    preprocessor = settings.load_preprocessor(files, config, **front_end)
    caveats = [] if preprocessor or "do_normalize" in front_end else [settings.NO_PREPROCESSOR]
    preprocessor = preprocessor or transformers.Wav2Vec2FeatureExtractor(**front_end)
    files |= settings.gather(folders, settings.TOKENIZER_FILES)
    files["config.json"] = folder.need("config.json")
    if options.vocabulary:
        files["vocab.json"] = check_file(Path(options.vocabulary))

    task, rate = HEADS[kind][0] if kind in HEADS else "embed", preprocessor.sampling_rate
    network = backbone.describe(trunk, prefix, 1e-7 if preprocessor.do_normalize else None)
    description = Description(
        family="wav2vec2",
        task=task,
        sample_rate=rate,
        config=_with_head(network, model),
        caveats=caveats + _not_ported(folders, files, task),
    )

    def prepare(audio: Tensor) -> Tensor:
        rows = preprocessor(list(audio.numpy()), sampling_rate=rate, return_tensors="pt")
        return rows.input_values.to(audio.dtype)

    def run(audio: Tensor) -> Tensor:
        return (trunk if task == "embed" else model)(prepare(audio))[0]

    source = Source(model, run, description, weights, ["transformers"], files)
    _add_answer(source, config, options)
    if description.config.pretraining:
        source.pretraining_loss = lambda x, *draws: backbone.pretraining_loss(
            model, prepare(x), *draws
        )
    return source


def _read_weights(folder: Folder, file: Path | None, config: Any, options: Options) -> Weights:
    weights = Weights()
    if file is None or "-of-" in file.name:
        named = getattr(config, "transformers_weights", None)
        file = folder.need(*[named] if named else WEIGHT_FILES)
    if file.suffix == ".json":
        if not isinstance(shards := read_json(file).get("weight_map"), dict):
            raise PortError(f"{file} lists no shards. Copy or download the file again.")
        weights.files[file.name] = file
        for shard in sorted(set(map(str, shards.values()))):
            weights.add(folder.need(shard))
    else:
        weights.add(file)
    if language := options.settings.get("target_lang"):
        weights.add(folder.need(f"adapter.{language}.safetensors", f"adapter.{language}.bin"))
        config.vocab_size = len(weights.tensors.get("lm_head.weight", ()))
    return weights


def _build(config: Any, weights: Weights, folder: Folder) -> nn.Module:
    named = (config.architectures or [BARE])[0]
    if named not in (*HEADS, BARE, "Wav2Vec2ForMaskedLM"):
        refuse(f"The architecture {named}")
    # Old configs call every model Wav2Vec2Model, whatever its head.
    seen = (kind for kind, (_, key) in HEADS.items() if key in weights.tensors)
    return backbone.build_model(named if named in HEADS else next(seen, BARE), config, folder)


def _not_ported(folders: list[Folder], files: dict[str, Path], task: str) -> list[str]:
    contents = [read_json(file) for name, file in files.items() if name.endswith("config.json")]
    caveats = []
    if any(content.get("auto_map") or content.get("custom_pipelines") for content in contents):
        caveats.append("the folder's own code (auto_map) is neither run nor ported")
    with_lm = any(str(content.get("processor_class")).endswith("WithLM") for content in contents)
    if task == "transcribe" and (with_lm or any(f.has("alphabet.json") for f in folders)):
        caveats.append("the language model is not ported, so decoding is greedy")
    return caveats


def _add_answer(source: Source, config: Any, options: Options) -> None:
    description, files = source.description, source.companions
    if options.vocabulary and description.task != "transcribe":
        raise PortError(
            "--vocabulary is for a CTC model. A classifier's labels are in config.json."
        )
    if description.task == "classify":
        source.description, source.answer = answers.classification(description, config)
    elif description.task == "transcribe" and "vocab.json" in files:
        own = {name: files[name] for name in settings.TOKENIZER_FILES if name in files}
        tokenizer = settings.load_tokenizer(own, config, **options.picked("target_lang"))
        source.description, source.answer = answers.transcription(description, tokenizer, config)
    elif description.task == "transcribe":
        caveats = [*description.caveats, NO_VOCABULARY]
        source.description = replace(description, blank=answers.blank_of(config), caveats=caveats)


def _with_head(network: Wav2Vec2Config, model: nn.Module) -> Wav2Vec2Config:
    c, kind = model.config, type(model).__name__
    if kind == "Wav2Vec2ForCTC":
        dropout = DropoutHead(name="dropout", rate=c.final_dropout)
        return replace(
            network, head=[dropout, dense("lm_head", model.lm_head)], outputs=c.vocab_size
        )
    if kind == "Wav2Vec2ForSequenceClassification":
        projector, classifier = (dense(n, getattr(model, n)) for n in ("projector", "classifier"))
        return replace(
            network,
            head=[projector, PoolingHead(name="pooling"), classifier],
            outputs=c.num_labels,
            layer_sum=_layer_sum(model.wav2vec2, network) if c.use_weighted_layer_sum else None,
        )
    if kind == "Wav2Vec2ForPreTraining":
        return replace(network, pretraining=backbone.describe_pretraining(model, ""))
    return network


def _layer_sum(trunk: nn.Module, network: Wav2Vec2Config) -> Any:
    """Releases differ in whether a pre-norm model's last hidden state has had the final norm."""
    with torch.no_grad():
        audio = torch.linspace(-1, 1, 4 * network.min_samples)[None]
        result = trunk(audio, output_hidden_states=True)
    return "last_normed" if result.hidden_states[-1].equal(result.last_hidden_state) else "last_raw"
