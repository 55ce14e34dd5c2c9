"""What a checkpoint may not say about itself, as the user gives it."""

from collections.abc import Collection, Mapping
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

    def flags(self) -> list[str]:
        """The same options as they are written on the command line."""
        given = {name: value for name, value in vars(self).items() if value and name != "settings"}
        flags = [f"--{name}={value}" for name, value in given.items()]
        return flags + [f"--set={name}={value}" for name, value in self.settings.items()]

    def only_settings(self, known: Collection[str]) -> None:
        if unknown := sorted(set(self.settings) - set(known)):
            raise PortError(
                f"This source has no setting {', '.join(unknown)}. "
                f"--set takes: {', '.join(known) or 'nothing here'}."
            )
