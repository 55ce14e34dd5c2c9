"""Recognise a checkpoint, read it as data, and build upstream's own model from it."""

from dataclasses import replace
from pathlib import Path

import torch

from porting.options import Options
from porting.sources.files import check_file, read_checkpoint
from porting.sources.folder import Folder
from porting.sources.source import Source
from weights import PortError
from weights.errors import explained

__all__ = ["Source", "read"]


def read(source: str | Path, options: Options | None = None) -> Source:
    """SOURCE is a hub id, a model folder, a training folder or a checkpoint file."""
    options, path = options or Options(), Path(source).expanduser()
    if options.revision and path.exists():
        raise PortError(f"--revision is for a hub id, and {source} is a local path.")
    # A setting of the wrong type can surface anywhere in upstream's classes.
    with explained(f"{source} cannot be read as a model", "Check its files and their settings."):
        if path.is_file() or (path.is_symlink() and not path.exists()):
            result = _read_file(check_file(path), options)
        else:
            result = _read_folder(Folder.open(str(source), options.revision), options)
    result.name = str(source)
    return result


def try_out(source: Source) -> None:
    """Raise if the source's own layers do not fit together, which only running them shows."""
    audio = torch.linspace(-1, 1, 2 * source.description.config.min_samples)[None]
    with (
        explained(f"{source.name} does not run in PyTorch", "Check its settings."),
        torch.no_grad(),
    ):
        source.run(audio)


def _read_folder(folder: Folder, options: Options, file: Path | None = None) -> Source:
    # Readers are imported late: each brings a large library that the other does not need.
    from porting.sources.speechbrain.training_runs import locate

    if run := locate(folder, options.hparams):
        from porting.sources.speechbrain.reader import read_speechbrain

        return read_speechbrain(run, options)
    if folder.has("config.json") or folder.has("adapter_config.json"):
        from porting.sources.transformers.reader import read_transformers

        return read_transformers(folder, options, file)
    raise PortError(
        f"{file or folder} is not a model that port-weights recognises: there is no "
        "hyperparams.yaml or config.json with it. If its YAML lies elsewhere, add --hparams."
    )


def _read_file(file: Path, options: Options) -> Source:
    if file.suffix not in (".yaml", ".json", ".safetensors"):
        content = read_checkpoint(file)
        if "hyper_parameters" in content:
            from porting.sources.lightning.reader import read_lightning

            return read_lightning(file, content, options)
        if any(str(key).startswith("masknet.") for key in content):
            from porting.sources.speechbrain.bare_separator import read_wrapper

            return read_wrapper(file, options)
        del content
    if file.suffix == ".yaml":
        options = replace(options, hparams=options.hparams or file)
    return _read_folder(Folder(file.parent), options, None if file.suffix == ".json" else file)
