"""What a hyperparams file says about a model's parts."""

import re
from typing import Any

from porting.options import Options
from porting.sources.speechbrain.hyperparams import Call, calls_in, read_hyperparams, within
from porting.sources.speechbrain.scripts import find_scripts
from porting.sources.speechbrain.training_runs import Run
from weights import PortError
from weights.limits import MAX_RATE, MIN_RATE

# Settings that `--set` may add where the YAML lacks them.
OWN_SETTINGS = ("sample_rate", "blank_index", "token_separator", "word_separator")
CHAINS = ("Sequential", "LengthsCapableSequential")


def named_calls(mapping: Any) -> dict[str, Call]:
    items = mapping.items() if isinstance(mapping, dict) else ()
    return {key: value for key, value in items if isinstance(value, Call)}


def children(container: Call) -> dict[str, Call]:
    """A container's entries, under the names that they have in its state dict."""
    first = container.args[0] if container.args else container.kwargs.get("modules")
    if container.name == "ModuleList" and isinstance(first, list):
        return named_calls({str(i): item for i, item in enumerate(first)})
    if container.name == "ModuleDict":
        return named_calls(first)
    if container.name in CHAINS:
        return named_calls(
            {str(i): item for i, item in enumerate(container.args)} | container.kwargs
        )
    if container.target.endswith("TransformerASR.EncoderWrapper"):  # it only calls `encode`
        return named_calls({"transformer": container.kwargs.get("transformer", first)})
    return {}


class Recipe:
    def __init__(self, run: Run, options: Options) -> None:
        self.run, self.options = run, options
        self.entries = read_hyperparams(run.hparams, options.settings)
        own = read_hyperparams(run.hparams) if options.settings else self.entries
        self.settable = list(dict.fromkeys([*OWN_SETTINGS, *own]))
        self.notes, self.caveats = list(run.notes), list[str]()
        self.modules = named_calls(self.entries.get("modules"))
        self.calls = within([*self.modules.values(), *calls_in(self.entries)])
        # What training saves and what inference loads, by the stem of its file's name.
        self.recoverables = named_calls(self.setting("checkpointer", "recoverables"))
        self.loadables = named_calls(self.setting("pretrainer", "loadables"))
        self.saved = [*self.recoverables.values(), *self.loadables.values()]
        self.scripts = [] if run.weights.repository else find_scripts(run.hparams.parent)
        # In a training run, a pretrainer names only the weights that training began with.
        ran = run.in_checkpoint or bool(self.scripts)
        self.is_training = bool(self.recoverables) and (ran or not self.loadables)
        if not self.is_training:
            self.scripts = []

    def setting(self, entry: str, key: str) -> dict[str, Any]:
        call = self.entries.get(entry)
        value = call.kwargs.get(key) if isinstance(call, Call) else None
        return value if isinstance(value, dict) else {}

    def find(self, *classes: str) -> Call | None:
        """The one entry of these classes that the model uses."""
        for calls in (within(self.modules.values()), within(self.saved), self.calls):
            found = [call for call in calls if call.kind == "new" and call.name in classes]
            if len(found) > 1:
                names = " and ".join(map(self.name, found))
                raise PortError(f"{self.run.hparams} has both {names}. A port takes only one.")
            if found:
                return found[0]
        return None

    def mentions(self, pattern: str) -> bool:
        """Whether the YAML or the training script names such a class or function."""
        names = [call.name for call in self.calls]
        names += [name for script in self.scripts for name in script.called]
        return any(re.fullmatch(pattern, name) for name in names)

    def name(self, call: Call) -> str:
        places = [self.entries, self.modules, *map(children, self.calls)]
        names = (key for place in places for key, value in place.items() if value is call)
        name = next((name for name in names if not name.isdecimal()), call.alias or call.name)
        return re.sub(r"\W", "_", name, flags=re.ASCII)

    def sample_rate(self, resampled: bool = False) -> int:
        """`resampled` is for the interfaces that pass a file through the `audio_normalizer`."""
        normalizer, stated = self.entries.get("audio_normalizer"), self.entries.get("sample_rate")
        rate: Any = 16000 if resampled else None
        if isinstance(normalizer, Call):
            rate = normalizer.kwargs.get("sample_rate", [*normalizer.args, 16000][0])
        if stated not in (None, rate):
            if resampled and normalizer and "sample_rate" not in self.options.settings:
                self.notes.append(f"The rate is the audio_normalizer's {rate}, not {stated} Hz.")
            else:
                if resampled and not self.is_training:
                    self.caveats.append(
                        f"the port takes the sample_rate of {stated} Hz, though SpeechBrain "
                        f"resamples a file to {rate} Hz"
                    )
                rate = stated
        if type(rate) is not int or not MIN_RATE <= rate <= MAX_RATE:
            raise PortError(
                f"{self.run.hparams} gives no valid sample_rate. Add --set sample_rate=16000, or "
                "whichever rate the model was trained at."
            )
        return rate
