"""Reading the recordings that people have. Every file is written here."""

import io
import os
import select
import socket
import struct
import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import av
import numpy as np
import pytest
import soundfile
from PIL import Image

from porting import PortError, audio, progress
from porting.audio import estimated_seconds, is_recording, read_audio
from porting.voices import voices

RATE = 16000


def sweep(seconds, rate):
    """The same sound at any rate, and no two moments alike."""
    t = np.arange(round(seconds * rate)) / rate
    return (0.3 * np.sin(2 * np.pi * (200 * t + 40 * t * t))).astype(np.float32)


def written(samples, rate=RATE, subtype="PCM_16", container="WAV", **options):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=container, **options)
    return file.getvalue()


@cache
def encoded(container, codec, seconds=6, rate=48000, layout="mono", pipe=False, video=False, pause=0, vbr=False, **options):  # fmt: skip
    file = io.BytesIO()
    with av.open(SimpleNamespace(write=file.write) if pipe else file, "w", container, options) as out:  # fmt: skip
        if video:
            pictures = out.add_stream("mpeg4", 5, width=32, height=32)
        if codec:
            quality = {"abr": "1"} if vbr else {}
            stream = out.add_stream(codec, rate, quality, layout=layout)
        if video:
            for _ in range(5 * seconds):
                out.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))))
            out.mux(pictures.encode())
        if codec:
            samples = np.tile(sweep(seconds, rate), (stream.cctx.layout.nb_channels, 1))
            if vbr:  # a noisy opening takes more bits than the rest
                samples[:, : rate // 2] += np.random.default_rng(0).normal(0, 0.03, rate // 2)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
            frame.rate, frame.pts = rate, 0
            packets = [*stream.encode(frame), *stream.encode()]
            for packet in packets[len(packets) // 2 :] if pause else []:
                packet.pts = packet.dts = packet.pts + int(pause / packet.time_base)
            out.mux(packets)
    return file.getvalue()


def wav(seconds=6, rate=RATE, *args, **options):
    return written(sweep(seconds, rate), rate, *args, **options)


def vorbis(seconds=6, rate=RATE, channels=1):
    """With noise, so that it fills several pages."""
    samples = sweep(seconds, rate)
    samples += np.random.default_rng(0).normal(0, 0.01, len(samples))
    return written(np.stack([samples] * channels, 1), rate, "VORBIS", "OGG", compression_level=0)


def sized(data, size):
    return data[:4] + struct.pack("<I", size) + data[8:40] + struct.pack("<I", size) + data[44:]


def id3(size):
    content = np.random.default_rng(0).bytes(size)
    return b"ID3\4\0\0" + bytes(size >> shift & 127 for shift in (21, 14, 7, 0)) + content


ID3V1 = b"TAG" + b"a title".ljust(125, b"\0")


@pytest.fixture
def told(monkeypatch):
    monkeypatch.setattr(progress, "listeners", [(messages := []).append])
    return messages


@pytest.fixture
def read(tmp_path):
    def run(data, rate=RATE, max_seconds=None, name="recording"):
        (tmp_path / name).write_bytes(data)
        return read_audio(tmp_path / name, rate, max_seconds)

    return run


def likeness(found, wanted):
    """The correlation, at the best delay of up to 0.15 s: codecs start late."""
    size = len(found) + len(wanted)
    products = np.fft.irfft(np.fft.rfft(found, size) * np.fft.rfft(wanted, size).conj(), size)
    return products[np.arange(-2400, 2400)].max() / np.sum(wanted**2.0)


def assert_sweep(found, seconds, slack=0.05):
    assert found.dtype == np.float32
    assert len(found) / RATE == pytest.approx(seconds, abs=slack)
    assert likeness(found, sweep(seconds, RATE)) == pytest.approx(1, abs=0.07)


FILES = {
    "m4a": lambda: encoded("ipod", "aac"),
    "m4a, ALAC": lambda: encoded("ipod", "alac"),
    "mp4 with video": lambda: encoded("mp4", "aac", video=True, layout="stereo"),
    "mp4 in fragments": lambda: encoded("mp4", "aac", pipe=True, movflags="empty_moov", frag_duration="500000"),
    "webm": lambda: encoded("webm", "libopus"),
    "webm, piped": lambda: encoded("webm", "libopus", pipe=True),
    "webm, paused for a day": lambda: encoded("webm", "libopus", pause=86400),
    "mkv with video": lambda: encoded("matroska", "flac", video=True),
    "aac": lambda: encoded("adts", "aac"),
    "ts": lambda: encoded("mpegts", "aac"),
    "opus": lambda: encoded("ogg", "libopus"),
    "vorbis": vorbis,
    "mp3": lambda: encoded("mp3", "mp3"),
    "mp3 with padding": lambda: encoded("mp3", "mp3") + bytes(5000),
    "aac with tags": lambda: id3(100) + encoded("adts", "aac") + ID3V1,
    "mp3 with large tags": lambda: id3(2_000_000) + encoded("mp3", "mp3") + ID3V1,
    "mp3, VBR without Xing": lambda: encoded("mp3", "mp3", vbr=True, write_xing="0"),
    "flac": lambda: wav(6, RATE, "PCM_16", "FLAC"),
    "wav with a title in Latin-1": lambda: wav(6, RATE) + b"LIST\x10\0\0\0INFOINAM\x04\0\0\0caf\xe9",
    "mp3 with a title in Latin-1": lambda: encoded("mp3", "mp3") + ID3V1.replace(b"e", b"\xe9"),
    "flac with tags": lambda: id3(100) + wav(6, RATE, "PCM_16", "FLAC") + ID3V1,
    "flac, piped": lambda: encoded("flac", "flac", pipe=True),
    "aiff, piped": lambda: encoded("aiff", "pcm_s16be", pipe=True),
    "au, piped": lambda: encoded("au", "pcm_s16be", pipe=True),
    "caf, piped": lambda: encoded("caf", "pcm_s16be", pipe=True),
    "rf64, piped": lambda: encoded("wav", "pcm_s16le", pipe=True, rf64="always"),
    "wav, piped": lambda: encoded("wav", "pcm_s16le", pipe=True),
    "wav": wav,
    "wav of size 0": lambda: sized(wav(), 0),
    "wav of sox's unknown size": lambda: sized(wav(), 0x7FFFF000),
    "wav whose recorder crashed": lambda: sized(wav(), 32000),
    "aiff": lambda: wav(6, RATE, "PCM_16", "AIFF"),
    "sph": lambda: wav(6, RATE, "PCM_16", "NIST"),
    "ADPCM wav": lambda: wav(6, RATE, "MS_ADPCM"),
    "raw gsm": lambda: wav(6, 8000, "GSM610", "RAW"),
    "G.722 wav": lambda: encoded("wav", "g722", rate=16000),
    "G.726 wav": lambda: encoded("wav", "g726", rate=8000),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_a_whole_file_is_read_whole(name, read, told, tmp_path):
    assert_sweep(read(FILES[name]()), 6)
    assert not told or name in ("mp3 with padding", "flac with tags", "webm, paused for a day")
    assert is_recording(tmp_path / "recording")


@pytest.mark.parametrize(
    ("container", "subtype", "options"),
    [
        *[("WAV", subtype, {}) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW", "GSM610")],
        *[(container, "PCM_24", {}) for container in ("WAVEX", "NIST", "CAF", "W64", "RF64", "AU", "AIFF", "FLAC")],
        *[("WAV", subtype, {"endian": "BIG"}) for subtype in ("PCM_16", "PCM_24", "FLOAT")],
        ("NIST", "ULAW", {}), ("NIST", "PCM_16", {"endian": "BIG"}), ("AIFF", "FLOAT", {}), ("AIFF", "PCM_S8", {}), ("IRCAM", "PCM_16", {}),
    ],
)  # fmt: skip
def test_samples_are_those_that_libsndfile_reads(container, subtype, options, read, told):
    data = written(sweep(2, 8000), 8000, subtype, container, **options)
    wanted = soundfile.read(io.BytesIO(data), 16000, dtype="float32")[0]
    np.testing.assert_allclose(read(data, 8000), wanted, atol=1e-7)
    assert not told


@pytest.mark.parametrize("container", ["WAV", "AU"])
def test_g721_is_read_in_its_own_bit_order(container, read):
    speech = voices(8000)[0]
    found = read(written(speech, 8000, "G721_32", container), 8000)
    # FFmpeg's decoder does not track libsndfile's encoder exactly. The wrong order gives 0.99.
    assert np.std(found[: len(speech)] - speech) < 0.25 * np.std(speech)


@pytest.mark.parametrize(("magic", "speech"), [(b"#!AMR\n", b"\x3c" + b"\x55" * 31), (b"#!AMR-WB\n", b"\x44" + b"\x55" * 60)])  # fmt: skip
def test_amr_keeps_its_pauses(magic, speech, read, told):
    found = read(magic + speech * 50 + b"\x7c" * 50 + speech * 50).reshape(3, RATE)
    assert found[0].any() and found[2].any() and np.abs(found[1, 2000:-2000]).max() < 1e-6
    assert not told


JOINED = {
    "vorbis": lambda: (vorbis(3.3), vorbis(5.4)),
    "opus": lambda: (encoded("ogg", "libopus", 3.3), encoded("ogg", "libopus", 5.4)),
    "mp3": lambda: (encoded("mp3", "mp3", 3.3), encoded("mp3", "mp3", 5.4)),
    "mp3 without tags": lambda: (wav(3.3, RATE, None, "MP3"), wav(5.4, RATE, None, "MP3")),
    "mp3 with covers": lambda: (encoded("mp3", "mp3", 3.3) + ID3V1, id3(50_000) + encoded("mp3", "mp3", 5.4, 22050, "stereo") + ID3V1),
    "flac": lambda: (wav(3.3, RATE, None, "FLAC"), wav(5.4, RATE, None, "FLAC")),
}  # fmt: skip


@pytest.mark.parametrize("name", JOINED)
def test_joined_files_follow_each_other(name, read, told):
    found = read(b"".join(JOINED[name]()))
    assert len(found) / RATE == pytest.approx(8.7, abs=0.15)  # an MP3's padding stays in the join
    assert_sweep(found[: round(3.3 * RATE)], 3.3)
    assert_sweep(found[-round(5.4 * RATE) :], 5.4)


def test_joins_that_ffmpeg_cannot_follow_are_refused(read):
    for parts in ((vorbis(3.3), vorbis(5.4, 44100, 2)), (wav(3.3), wav(5.4, 8000))):
        with pytest.raises(PortError, match="cannot be read whole"):
            read(b"".join(parts))


def test_chunks_and_tags_after_the_samples_are_not_sound(read):
    for tail in (b"LIST\5\0\0\0INFO!\0", ID3V1, id3(500), b"\0"):
        np.testing.assert_array_equal(read(wav(1) + tail), read(wav(1)))
    assert len(read(wav(0))) == 0


CUT = ["mp3", "flac", "flac, piped", "wav", "aiff", "sph", "vorbis", "opus", "webm", "webm, piped", "aac", "mp4 in fragments", "mkv with video"]  # fmt: skip


@pytest.mark.parametrize("name", CUT)
def test_a_cut_off_file_gives_what_it_has(name, read, told):
    data = FILES[name]()
    whole, found = read(data), read(data[: len(data) * 2 // 3 + 1])
    assert 2.5 < len(found) / RATE < 4.6
    np.testing.assert_allclose(found[:-1000], whole[: len(found) - 1000], atol=1e-4)
    unmarked = name in ("vorbis", "opus", "wav")  # to FFmpeg they look whole
    assert unmarked or f"cut off. Using the {len(found) / RATE:.1f} s" in told[0]


def test_an_mp4_cut_off_before_its_index_is_explained(read):
    with pytest.raises(PortError, match="cut off"):
        read(FILES["m4a"]()[:20000])


@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
@pytest.mark.parametrize("name", ["mp3", "flac", "flac, piped", "vorbis", "opus", "webm", "webm, piped", "aac", "m4a", "mp4 in fragments", "ts"])  # fmt: skip
def test_damage_in_the_middle_is_refused(name, filler, read):
    data = FILES[name]()
    middle = len(data) // 2
    data = data[:middle] + filler(2000) + data[middle + 2000 :]
    with pytest.raises(PortError, match="damaged and cannot be read whole"):
        read(data)


def test_video_without_sound(read):
    with pytest.raises(PortError, match="has no audio stream"):
        read(encoded("mp4", None, video=True), name="a.mp4")


@pytest.mark.parametrize("name", ["a.raw", "a.pcm", "a.sw", "a.ul", "a.al", "a.sln", "a.wav", "a.mp3"])  # fmt: skip
def test_samples_without_a_header_are_refused(name, read):
    for level in (1, 0.01, 0.001):
        with pytest.raises(PortError, match="cannot be read whole"):
            read(written(level * voices(RATE)[0], container="RAW"), name=name)


def test_a_playlist_opens_nothing_else(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.aac").write_bytes(FILES["aac"]())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/other.aac"
        for target in ("other.aac", tmp_path / "other.aac", url):
            for suffix, text in {
                "ffconcat": f"ffconcat version 1.0\nfile {target}\n",
                "m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{target}\n#EXT-X-ENDLIST\n",
            }.items():
                for name in (f"list.{suffix}", "list.wav"):
                    with pytest.raises(PortError, match="A playlist"):
                        read(text.encode(), name=name)
                    assert estimated_seconds(name) == 0
                assert not is_recording(tmp_path / f"list.{suffix}")
        with pytest.raises(PortError, match="No such file"):
            read_audio(url, RATE)
        assert not select.select([listener], [], [], 0)[0]


@pytest.mark.parametrize("name", ["12:30.wav", "concat:a|b", "pipe:0", "-", "%d.wav", "wrong.mp3", os.fsdecode(b"caf\xe9.wav")])  # fmt: skip
def test_a_name_is_only_a_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(wav(2))
    assert_sweep(read_audio(name, RATE), 2, 0)
    assert estimated_seconds(name) == 2


def test_what_is_not_a_recording(tmp_path):
    (tmp_path / "notes.txt").write_text("some words\n" * 500)
    (tmp_path / "empty").touch()
    for name in ("a.png", "a.jpg", "a.gif", "a.webp"):
        Image.new("RGB", (40, 40)).save(tmp_path / name)
    for path in tmp_path.iterdir():
        assert not is_recording(path), path
    (tmp_path / "folder.wav").mkdir()
    os.mkfifo(tmp_path / "pipe.wav")
    for path in [*tmp_path.iterdir(), tmp_path / "absent.wav"]:
        with pytest.raises(PortError, match=path.name):
            read_audio(path, RATE)
    (tmp_path / "broken.WAV").write_bytes(wav()[:30])
    assert is_recording(tmp_path / "broken.WAV")


def test_seven_hours_are_refused_before_they_are_decoded(tmp_path, monkeypatch):
    with open(path := tmp_path / "long.wav", "wb") as file:
        file.write(sized(wav(1, 1000), 7 * 3600 * 2000))
        file.truncate(7 * 3600 * 2000)
    assert len(read_audio(path, RATE, 3)) == 3 * RATE
    monkeypatch.delattr(audio, "decoded")
    with pytest.raises(PortError, match="limit of 6 hours"):
        read_audio(path, RATE)


def test_the_limit_goes_by_samples(read, monkeypatch):
    assert_sweep(read(FILES["webm, paused for a day"]()), 6)
    monkeypatch.setattr(audio, "MAX_SECONDS", 7)
    with pytest.raises(PortError, match="past the limit"):
        read(FILES["opus"]() * 2)
    assert_sweep(read(sized(wav(), 10**9)), 6)


def test_channels_are_averaged_exactly(read):
    first, second = voices(RATE)
    many = [np.roll(first, 999 * i) for i in range(12)]
    for channels in ([first, second], [first, 0 * first], [first, -0.3 * first], many):
        samples = np.stack(channels, 1)
        found = read(written(samples, subtype="FLOAT"))
        np.testing.assert_allclose(found, samples.mean(1), rtol=0, atol=1e-7 * (len(channels) > 2))


def test_channels_that_cancel_keep_their_sound(read):
    x = sweep(9, RATE)
    for channels, wanted in [
        ([x, -x], x),
        ([0.8 * x, -x], 0.9 * x),
        ([x + 0.5, 0.5 - x], x),
        ([0 * x, x, -x, 0 * x], x / 2),
        ([x, np.where(np.arange(len(x)) < 4 * RATE, x, -x)], x),
    ]:
        found = read(written(np.stack(channels, 1), subtype="FLOAT"))
        np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_no_framework_is_imported():
    code = "import sys, porting.audio; sys.exit(bool({'tensorflow', 'torch', 'soundfile'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
