"""Write so that a crash leaves nothing half-written.

Files are made in a hidden staging folder and renamed into place under a lock on the folder.
"""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from weights import PortError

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
