"""What a checkpoint may not say about itself, as the user gives it."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weights import PortError


@dataclass(frozen=True)
class Options:
    hparams: str | Path | None = None
    backbone: str | Path | None = None
    vocabulary: str | Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    chain: str | Sequence[str] = ()  # layers' names, in a list or between commas
    revision: str | None = None

    @property
    def chain_names(self) -> list[str]:
        names = self.chain.split(",") if isinstance(self.chain, str) else self.chain
        return [name.strip() for name in names if name.strip()]

    def flags(self) -> list[str]:
        """The same options as they are written on the command line."""
        given = vars(self) | {"settings": None, "chain": ",".join(self.chain_names)}
        flags = [f"--{name}={value}" for name, value in given.items() if value]
        return flags + [f"--set={k}={json.dumps(v, default=str)}" for k, v in self.settings.items()]

    def picked(self, *names: str) -> dict[str, Any]:
        return {name: self.settings[name] for name in names if name in self.settings}

    def only(self, settings: Collection[str], *flags: str) -> None:
        """Refuse whatever this source would ignore."""
        if unknown := sorted(set(self.settings) - set(settings)):
            raise PortError(
                f"This source has no setting {', '.join(unknown)}. "
                f"--set takes: {', '.join(settings) or 'nothing here'}."
            )
        for flag in ("vocabulary", "chain"):
            if getattr(self, flag) and flag not in flags:
                raise PortError(f"This source has no use for --{flag}. Leave it out.")
