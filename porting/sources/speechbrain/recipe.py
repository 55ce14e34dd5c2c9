"""What a hyperparams file says about a model's parts and the files that hold them."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from porting.options import Options
from porting.sources.source import Weights
from porting.sources.speechbrain.hyperparams import Call, read_hyperparams
from porting.sources.speechbrain.training_runs import Run
from weights import PortError

DECODER_PART = "part of the attention decoder, which is not ported"


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


class Recipe:
    def __init__(self, run: Run, options: Options) -> None:
        self.run, self.options = run, options
        self.entries = read_hyperparams(run.hparams, options.settings)
        if options.settings:
            options.only_settings(
                list(dict.fromkeys(["sample_rate", *read_hyperparams(run.hparams)]))
            )
        self.notes = list(run.notes)
        self.modules = self.calls(self.entries.get("modules"))
        # What training saves and what inference loads, by the stem of its file's name.
        self.saved = self.calls(self._setting("checkpointer", "recoverables"))
        self.saved |= self.calls(self._setting("pretrainer", "loadables"))

    @staticmethod
    def calls(mapping: Any) -> dict[str, Call]:
        return {key: value for key, value in _mapping(mapping).items() if isinstance(value, Call)}

    @staticmethod
    def members(entry: Call) -> dict[str, Call]:
        """The entries that one file holds, by the prefix of their keys in it."""
        if entry.name == "ModuleList" and entry.args and isinstance(entry.args[0], list):
            return {f"{i}.": m for i, m in enumerate(entry.args[0]) if isinstance(m, Call)}
        return {"": entry}

    def _setting(self, entry: str, key: str) -> dict[str, Any]:
        call = self.entries.get(entry)
        return _mapping(call.kwargs.get(key)) if isinstance(call, Call) else {}

    def find(self, *classes: str) -> Call | None:
        """The entry of one of these classes, preferably one that is among the modules."""
        calls = [*self.modules.values(), *self.saved.values(), *self.calls(self.entries).values()]
        return next((call for call in calls if call.kind == "new" and call.name in classes), None)

    def name(self, call: Call) -> str:
        names = [key for key, value in (self.entries | self.modules).items() if value is call]
        return re.sub(r"\W", "_", names[0] if names else call.name, flags=re.ASCII)

    def sample_rate(self, default: int | None = None) -> int:
        rate = self.entries.get("sample_rate", default)
        if type(rate) is not int or not 1000 <= rate <= 96000:
            raise PortError(
                f"{self.run.hparams} gives no valid sample_rate. Add --set sample_rate=16000, or "
                "whichever rate the model was trained at."
            )
        return rate

    def file_names(self, stem: str) -> list[str]:
        """A path in the YAML lends only its last part, so it never leads to another folder."""
        path = self._setting("pretrainer", "paths").get(stem)
        return [f"{stem}.ckpt", *([PurePosixPath(path).name] if isinstance(path, str) else [])]

    def weights(self, parts: Mapping[str, Call], unported: Collection[str] = ()) -> Weights:
        """Read the files that hold `parts`, under their names. `unported` classes are skipped."""
        names = {call: name for name, call in parts.items()}
        weights, loaded, absent = Weights(), set[Call](), dict[Call, list[str]]()
        for stem, entry in self.saved.items():
            members = self.members(entry)
            if not (wanted := {m for m in members.values() if m in names} - loaded):
                continue
            if file := self.run.weights.find(*self.file_names(stem)):
                self._add(weights, file, stem, members, names, unported)
                loaded |= wanted
            for member in wanted:
                absent.setdefault(member, []).extend(self.file_names(stem))
        for call in absent.keys() - loaded:
            self.run.weights.need(*dict.fromkeys(absent[call]))
        return weights

    @staticmethod
    def _add(
        weights: Weights,
        file: Path,
        stem: str,
        members: dict[str, Call],
        names: dict[Call, str],
        unported: Collection[str],
    ) -> None:
        weights.add(
            file, {at: f"{names[m]}." for at, m in members.items() if m in names}, f"{stem}."
        )
        for at, member in members.items():
            if member not in names and member.name in unported:
                weights.skip(f"{stem}.{at}", DECODER_PART)
