"""A model's files, on disk or on the hub, read as data and never as code."""

import json
import pickle
import re
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from weights import PortError
from weights.errors import explained

FETCH_AGAIN = "Copy or download the file again."
TRANSFORMERS_SETTINGS = (
    "config.json", "preprocessor_config.json", "processor_config.json", "vocab.json",
    "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
)  # fmt: skip
SETTINGS_FILES = ("hyperparams.yaml", *TRANSFORMERS_SETTINGS)  # small, so fetched together


def check_file(path: Path) -> Path:
    """Name the usual ways in which a file is there and yet is not the file."""
    if path.is_symlink() and not path.exists():
        raise PortError(
            f"{path} is a dangling symlink to {path.readlink()}. Download the model again, or "
            "copy its folder with `cp -L`."
        )
    if not path.is_file():
        raise PortError(f"{path} is missing. {FETCH_AGAIN}")
    if path.stat().st_size == 0:
        raise PortError(f"{path} is empty. {FETCH_AGAIN}")
    if path.stat().st_size < 1024:
        content = path.read_bytes().strip()
        if content.startswith(b"version https://git-lfs"):
            raise PortError(
                f"{path} is a Git LFS pointer, not the file itself. Run `git lfs pull`."
            )
        if re.fullmatch(rb"(?:[/~.]|[A-Za-z]:\\|[\w.-]+[/\\])[^\x00-\x1f]*", content):
            raise PortError(
                f"{path} is a symlink saved as text: it only names "
                f"{content.decode(errors='replace')}. Put the real file in its place."
            )
    return path


@dataclass(frozen=True)
class Folder:
    """A local folder, or a hub repository whose files are downloaded as they are asked for."""

    path: Path
    repo: str | None = None

    @classmethod
    def open(cls, name: str) -> "Folder":
        if Path(name).expanduser().is_dir():
            return cls(Path(name).expanduser())
        if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
            raise PortError(f"{name} does not exist. Name a folder, a checkpoint file or a hub id.")
        return cls(_download(name, None, [*SETTINGS_FILES]), name)

    def find(self, *names: str) -> Path | None:
        """The first of these files that exists."""
        for name in names:
            if Path(name).name != name or re.search(r"[*?\[]", name):
                raise PortError(f"{self} names the file {name!r}, which lies outside it.")
            path = self.path / name
            if self.repo and not path.exists() and name not in SETTINGS_FILES:
                _download(self.repo, self.path.name, [name])
            if path.is_file() or path.is_symlink():
                return check_file(path)
        return None

    def need(self, *names: str) -> Path:
        if path := self.find(*names):
            return path
        raise PortError(f"{' or '.join(names)} is missing from {self}. {FETCH_AGAIN}")

    def __str__(self) -> str:
        return self.repo or str(self.path)


def _download(repo: str, revision: str | None, names: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    with explained(
        f"{repo} is not a local path, and the hub did not deliver it",
        "Check the name and your connection, or download the model and name its folder.",
    ):
        return Path(snapshot_download(repo, revision=revision, allow_patterns=names))


def read_json(path: Path | None) -> dict[str, Any]:
    """A file that is absent reads as no settings."""
    with explained(f"{path} is not a valid JSON object", "Mend the file or copy it again."):
        return {**json.loads(path.read_bytes())} if path else {}


def read_checkpoint(path: Path) -> dict[Any, Any]:
    with explained(f"{path} is truncated, damaged or not a checkpoint", FETCH_AGAIN):
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        try:
            # Lightning's settings are EasyDicts; they are read as plain ordered dicts.
            with torch.serialization.safe_globals([(OrderedDict, "easydict.EasyDict")]):
                content = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            if not (found := re.search(r"GLOBAL (\S+)", str(error))):
                raise ValueError("it is not a PyTorch file") from error
            raise PortError(
                f"{path} is a pickle that asks to run {found[1]}, and port-weights runs no code "
                "from a checkpoint. Save the state dict alone: torch.save(model.state_dict(), ...)."
            ) from error
        if not isinstance(content, dict):
            raise ValueError(f"it holds a {type(content).__name__}, not a state dict")
        return content


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    content = read_checkpoint(path)
    state = content.get("state_dict", content)
    if not all(isinstance(k, str) and isinstance(t, torch.Tensor) for k, t in state.items()):
        raise PortError(
            f"{path} is not a state dict. Save one with torch.save(model.state_dict())."
        )
    return state
