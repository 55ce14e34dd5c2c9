"""A file's samples, as FFmpeg decodes them. Where it would lose some in silence, this says so."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import av
import numpy as np

from porting.audio.mixing import Block
from porting.audio.pipe import HEAD_BYTES, Pipe, riff_end
from porting.progress import tell
from weights import PortError

# Only formats that hold their own samples and state their own rate: no playlist, no bare PCM.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,avr,caf,dss,dts,eac3,flac,flv,gsm,iff,ircam,loas,matroska,mov,"
    "mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,ogg,pvf,qcp,rm,shn,sox,tak,tta,voc,w64,wav,wv"
)
AMR_PAUSES = {"amrnb": 8, "amrwb": 9}  # the first type of frame that stands for a pause
G721_IN_WAV = "@\0\0\0"


@contextmanager
def opened(path: str | Path | Pipe) -> Iterator[Any]:
    """Through a file object, so that FFmpeg takes no part of a name for a protocol."""
    if isinstance(path, Pipe):
        with _container(path, path, path.has_no_size) as container:
            yield container
            if not path.has_no_size and _is_more_sound(path.after_riff()):
                raise ValueError("its WAV header gives too small a size")
        return
    if Path(path).exists() and not Path(path).is_file():
        raise PortError(f"{path} is a folder, a pipe or a device, not a recording.")
    with open(path, "rb") as file:
        has_stale_size = _has_stale_size(file)
        with _container(_sized(file), path, has_stale_size) as container:
            yield container


@contextmanager
def _container(file: Any, path: str | Path | Pipe, has_stale_size: bool) -> Iterator[Any]:
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
    if has_stale_size:
        options["ignore_length"] = "1"
    if isinstance(path, Pipe) and riff_end(path.head):
        options["analyzeduration"] = "1"  # the header says it all, and a listener is waiting
    with av.open(file, "r", container_options=options) as container:
        if not container.streams.audio:
            raise PortError(f"{path} has no audio stream.")
        yield container


def _has_stale_size(file: BinaryIO) -> bool:
    """A writer to a pipe, or a recorder that crashed, leaves too small a size in a WAV header."""
    end = riff_end(file.read(HEAD_BYTES))
    file.seek(end)
    return _is_more_sound(file.read(8) if end else b"")


def _is_more_sound(after: bytes) -> bool:
    """By the eight bytes that follow the end which a WAV header gives."""
    if after.startswith(b"RIFF"):
        raise ValueError("it is several WAV files in one")
    return len(after) == 8 and not after.startswith((b"ID3", b"TAG", b"LIST"))


def _sized(file: BinaryIO) -> BinaryIO:
    """FFmpeg writes an AIFF to a pipe with sizes of zero, and then refuses to read it."""
    file.seek(0)
    piped = file.read(11) == b"FORM\0\0\0\0AIF"
    file.seek(0)
    if not piped:
        return file
    head, name, rest = file.read()[8:].partition(b"SSND")
    content = head + name + (len(rest) - 4).to_bytes(4, "big") + rest[4:]
    return io.BytesIO(b"FORM" + len(content).to_bytes(4, "big") + content)


@contextmanager
def _complaints() -> Iterator[list[Any]]:
    """FFmpeg steps over most damage, and only its log tells."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.ERROR)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as lines:
            yield lines
    finally:
        av.logging.set_level(level)


def decoded(container: Any, path: str | Path | Pipe) -> Iterator[Block]:
    """A fault at the end is where the file was cut off. One with sound after it is damage."""
    stream, seconds, broken, reached = container.streams.best("audio"), 0.0, False, 0
    decode = _decoder(stream, path)
    with _complaints() as faults:
        for packet in _without_tags(container.demux(stream), container.format.name):
            try:
                blocks = decode(packet)
            except av.FFmpegError as error:
                faults.append(error)
                blocks = []
            if not seconds and not blocks:  # a capture may start in the middle of a packet
                faults.clear()
            if blocks and packet.size:
                if broken:
                    raise _damaged(path, seconds)
                reached = (packet.pos or reached) + packet.size
            broken |= bool(faults)
            for rate, samples in blocks:
                seconds += samples.shape[1] / rate
                yield rate, samples
    size = path.count if isinstance(path, Pipe) else container.size
    if (broken or faults) and size - reached > max(size // 10, 8192):
        raise _damaged(path, seconds)
    stated = 0 if isinstance(path, Pipe) and path.has_no_size else container.duration or 0
    if broken or faults or stated / av.time_base > seconds + 1:
        tell(f"{path} may be cut off. Using the {seconds:.1f} s of sound that it has.")


def _damaged(path: str | Path | Pipe, seconds: float) -> PortError:
    return PortError(
        f"{path} is damaged and cannot be read whole: it breaks after {seconds:.1f} s. Fetch it "
        "again, or save what is left of it as a new file with ffmpeg."
    )


def _without_tags(packets: Iterator[Any], format_name: str) -> Iterator[Any]:
    """Where MP3 files were joined, FFmpeg passes the tags between them on as sound."""
    tag_end = 0
    for packet in packets:
        if format_name == "mp3" and packet.size:
            if tag := re.match(rb"(?:TAG.{125})?ID3...(....)|TAG", bytes(packet), re.DOTALL):
                size = sum(byte << 7 * i for i, byte in enumerate(reversed(tag[1] or b"")))
                tag_end = max(tag_end, packet.pos + tag.end() + size)
            if packet.pos < tag_end:
                continue
        yield packet


def _decoder(stream: Any, path: str | Path | Pipe) -> Callable[[Any], list[Block]]:
    """The stream's own, but for three cases that FFmpeg gets wrong."""
    codec, name, rate = stream.cctx, stream.cctx.name, stream.cctx.rate
    with io.BytesIO(path.head) if isinstance(path, Pipe) else open(path, "rb") as file:
        big_endian = file.read(4) == b"RIFX" and name.endswith("le")
    if big_endian:
        codec = cast(av.AudioCodecContext, av.CodecContext.create(f"{name[:-2]}be", "r"))
        codec.sample_rate, codec.layout = rate, stream.cctx.layout

    def decode(packet: Any) -> list[Block]:
        if packet.size and name in AMR_PAUSES and bytes(packet)[0] >> 3 & 15 >= AMR_PAUSES[name]:
            return [(rate, np.zeros((1, rate // 50), np.float32))]
        if packet.size and name == "g726" and codec.codec_tag == G721_IN_WAV:
            codes = np.frombuffer(packet, np.uint8)  # the first of two is in the low half
            packet = av.Packet((codes >> 4 | codes << 4).tobytes())
        return [(frame.rate, _samples(frame)) for frame in codec.decode(packet)]

    return decode


_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


def _samples(frame: av.AudioFrame) -> np.ndarray:
    dtype, channels = np.dtype(_TYPES[frame.format.packed.name]), frame.layout.nb_channels
    planes = cast(list[bytes], frame.planes)
    if frame.format.is_planar:
        rows = np.array([np.frombuffer(plane, dtype, frame.samples) for plane in planes])
    else:
        flat = np.frombuffer(planes[0], dtype, frame.samples * channels)
        rows = flat.reshape(-1, channels).T
    samples = rows.astype(np.float32)
    if dtype.kind != "f":
        samples /= 2.0 ** (8 * dtype.itemsize - 1)
    return samples - 1 if dtype.kind == "u" else samples
