"""A model's folder, on disk or on the hub."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from porting.sources.files import FETCH_AGAIN, check_file
from porting.sources.hub import Repository
from weights import PortError

HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
# Small, and nearly always needed, so fetched together.
SETTINGS_FILES = ("hyperparams.yaml", "*config.json", "vocab.json", "*tokens*.json")


@dataclass(frozen=True)
class Folder:
    """A hub repository's files are downloaded as they are asked for."""

    path: Path
    repository: Repository | None = None

    @classmethod
    def open(cls, name: str, revision: str | None = None) -> "Folder":
        if Path(name).expanduser().is_dir():
            return cls(Path(name).expanduser())
        if not HUB_ID.fullmatch(name):
            raise PortError(f"{name} does not exist. Name a folder, a checkpoint file or a hub id.")
        repository = Repository(name, revision, SETTINGS_FILES)
        return cls(repository.path, repository)

    def has(self, name: str) -> bool:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise PortError(f"{self} names the file {name!r}, which lies outside it.")
        if self.repository:
            return name in self.repository.files
        return (self.path / name).is_file() or (self.path / name).is_symlink()

    def find(self, *names: str) -> Path | None:
        """The first of these files that exists."""
        if (name := next(filter(self.has, names), None)) is None:
            return None
        if self.repository:
            self.repository.fetch(name)
        return check_file(self.path / name)

    def need(self, *names: str) -> Path:
        if path := self.find(*names):
            return path
        raise PortError(f"{' or '.join(names)} is missing from {self}. {FETCH_AGAIN}")

    def __str__(self) -> str:
        return self.repository.name if self.repository else str(self.path)
