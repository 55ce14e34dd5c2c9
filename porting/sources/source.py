"""A checkpoint, loaded strictly into upstream's own classes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from torch import Tensor, nn

from porting import layouts
from porting.sources.files import read_tensors
from weights import Description, PortError, WeightMap
from weights.errors import mismatches

WEIGHT_NORM = {
    ".weight_g": ".parametrizations.weight.original0",
    ".weight_v": ".parametrizations.weight.original1",
}


Answer = dict[str, Any]  # under the names of the task's signature: text, or label and scores
Answering = tuple[Description, Callable[[np.ndarray], Answer]]


def refuse(what: str) -> NoReturn:
    raise PortError(
        f"{what} is not supported. To port it by hand with the same parity checks "
        "(porting.dump, tf_models.assign, porting.compare), see docs/own-model.md."
    )


@dataclass(frozen=True)
class Stored:
    """Where one tensor lies in the checkpoint."""

    file: Path
    key: str
    label: str  # the key, with its file's name in front where a model has several


@dataclass
class Weights:
    """A checkpoint's tensors under the reference module's keys."""

    tensors: dict[str, Tensor] = field(default_factory=dict)
    stored: dict[str, Stored] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)  # by their name in a restored folder

    def add(
        self,
        file: Path,
        prefixes: Mapping[str, str] | None = None,
        label: str = "",
        name: str | None = None,
    ) -> None:
        """Read a file. `prefixes` renames the start of its keys; the first that fits applies."""
        self.files[name or file.name] = file
        for stored_key, tensor in read_tensors(file).items():
            start = next((p for p in prefixes or {} if stored_key.startswith(p)), None)
            key = label + stored_key
            if prefixes and start is not None:
                key = prefixes[start] + stored_key[len(start) :]
            for old, new in WEIGHT_NORM.items():
                key = key.removesuffix(old) + new if key.endswith(old) else key
            if key in self.stored and self.stored[key].file == file:
                raise PortError(f"{file} holds {key} twice, in two spellings. Remove one.")
            self.tensors[key] = tensor
            self.stored[key] = Stored(file, stored_key, label + stored_key)

    def skip(self, prefix: str, reason: str) -> None:
        for key in [key for key in self.tensors if key.startswith(prefix)]:
            del self.tensors[key]
            self.skipped[self.stored.pop(key).label] = reason

    def fill(self, module: nn.Module, settings_file: str | Path) -> None:
        """Load a module that was built on the meta device, so that nothing stays random."""

        def labelled(state: Mapping[str, Tensor]) -> dict[str, Any]:
            return {self._label(key): tuple(value.shape) for key, value in state.items()}

        if problems := mismatches(labelled(module.state_dict()), labelled(self.tensors)):
            files = ", ".join(self.files)
            raise PortError(
                f"The tensors in {files} do not fit the model that {settings_file} describes:"
                f"{problems}\nUse the settings and the weights of one and the same training run."
            )
        state = {k: t.float() if t.is_floating_point() else t for k, t in self.tensors.items()}
        if broken := [self._label(key) for key, t in state.items() if not t.sum().isfinite()]:
            raise PortError(
                f"These tensors hold NaN or infinity: {', '.join(broken)}. Training diverged or "
                "the file is damaged; use an earlier checkpoint."
            )
        module.load_state_dict(state, assign=True)
        module.eval()
        self.tensors.clear()

    def _label(self, key: str) -> str:
        if key in self.stored:
            return self.stored[key].label
        older = [old[1:] for old, new in WEIGHT_NORM.items() if key.endswith(new)]
        return f"{key} (or {older[0]})" if older else key


@dataclass
class Source:
    module: nn.Module
    run: Callable[[Tensor], Tensor]  # raw audio [1, samples] -> the model's output
    description: Description
    weights: Weights
    libraries: Iterable[str]
    # The small files that upstream needs beside the tensors, by their name in a restored folder.
    companions: dict[str, Path] = field(default_factory=dict)
    # (audio, masked, negatives, temperature) -> the pretraining loss for each masked frame
    pretraining_loss: Callable[[Tensor, Tensor, Tensor, float], Tensor] | None = None
    # Upstream's answer to one clip's output, by its own tokenizer or pipeline.
    answer: Callable[[np.ndarray], Answer] | None = None
    name: str = ""

    def dump(self) -> WeightMap:
        weight_map = layouts.dump(self.module)
        stored = self.weights.stored
        weight_map.description = self.description
        weight_map.source_keys = {n: stored[key].label for n, key in weight_map.source_keys.items()}
        weight_map.skipped = self.skipped()
        weight_map.versions |= {library: version(library) for library in self.libraries}
        return weight_map

    def skipped(self) -> dict[str, str]:
        """Source tensors that are not ported, with the reason."""
        counters = layouts.counters(self.module)
        return self.weights.skipped | {self.weights.stored[k].label: v for k, v in counters.items()}
