"""Intact files of kinds that no reader takes, each with a next step."""

import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import NoReturn

from weights import PortError

GENERATE = (
    "`port-weights generate FILE.py:FUNCTION -o DIR` ports any torch module: the function builds "
    "it, loads its weights and returns it with example inputs (docs/own-model.md)."
)
SAVE_STATE = (
    "If it is a wav2vec2, HuBERT or WavLM of transformers, save its tensors with "
    'torch.save({}.state_dict(), "model.pt"), and convert that with --backbone.'
)
ORIGINAL = "Convert the PyTorch checkpoint that it was made from."
SUFFIXES = {
    ".onnx": ("an ONNX graph", ORIGINAL),
    ".tflite": ("a LiteRT model", ORIGINAL),
    ".h5": ("a file of Keras weights", ORIGINAL),
    ".msgpack": ("a file of Flax weights", ORIGINAL),
    ".gguf": ("a GGUF model", ORIGINAL),
    ".nemo": ("a NeMo model", GENERATE),
}


def refuse_foreign_file(path: Path) -> None:
    if path.suffix in SUFFIXES:
        kind, step = SUFFIXES[path.suffix]
        raise PortError(f"{path} is {kind}, which port-weights does not read. {step}")
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        names = {name.partition("/")[2] for name in archive.namelist()}
    script = "a TorchScript archive, for a PyTorch that still has torch.jit.load, such as 2.14"
    for member, kind, module in (
        ("constants.pkl", script, f"torch.jit.load({path.name!r})"),
        ("archive_format", "a torch.export program", f"torch.export.load({path.name!r}).module()"),
    ):
        if member in names:
            raise PortError(
                f"{path} is {kind}: it holds code, and port-weights runs none from a checkpoint. "
                f"{SAVE_STATE.format(module)} Otherwise start from its Python class: {GENERATE}"
            )


def refuse_whole_module(path: Path, kind: str) -> NoReturn:
    raise PortError(
        f"{path} is a whole pickled {kind}, and port-weights runs no code from a checkpoint. "
        f"{SAVE_STATE.format('model')} Otherwise {GENERATE}"
    )


def refuse_foreign_tensors(path: Path, keys: Collection[str]) -> None:
    if any("encoder.transformer.pos_conv_embed." in key for key in keys):
        raise PortError(
            f"{path} is a state dict of torchaudio's Wav2Vec2Model, which does not hold its "
            "settings. torchaudio's published models are copies of fairseq's and transformers': "
            f"convert the original. For one that you trained, {GENERATE}"
        )
    if any(".self_attn.grep_linear." in key for key in keys):
        raise PortError(
            f"{path} is a WavLM in the layout of its authors' own code. Convert its transformers "
            f"copy, such as microsoft/wavlm-base. For one that you trained, {GENERATE}"
        )
