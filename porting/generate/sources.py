"""Any torch module with example inputs: from the user's function, or from transformers."""

import inspect
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from porting.parity.samples import NO_DECODING, Sample
from porting.sources import unzipped
from porting.sources.files import check_file, read_json
from porting.sources.folder import Folder
from porting.store import own_code
from porting.voices import voices
from weights import PortError
from weights.errors import explained

WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
COMPANIONS = (
    "preprocessor_config.json", "processor_config.json", "tokenizer.json", "tokenizer_config.json",
    "special_tokens_map.json", "added_tokens.json", "vocab.json", "vocab.txt", "merges.txt",
    "normalizer.json", "spiece.model", "tokenizer.model", "sentencepiece.bpe.model",
)  # fmt: skip
STEPS = 24  # tokens of a text's example


@dataclass
class ModuleSource:
    name: str
    module: nn.Module
    example: Sample | None = None
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    whole: Any = None  # the transformers model that `module` is, or is part of
    folder: Folder | None = None

    def save(self, folder: Path) -> None:
        """The module's present weights, as its upstream loads them."""
        if self.folder is None:
            torch.save(self.module.state_dict(), folder / "model.pt")
            return
        self.whole.config.use_cache = read_json(self.folder.need("config.json")).get(
            "use_cache", True
        )
        self.whole.save_pretrained(folder)
        for file in filter(None, map(self.folder.find, COMPANIONS)):
            shutil.copyfile(file, folder / file.name)


def read_module(source: str | Path, revision: str | None = None) -> ModuleSource:
    """SOURCE is `file.py:function`, or a transformers hub id or folder."""
    if revision and (own_code.names_code(source) or Path(source).exists()):
        raise PortError(f"--revision is for a hub id, and {source} is a local path.")
    if own_code.names_code(source):
        return _from_function(str(source))
    return _from_transformers(Folder.open(str(source), revision))


def _from_function(source: str) -> ModuleSource:
    file, function = own_code.split(source)
    wanted = "a torch module and its example inputs: `return model, (x, mask)`"
    if function is None:
        raise PortError(f"Write {file}:FUNCTION, for a function that returns {wanted}.")
    result = own_code.call_function(file, function)
    if not (
        isinstance(result, list | tuple) and len(result) > 1 and isinstance(result[0], nn.Module)
    ):
        raise PortError(f"{source} must return {wanted}.")
    module, *inputs = result
    if len(inputs) == 1 and isinstance(inputs[0], Mapping):
        return ModuleSource(source, module, Sample.of(module, (), inputs[0]))
    args = inputs[0] if len(inputs) == 1 and isinstance(inputs[0], list | tuple) else inputs
    return ModuleSource(source, module, Sample.of(module, args, {}))


def _fetch_weights(folder: Folder) -> None:
    for name in WEIGHT_FILES:
        if index := folder.find(f"{name}.index.json"):
            for shard in set(read_json(index)["weight_map"].values()):
                folder.need(shard)
            return
        if folder.find(name):
            return
    folder.need(*WEIGHT_FILES)


@contextmanager
def _loadable(folder: Path) -> Iterator[Path]:
    """The folder or, if its weights are from before PyTorch 1.6, one that has them zipped."""
    old = [file for file in folder.glob("pytorch_model*.bin") if not zipfile.is_zipfile(file)]
    if not old or any(folder.glob("model*.safetensors")):
        yield folder
        return
    with tempfile.TemporaryDirectory() as scratch:
        for file in folder.iterdir():
            if file in old:
                with check_file(file).open("rb") as opened:
                    unzipped.write_zipped(opened, Path(scratch, file.name))
            else:
                Path(scratch, file.name).symlink_to(file.absolute())
        yield Path(scratch)


def _from_transformers(folder: Folder) -> ModuleSource:
    import transformers

    if not folder.has("config.json") or folder.has("adapter_config.json"):
        raise PortError(
            f"{folder} is not a plain transformers model: it needs a config.json, and no adapter. "
            "Load it in a function that returns the module and example inputs, and name that as "
            "file.py:function."
        )
    settings = read_json(folder.need("config.json"))
    name = next(iter(settings.get("architectures") or ()), None)
    kind = getattr(transformers, str(name), None) if name else transformers.AutoModel
    is_model = isinstance(kind, type) and issubclass(kind, transformers.PreTrainedModel)
    if settings.get("model_type") not in transformers.CONFIG_MAPPING or (name and not is_model):
        raise PortError(
            f"transformers has no {name or settings.get('model_type')}, and code that comes with a "
            "checkpoint is never run. If you trust it, load the model in a function of your own "
            "and name that as file.py:function."
        )
    assert kind is not None
    _fetch_weights(folder)
    with (
        explained(f"transformers cannot load {folder}", "Check its files."),
        _loadable(folder.path) as path,
    ):
        whole, loading = kind.from_pretrained(
            path, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    source = ModuleSource(str(folder), whole, whole=whole, folder=folder)
    if hasattr(whole.config, "use_cache"):
        whole.config.use_cache = False
    if getattr(whole.config, "is_encoder_decoder", False):
        source.module = whole.get_encoder()
        source.caveats.append(f"only the encoder is ported. {NO_DECODING}")
    if missing := sorted(loading["missing_keys"]):
        source.caveats.append(
            f"the checkpoint lacks {', '.join(missing[:5])}, which got random values"
        )
    if extra := sorted(loading["unexpected_keys"]):
        source.notes.append(f"transformers does not use the checkpoint's {', '.join(extra[:5])}.")
    with explained(
        f"No example input could be made for {folder}", "Give one through file.py:function."
    ):
        source.example = Sample.of(source.module, (), dict(_example(source.module, folder)))
    return source


def _example(module: Any, folder: Folder) -> Iterator[tuple[str, torch.Tensor]]:
    """What the model's own preprocessor would give it."""
    import transformers

    config, main = module.config, module.main_input_name
    takes = inspect.signature(module.forward).parameters
    generator = torch.Generator().manual_seed(0)
    preprocessor = folder.find("preprocessor_config.json")
    if main == "input_ids":
        yield (
            main,
            torch.randint(
                min(4, config.vocab_size - 1), config.vocab_size, (1, STEPS), generator=generator
            ),
        )
        if "attention_mask" in takes:
            yield "attention_mask", torch.ones(1, STEPS, dtype=torch.long)
        if "token_type_ids" in takes and getattr(config, "type_vocab_size", 0) > 1:
            yield "token_type_ids", torch.zeros(1, STEPS, dtype=torch.long)
    elif main == "pixel_values":
        size = getattr(config, "image_size", 224)
        sides = tuple(size) if isinstance(size, list | tuple) else (size, size)
        yield main, torch.randn(1, getattr(config, "num_channels", 3), *sides, generator=generator)
    elif preprocessor:
        extractor = transformers.AutoFeatureExtractor.from_pretrained(
            folder.path, trust_remote_code=False
        )
        rate = extractor.sampling_rate
        features = extractor(
            np.add(*voices(rate))[: 2 * rate], sampling_rate=rate, return_tensors="pt"
        )
        yield from ((name, x) for name, x in features.items() if name in takes)
    elif config.model_type == "whisper":
        yield (
            main,
            torch.randn(
                1, config.num_mel_bins, 2 * config.max_source_positions, generator=generator
            ),
        )
    elif hasattr(config, "num_mel_bins"):
        yield main, torch.randn(1, config.max_length, config.num_mel_bins, generator=generator)
    elif hasattr(config, "feature_projection_input_dim"):
        yield main, torch.randn(1, 100, config.feature_projection_input_dim, generator=generator)
    elif main == "input_values":
        yield main, torch.randn(1, 16000, generator=generator)
    else:
        raise ValueError(f"it takes {main}")
