"""Write results so that a crash loses nothing and no one else's file is overwritten.

Files are made in a hidden staging folder and renamed into place under a lock on the folder.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from porting.store.versions import newest_version
from weights import PortError
from weights.ledger import Ledger

STAGING = ".staging-"


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """The system drops the lock when its process dies, so none is ever stale."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(handle)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A private folder on the same file system. Those of killed runs are swept away."""
    if folder.exists() and not folder.is_dir():
        raise PortError(f"{folder} is a file, not a folder. Choose another place with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with locked(folder):
            for old in folder.glob(f"{STAGING}*.port-weights"):
                try:
                    with locked(old, wait=False):
                        shutil.rmtree(old, ignore_errors=True)
                except OSError:
                    continue  # in use, or just gone
            stage = Path(tempfile.mkdtemp(".port-weights", STAGING, folder))
            stack.enter_context(locked(stage))
        stack.callback(shutil.rmtree, stage, ignore_errors=True)
        yield stage


def check_free(ledger: Ledger, names: Iterable[str]) -> None:
    taken = [n for n in names if os.path.lexists(ledger.folder / n) and not ledger.is_ours(n)]
    if taken:
        raise PortError(
            f"{ledger.folder} already holds {', '.join(taken)}, which port-weights did not write "
            "or which has been changed since. Move it away, or choose another folder with -o."
        )


def publish(stage: Path, ledger: Ledger, names: Iterable[str]) -> list[Path]:
    """Move staged files into the ledger's folder. The caller holds that folder's lock."""
    names = list(names)
    check_free(ledger, names)
    for name in names:
        ledger.record(name, stage / name)
        (ledger.folder / name).parent.mkdir(parents=True, exist_ok=True)
    return [(stage / name).replace(ledger.folder / name) for name in names]


def publish_version(staged: Path, base: Path) -> Path:
    """Give a complete version the next number. The server never sees it half-written."""
    base.mkdir(exist_ok=True)
    newest = newest_version(base)
    return staged.rename(base / str(int(newest.name) + 1 if newest else 1))
