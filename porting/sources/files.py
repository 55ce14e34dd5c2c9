"""A model's files, read as data and never as code."""

import json
import pickle
import re
import zipfile
from collections import OrderedDict
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import safetensors.torch
import torch

from weights import PortError
from weights.errors import explained
from weights.limits import check_archive

FETCH_AGAIN = "Copy or download the file again."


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


def read_json(path: Path) -> dict[str, Any]:
    with explained(f"{path} is not a valid JSON object", "Mend the file or copy it again."):
        return {**json.loads(path.read_bytes())}


def read_checkpoint(path: Path) -> dict[Any, Any]:
    with explained(f"{path} is truncated, damaged or not a checkpoint", FETCH_AGAIN):
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        if zipfile.is_zipfile(path):
            check_archive(path)
        try:
            # Lightning's settings are EasyDicts; they are read as plain ordered dicts.
            with torch.serialization.safe_globals([(OrderedDict, "easydict.EasyDict")]):
                content = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            if _pickle_protocol(path) > 3:
                raise PortError(
                    f"{path} was saved with a pickle_protocol above 3, which PyTorch cannot read "
                    "without running code. Save it again with torch.save's default protocol."
                ) from error
            if not (found := re.search(r"GLOBAL (\S+)", str(error))):
                raise ValueError("it is not a PyTorch file") from error
            raise PortError(
                f"{path} is a pickle that asks to run {found[1]}, and port-weights runs no code "
                "from a checkpoint. Save the state dict alone: torch.save(model.state_dict(), ...)."
            ) from error
        if not isinstance(content, dict):
            raise ValueError(f"it holds a {type(content).__name__}, not a state dict")
        return content


def _pickle_protocol(path: Path) -> int:
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if zipfile.is_zipfile(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
            file = archive.open(next(n for n in archive.namelist() if n.endswith("data.pkl")))
        start = file.read(2)
    return start[1] if start[:1] == pickle.PROTO else 0


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    content = read_checkpoint(path)
    state = content.get("state_dict", content)
    if not all(isinstance(k, str) and isinstance(t, torch.Tensor) for k, t in state.items()):
        raise PortError(
            f"{path} is not a state dict. Save one with torch.save(model.state_dict())."
        )
    return state
