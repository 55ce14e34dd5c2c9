"""Choose what runs the port that a user names. Needs no torch."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from porting.progress import tell
from porting.runners import Runner
from porting.runners.client import Client
from porting.runners.served import Served
from porting.store.port import Port
from porting.store.versions import description_of, numbered
from weights import Description, PortError
from weights.folder import weight_files
from weights.lite_facts import names_lite


@contextmanager
def open_runner(path: Path, server: str | None) -> Iterator[tuple[Runner, Description]]:
    """`path` may also be a serving version, a server's folder of them, or a .tflite file."""
    if names_lite(path):
        if server:
            raise PortError("A .tflite file runs here, not on a server. Leave --server out.")
        from porting.runners.lite_file import LiteFile

        file = LiteFile(path)
        from porting.runners.lite_port import LitePort

        yield LitePort(file), file.facts.description
        return
    client = Client(server) if server else None
    versions = [path] if (path / "saved_model.pb").is_file() else numbered(path)
    if versions and not weight_files(path):
        yield client or Served(versions[0], quick_start=True), description_of(versions[0])
        return
    port = Port(path)
    port.refuse_if_failed()
    if port.version:
        yield client or Served(port.version, quick_start=True), description_of(port.version)
    elif client:
        yield client, port.read().description
    else:
        import tf_models
        from tf_models.export.saved_model import write_version
        from tf_models.optimise import optimise

        tell(f"Preparing {port.file}")
        with tempfile.TemporaryDirectory() as folder:
            version = Path(folder, "1")
            write_version(optimise(tf_models.load(port.file)), version, model_id="")
            yield Served(version, quick_start=True), description_of(version)
