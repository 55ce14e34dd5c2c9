import gc
import os
import tempfile
from functools import cache, partial
from pathlib import Path

import pytest
from filelock import FileLock

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

import porting
import weights
from parity_tests.checkpoints import KINDS
from porting import cli

gc.set_threshold(100_000)  # as the command does


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """once(name, make) is the path that `make(folder)` gave, to whichever worker asked first."""
    root = tmp_path_factory.getbasetemp()
    root = root if worker_id == "master" else root.parent
    root = Path(os.environ.get("PORT_WEIGHTS_FIXTURES", root))

    def made(name, make):
        note = root / f"{name}.path"
        with FileLock(root / f"{name}.lock"):
            if not note.exists():
                note.write_text(str(make(Path(tempfile.mkdtemp(prefix=name, dir=root)))))
        return Path(note.read_text())

    return made


@pytest.fixture(scope="session")
def source(once):
    """source(kind) is the path of a small checkpoint. Copy it before changing it."""
    demo = weights.DEMO / "sepformer-tiny"
    return lambda kind: demo if kind == "demo" else once(kind, KINDS[kind])


@pytest.fixture(scope="session")
def port(source, once):
    """port(kind) is the folder that `convert` wrote for it."""

    def convert(kind, out):
        report = porting.convert(source(kind), out)
        assert report.passed, str(report)
        return out

    return lambda kind: once(f"{kind}-port", partial(convert, kind))


@pytest.fixture(scope="session")
def served(port):
    return cache(lambda kind: porting.Served(port(kind) / "serving" / "1"))


@pytest.fixture(scope="session")
def shared():
    """Third-party configs, speech and a full-size checkpoint, which the project cannot ship."""
    if not (folder := os.environ.get("PORT_WEIGHTS_DATA")):
        pytest.skip("PORT_WEIGHTS_DATA is not set")
    return Path(folder)


@pytest.fixture
def command(capsys):
    """Run the command line in this process: (exit status, stdout, stderr)."""

    def run(*words):
        capsys.readouterr()
        return cli.main(list(map(str, words))), *capsys.readouterr()

    return run


@pytest.fixture
def refused(command):
    """Run a command that must end with status 2, and give its one message."""

    def run(*words):
        status, _, errors = command(*words)
        assert status == 2, errors
        assert errors.count("error: ") == 1
        assert "Traceback" not in errors
        assert "--verbose" not in errors, "the failure had no message of its own"
        return errors.partition("error: ")[2]

    return run
