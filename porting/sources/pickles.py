"""Stand-ins for the objects that training code pickles beside its tensors, such as its settings.

A stand-in only remembers what it was made from. So a file can be read, and written again, without
running or even having the classes that it names.
"""

import copyreg
import pickle
import pickletools
import zipfile
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, ClassVar

import torch

from porting.sources import unzipped
from porting.sources.internals import PythonPickler

# Plain data of these packages is pickled as a call. Any other call is refused.
DATA_PACKAGES = {
    "argparse", "collections", "datetime", "fairseq", "numpy", "omegaconf", "pathlib",
    "transformers", "types", "typing",
}  # fmt: skip
DICTS = {"AttributeDict", "EasyDict", "defaultdict"}  # torch fills only dicts that it knows
MAX_DEPTH = 8


class CallRefused(Exception):
    """Its argument is the name of the function."""


class StandIn:
    named: ClassVar[str]  # the original's module and name, as the pickle has them
    arguments: tuple[Any, ...]
    state: Any = None
    called = False

    def __new__(cls, *arguments: Any) -> Any:
        if cls.__name__ in DICTS:
            mapping: Any = OrderedDict()
            mapping.made_by = cls, arguments
            return mapping
        self = super().__new__(cls)
        self.arguments = arguments
        return self

    def __init__(self, *_: Any) -> None:
        if self.named.replace(" ", ".").partition(".")[0] not in DATA_PACKAGES:
            raise CallRefused(self.named.replace(" ", "."))
        self.called = True

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __reduce__(self) -> tuple[Any, ...]:
        if self.called:
            return type(self), self.arguments, self.state
        return copyreg.__newobj__, (type(self), *self.arguments), self.state  # type: ignore[attr-defined]


def _opcodes(path: Path) -> Iterator[tuple[str, Any]]:
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if is_zip := zipfile.is_zipfile(path):
            archive = stack.enter_context(zipfile.ZipFile(path))
            if not (names := [n for n in archive.namelist() if n.endswith("data.pkl")]):
                raise ValueError("it is not a PyTorch file")
            file = archive.open(names[0])
        try:
            if not is_zip:
                unzipped.skip_headers(file)
            yield from ((opcode.name, value) for opcode, value, _ in pickletools.genops(file))
        except ValueError as error:
            raise ValueError("it is not a PyTorch file") from error


def protocol(path: Path) -> int:
    name, value = next(_opcodes(path))
    return value if name == "PROTO" else 0


def load(path: Path) -> Any:
    """Whatever torch's own safe loader knows is real. All else is a stand-in."""
    stand_ins = []
    for named in {value for name, value in _opcodes(path) if name == "GLOBAL"}:
        module, _, name = named.partition(" ")
        kind = type(name, (StandIn,), {"named": named})
        if module == "__builtin__":  # torch looks these up under their names in Python 3
            module, name = "builtins", {"unicode": "str", "long": "int"}.get(name, name)
        stand_ins.append((kind, f"{module}.{name}"))
    with torch.serialization.safe_globals(stand_ins):
        if zipfile.is_zipfile(path):
            return torch.load(path, map_location="cpu", weights_only=True)
        with path.open("rb") as file:
            return unzipped.load(file)


class _Pickler(PythonPickler):
    def save_global(self, obj: Any, name: str | None = None) -> None:
        if isinstance(obj, type) and issubclass(obj, StandIn):
            self.write(pickle.GLOBAL + obj.named.replace(" ", "\n").encode() + b"\n")
            self.memoize(obj)
        else:
            super().save_global(obj, name)

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is OrderedDict and hasattr(obj, "made_by"):
            return *obj.made_by, None, None, iter(obj.items())
        return NotImplemented


def save(content: Any, path: Path) -> None:
    """Each stand-in is written as its original."""
    torch.save(content, path, SimpleNamespace(__name__="pickle", Pickler=_Pickler))


def settings_of(value: Any) -> dict[str, Any]:
    """One level of a dict, an argparse.Namespace or an OmegaConf; empty for anything else."""
    value = _content(value)
    items = value.items() if isinstance(value, Mapping) else ()
    return {key: _content(item) for key, item in items}


def _content(value: Any) -> Any:
    for _ in range(MAX_DEPTH):
        if not isinstance(value, StandIn):
            break
        if isinstance(value.state, dict) and not value.called:  # OmegaConf's nodes wrap a value
            value = value.state.get("_content", value.state.get("_val", value.state))
        else:  # a member of an enum
            value = value.arguments[0] if value.arguments else value.state
    if isinstance(value, list):
        return [_content(item) if isinstance(item, StandIn) else item for item in value]
    return value
