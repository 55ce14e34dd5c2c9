"""Which file holds each part, by the rules of SpeechBrain's Pretrainer and Checkpointer."""

import filecmp
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from porting.sources.folder import HUB_ID, Folder
from porting.sources.source import Weights, refuse
from porting.sources.speechbrain.hyperparams import Call, Unavailable
from porting.sources.speechbrain.recipe import Recipe, children
from weights import PortError

UNUSED = "not in the chain that was ported"


@dataclass(frozen=True)
class Saved:
    stem: str
    entry: Call
    path: str | None = None  # from `pretrainer.paths`


def saved_entries(recipe: Recipe) -> list[Saved]:
    """In the order of precedence. Of two loadables with the same part, the later one counts."""
    paths, conditions = (recipe.setting("pretrainer", key) for key in ("paths", "conditions"))
    loaded = []
    for stem, entry in reversed(recipe.loadables.items()):
        condition, path = conditions.get(stem, True), paths.get(stem)
        unknown = any(isinstance(value, Call | Unavailable) for value in (condition, path))
        if stem in recipe.setting("pretrainer", "custom_hooks") or unknown:
            if recipe.is_training:
                continue
            refuse(f"A pretrainer that needs code or a missing value to load {stem}")
        if condition:
            loaded.append(Saved(stem, entry, path))
    recovered = [Saved(stem, entry) for stem, entry in recipe.recoverables.items()]
    return recovered + loaded if recipe.is_training else loaded + recovered


def members(entry: Call, parts: Collection[Call], prefix: str = "") -> Iterator[tuple[str, Call]]:
    """The entries that one file holds, by the prefix of their keys in it."""
    if entry in parts or not children(entry):
        yield prefix, entry
        return
    for name, child in children(entry).items():
        yield from members(child, parts, f"{prefix}{name}.")


def holder(recipe: Recipe, part: Call) -> Saved | None:
    entries = saved_entries(recipe)
    return next((s for s in entries if part in dict(members(s.entry, [part])).values()), None)


def locate(recipe: Recipe, saved: Saved) -> tuple[str, Path]:
    """The file's name within the folder, and the file. A local folder is never left."""
    folder, default = recipe.run.weights, f"{saved.stem}.ckpt"
    if saved.path is None:
        return default, folder.need(default)
    path = PurePosixPath(saved.path)
    other = str(path.parent)
    if folder.repository and "/" in other and other != str(folder) and HUB_ID.fullmatch(other):
        return path.name, Folder.open(other).need(path.name)
    parts = [part for part in path.parts if part not in ("/", "..")]
    names = ["/".join(parts[i:]) for i in range(len(parts))]
    # The Pretrainer collects a file under its loadable's name: label_encoder.txt becomes .ckpt.
    if path.stem == saved.stem or _links_to(folder.path / default, path.name):
        names.append(default)
    if not (name := next(filter(folder.has, names), None)):
        raise PortError(
            f"{path.name} is missing from {folder}. pretrainer.paths names it for {saved.stem} "
            f"({path}), and only the model's own folder is read. Copy the file there."
        )
    file, named = folder.need(name), Path(saved.path)
    if not folder.repository and named.is_file() and not filecmp.cmp(named, file, shallow=False):
        raise PortError(
            f"pretrainer.paths names {named}, which differs from {file}. Copy the one that you "
            "mean into the model's folder, and let the YAML name it."
        )
    return name, file


def _links_to(file: Path, name: str) -> bool:
    return file.is_symlink() and file.readlink().name == name


def read_weights(recipe: Recipe, parts: Mapping[str, Call], by_name: bool = False) -> Weights:
    """`by_name` lets a part that the YAML does not list lie in a file of its own name."""
    names, weights = {call: name for name, call in parts.items()}, Weights()
    holders = {call: holder(recipe, call) for call in names}
    if by_name:
        holders = {call: saved or Saved(names[call], call) for call, saved in holders.items()}
    if lost := [names[call] for call, saved in holders.items() if saved is None]:
        raise PortError(
            f"{recipe.run.hparams} lists {', '.join(lost)} under neither `recoverables` nor "
            "`loadables`, so no file holds their weights. List them there and save a checkpoint."
        )
    for saved in dict.fromkeys(filter(None, holders.values())):
        name, file = locate(recipe, saved)
        held = dict(members(saved.entry, names))
        used = {at: f"{names[call]}." for at, call in held.items() if holders.get(call) == saved}
        label = f"{saved.stem}."
        weights.add(file, used, label, name)
        for key, stored in list(weights.stored.items()):
            if stored.file == file and stored.key.startswith(tuple(held.keys() - used.keys())):
                weights.skip(key, UNUSED)
    return weights
