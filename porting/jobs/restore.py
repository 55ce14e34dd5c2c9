"""Write a port's weights back into its source's own files, keys and layouts."""

import json
import logging
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from easydict import EasyDict

from porting import layouts, sources
from porting.options import Options
from porting.sources.files import read_checkpoint, read_json
from porting.store import staging as outputs
from porting.store.port import read_port
from weights import PortError
from weights.ledger import Ledger

log = logging.getLogger("porting")


def _tensors(port: Any) -> Mapping[str, Any]:
    if isinstance(port, str | Path):
        return read_port(port)
    import tf_models

    return tf_models.to_weight_map(port)


def restore(
    port: Any, like: str | Path, out: str | Path, options: Options | None = None
) -> list[Path]:
    """`port` is a path or a Keras model. Tensors that were not ported keep the source's values."""
    out, tensors = Path(out), _tensors(port)
    log.info("Reading %s", like)
    source = sources.read(like, options)
    by_file: dict[Path, dict[str, torch.Tensor]] = defaultdict(dict)
    for key, tensor in layouts.state_dict(source.module, tensors).items():
        stored = source.weights.stored[key]
        by_file[stored.file][stored.key] = tensor
    files = {file.name: file for file in source.weights.files} | source.companions
    if any((out / name).resolve() == file.resolve() for name, file in files.items()):
        raise PortError(f"{out} is the source's own folder. Choose another with -o.")
    outputs.check_free(Ledger(out), files)
    with outputs.staging(out) as stage:
        widened = [_rewrite(file, new, stage / file.name) for file, new in by_file.items()]
        for name, file in files.items():
            if not (stage / name).exists():
                shutil.copyfile(file, stage / name)
        if any(widened) and "config.json" in files:  # or transformers would round them again
            config = read_json(files["config.json"])
            config |= {key: "float32" for key in ("dtype", "torch_dtype") if key in config}
            (stage / "config.json").write_text(json.dumps(config, indent=2))
        with outputs.locked(out):
            return outputs.publish(stage, Ledger(out), files)


def _rewrite(file: Path, new: dict[str, torch.Tensor], target: Path) -> bool:
    """True if trained values no longer fit a half-precision file, which then becomes float32."""
    content = read_checkpoint(file)
    state = content.get("state_dict", content)
    narrowed = {key: tensor.to(state[key].dtype) for key, tensor in new.items()}
    exact = all(narrowed[key].float().equal(tensor) for key, tensor in new.items())
    state.update(narrowed if exact else new)
    if file.suffix == ".safetensors":
        safetensors.torch.save_file(state, target, {"format": "pt"})
        return not exact
    if settings := content.get("hyper_parameters"):  # Lightning's were read as plain dicts
        settings.update({k: EasyDict(v) for k, v in settings.items() if isinstance(v, dict)})
    torch.save(content, target)
    return not exact
