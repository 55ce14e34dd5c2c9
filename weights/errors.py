"""The one error that users are meant to see."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager


class PortError(ValueError):
    """The job cannot be done. The message names the cause and the cure."""


@contextmanager
def explained(problem: str, cure: str) -> Iterator[None]:
    """Turn whatever a library raises on bad input into a PortError."""
    try:
        yield
    except PortError, MemoryError, ImportError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        raise PortError(f"{problem} ({reason}). {cure}") from error


def mismatches(wanted: Mapping[str, Sequence[int]], found: Mapping[str, Sequence[int]]) -> str:
    """One line for each tensor that is missing, extra or mis-shaped; empty when all agree."""
    lines = [f"missing: {name} {list(wanted[name])}" for name in wanted if name not in found]
    lines += [f"extra: {name} {list(found[name])}" for name in found if name not in wanted]
    lines += [
        f"wrong shape: {name} is {list(found[name])}, expected {list(shape)}"
        for name, shape in wanted.items()
        if name in found and tuple(found[name]) != tuple(shape)
    ]
    return "".join(f"\n  {line}" for line in lines)
