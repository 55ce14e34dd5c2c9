import json
import socket

import numpy as np
import pytest
import soundfile

from parity_tests.helpers import clip
from parity_tests.server_double import serve
from porting import Client, PortError
from porting.runners.batches import padded
from tf_models.metrics import relative_error

pytestmark = pytest.mark.parametrize("scheme", ["http", "grpc"])


@pytest.fixture(scope="module")
def separator(port):
    with serve(port("sepformer") / "serving") as urls:
        yield urls


def test_clips_of_unequal_length_and_a_reply_over_4_mib(scheme, separator, served):
    clips = [clip(4000), clip(70 * 8000)]
    for audio, row in zip(clips, Client(separator[scheme]).predict(clips), strict=True):
        assert (
            relative_error(row["sources"], served("sepformer").run(**padded([audio]))["sources"][0])
            < 1e-5
        )


def test_errors_name_their_cause(scheme, separator):
    with pytest.raises(PortError, match="too short"):
        Client(separator[scheme]).predict([np.zeros(3)])
    with pytest.raises(PortError, match="not found"):
        Client(f"{separator[scheme]}/other").predict([np.zeros(300)])
    with socket.socket() as closed:  # bound, so it is ours, and not listening
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(PortError, match="127.0.0.1"):
            Client(f"{scheme}://127.0.0.1:{closed.getsockname()[1]}").predict([np.zeros(300)])


def test_parity_checks_a_live_endpoint(scheme, separator, source, port, command, tmp_path):
    status, out, _ = command(
        "parity", source("sepformer"), port("sepformer"), "--server", separator[scheme]
    )
    assert status == 0 and "(server)" in out
    with serve(port("resepformer") / "serving") as wrong:
        assert (
            command("parity", source("sepformer"), port("sepformer"), "--server", wrong[scheme])[0]
            == 1
        )


@pytest.mark.parametrize("kind", ["ctc", "speechbrain-classifier"])
def test_run_gives_the_local_answer(scheme, kind, port, command, tmp_path):
    soundfile.write(tmp_path / "a.wav", clip(9000), 16000)
    words = ["run", port(kind), tmp_path / "a.wav", "--json"]
    with serve(port(kind) / "serving") as urls:
        status, out, _ = command(*words, "--server", urls[scheme])
    assert status == 0 and json.loads(out) == json.loads(command(*words)[1])
