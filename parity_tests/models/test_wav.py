"""WAV headers, parsed in the graph and run as the server runs it."""

import io
import struct

import numpy as np
import pytest
import soundfile
import tensorflow as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from porting import PortError, Served
from porting.audio import read_audio
from tf_models.inference.wav import decode_wavs

RATE = 8000
PCM = np.random.default_rng(0).integers(-9000, 9000, 1001).astype("<i2")


def from_wav(wav):
    return dict(zip(("audio", "lengths"), decode_wavs(wav, RATE), strict=True))


@pytest.fixture(scope="module")
def graph():
    spec = tf.TensorSpec([None], tf.string, "wav")
    return tf.function(from_wav, autograph=False).get_concrete_function(spec)


@pytest.fixture(scope="module")
def decode(graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wav")
    tf.saved_model.save(tf.Module(), str(folder), graph)
    served = Served(folder)

    def run(*files):
        found = served.run(wav=list(files))
        return [row[:n] for row, n in zip(found["audio"], found["lengths"], strict=True)]

    return run


def written(samples=PCM, rate=RATE, subtype="PCM_16", container="WAV", **options):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=container, **options)
    return file.getvalue()


def chunk(name, content, size=None):
    size = len(content) if size is None else size
    return name + struct.pack("<I", size) + content + bytes(len(content) % 2)


def form(channels=1, extra=b""):
    return chunk(b"fmt ", struct.pack("<HHIIHH", 1, channels, RATE, 2 * RATE, 2, 16) + extra)


def riff(*chunks, size=None):
    return chunk(b"RIFF", b"WAVE" + b"".join(chunks), size)


DATA, ODD = chunk(b"data", PCM.tobytes()), chunk(b"LIST", b"INFOdata!")
RF64 = written(container="RF64")
HEADERS = {
    "plain": written(),
    "extensible": written(container="WAVEX"),
    "RIFX": written(endian="BIG"),
    "RF64": RF64,
    "RF64 with a chunk after": RF64 + ODD,
    "RF64, piped": RF64[:20] + bytes(24) + RF64[44:],
    **{f"size {size}": riff(form(), chunk(b"data", PCM.tobytes(), size), size=size) for size in (0, 100, 5000, 0x7FFFF000, 0x80000000, 0xFFFFFFFF)},
    "half a sample more": riff(form(), chunk(b"data", PCM.tobytes(), 0)) + b"\1",
    "a longer format": riff(form(extra=bytes(2)), DATA),
    "odd chunks around": riff(ODD, form(), chunk(b"JUNK", b""), ODD, DATA, ODD),
    "an odd chunk without its padding": riff(form(), ODD[:-1], DATA),
    "format after the samples": riff(DATA, form()),
    "a tag after": written() + b"TAG" + b"\xe9" * 125,
    "a cut-off chunk after": riff(form(), DATA, ODD)[:-4],
}  # fmt: skip


@pytest.mark.parametrize("name", HEADERS)
def test_any_header_gives_the_samples(name, decode):
    found, other = decode(HEADERS[name], written(PCM[:7]))
    np.testing.assert_array_equal(found, PCM / 32768)
    np.testing.assert_array_equal(other, PCM[:7] / 32768)


def test_a_file_without_samples_has_length_zero(decode):
    files = [riff(form(2), chunk(b"data", b"")), riff(form(), chunk(b"data", b""), ODD)]
    assert [len(row) for row in decode(*files, riff(form(65535), DATA))] == [0, 0, 0]


def test_channels_are_mixed_as_files_on_disk_are(decode, tmp_path):
    x, y = np.random.default_rng(1).integers(-4000, 4000, (2, 7 * RATE)) * 2
    for channels, wanted in [
        ([x, y], (x + y) / 2),
        ([x, -x // 2], x / 4),
        ([x, y, x, y, x], (3 * x + 2 * y) / 5),
        ([x, -x], x),
        ([x + 9000, 9000 - x], x),
        ([0 * x, x, -x, 0 * x], x / 2),
        ([x, np.where(np.arange(len(x)) < 2 * RATE, x, -x)], x),
    ]:
        (tmp_path / "a.wav").write_bytes(file := written(np.stack(channels, 1).astype(np.int16)))
        np.testing.assert_allclose(decode(file)[0], wanted / 32768, atol=1e-7)
        np.testing.assert_allclose(read_audio(tmp_path / "a.wav", RATE), wanted / 32768, atol=1e-7)


REFUSED = {
    "must be 8000 Hz": [written(rate=16000)],
    "16-bit PCM": [written(subtype=subtype, container=container) for subtype in ("PCM_24", "PCM_U8", "FLOAT", "ULAW") for container in ("WAV", "WAVEX")],
    "not a WAV": [b"", b"RIFF", b"words " * 50, written(container="FLAC"), written(container="AIFF")],
    "cut off or damaged": [*(written()[:n] for n in range(12, 44)), riff(DATA), riff(form(0), DATA), riff(DATA, form())[:-2], riff(chunk(b"JUNK", b"", 0xFFFFFFF8), form(), DATA), riff(bytes(10**7))],
}  # fmt: skip


@pytest.mark.parametrize("message", REFUSED)
def test_anything_else_is_refused_by_name(message, decode):
    for file in REFUSED[message]:
        with pytest.raises(PortError, match=message):
            decode(written(), file)


@pytest.mark.parametrize("shape", [(), (0,), (1, 1), (2, 0)])
def test_the_batch_is_a_list_of_files(shape, graph):
    """Session.run would check the shape in Python. A callable, like the server, does not."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        wav = tf.compat.v1.placeholder(tf.string, [None])
        options = CallableOptions(feed=[wav.name], fetch=[graph(wav)["audio"].name])
        with pytest.raises(tf.errors.InvalidArgumentError, match="list of one or more WAV files"):
            session._make_callable_from_options(options)(np.full(shape, written(), object))


def test_scrambled_headers_give_samples_or_one_of_our_messages(decode):
    rng = np.random.default_rng(2)
    for _ in range(1000):
        file = np.frombuffer(HEADERS[rng.choice(list(HEADERS))], np.uint8).copy()
        file[rng.integers(0, 80, 3)] = rng.choice([0, 1, 127, 128, 255], 3)
        try:
            assert len(decode(file.tobytes())[0]) <= len(file) // 2
        except PortError as error:
            assert any(message in str(error) for message in REFUSED)
