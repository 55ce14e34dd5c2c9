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
CHECKPOINT_SUFFIXES = (".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".pth.tar")
NOT_MODELS = re.compile(r"training_args|optimizer|scheduler|scaler|rng_state|adapter[._]|\.")


@dataclass(frozen=True)
class Folder:
    """A hub repository's files are downloaded as they are asked for."""

    path: Path
    repository: Repository | None = None
    within: str = ""  # its path in the repository, with a last slash

    @classmethod
    def open(cls, name: str, revision: str | None = None) -> Folder:
        if Path(name).expanduser().is_dir():
            return cls(Path(name).expanduser())
        if not HUB_ID.fullmatch(name):
            raise PortError(f"{name} does not exist. Name a folder, a checkpoint file or a hub id.")
        repository = Repository(name, revision, SETTINGS_FILES)
        return cls(repository.path, repository)

    @classmethod
    def of_settings(cls, name: str | Path) -> Folder:
        """What --backbone names: a folder, a hub id or a config.json."""
        return cls(Path(name).parent) if Path(name).is_file() else cls.open(str(name))

    def has(self, name: str) -> bool:
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise PortError(f"{self} names the file {name!r}, which lies outside it.")
        if self.repository:
            return self.within + name in self.repository.files
        return (self.path / name).is_file() or (self.path / name).is_symlink()

    def names(self) -> list[str]:
        """Of its files and folders."""
        if not self.repository:
            return sorted(path.name for path in self.path.iterdir())
        inside = (
            f.removeprefix(self.within) for f in self.repository.files if f.startswith(self.within)
        )
        return sorted({name.partition("/")[0] for name in inside})

    def child(self, name: str) -> Folder:
        return Folder(self.path / name, self.repository, f"{self.within}{name}/")

    @property
    def parent(self) -> Folder:
        return Folder(self.path.absolute().parent, self.repository)

    def checkpoint_files(self) -> list[str]:
        """Those that may hold a model's tensors, whatever they are called."""
        names = (name for name in self.names() if name.endswith(CHECKPOINT_SUFFIXES))
        return [name for name in names if self.has(name) and not NOT_MODELS.match(name)]

    def find(self, *names: str) -> Path | None:
        """The first of these files that exists."""
        if (name := next(filter(self.has, names), None)) is None:
            return None
        if self.repository:
            self.repository.fetch(self.within + name)
        return check_file(self.path / name)

    def need(self, *names: str) -> Path:
        if path := self.find(*names):
            return path
        raise PortError(f"{' or '.join(names)} is missing from {self}. {FETCH_AGAIN}")

    def __str__(self) -> str:
        if self.repository:
            return f"{self.repository.name}/{self.within}".removesuffix("/")
        return str(self.path)
