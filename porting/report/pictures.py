"""Images and sound for the HTML report, as data URLs."""

import base64
import io

import numpy as np
import soundfile
from PIL import Image
from scipy.signal import spectrogram as _spectrogram

MAX_WIDTH, MAX_HEIGHT = 480, 160
RAMP = np.array([(13, 17, 48), (84, 39, 143), (203, 70, 121), (251, 159, 58), (252, 250, 190)])


def _url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _image(levels: np.ndarray) -> str:
    """`levels` is [x, y] in 0..1. Cells keep their maximum, so that one bad frame stays visible."""
    for axis, limit in enumerate((MAX_WIDTH, MAX_HEIGHT)):
        starts = np.unique(np.linspace(0, levels.shape[axis], limit, endpoint=False).astype(int))
        levels = np.maximum.reduceat(levels, starts, axis)
    stops = np.linspace(0, 1, len(RAMP))
    pixels = np.stack([np.interp(levels.T[::-1], stops, channel) for channel in RAMP.T], -1)
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
    return _url("image/png", file.getvalue())


def heat_maps(expected: np.ndarray, found: np.ndarray) -> list[tuple[str, str]]:
    """Captions and images of both tensors, on one scale, and of their difference, on its own."""
    a, b = (x.reshape(-1, x.shape[-1] if x.ndim else 1) for x in (expected, found))
    with np.errstate(all="ignore"):
        gap = np.abs(a - b)
        largest = gap[np.isfinite(gap)].max(initial=0.0)
        scale = np.abs(np.nan_to_num(a)).max()
        views = [("Source", np.abs(a) / scale), ("Port", np.abs(b) / scale)]
        views.append((f"Difference, up to {largest:.2g}", gap / largest))
        return [
            (caption, _image(np.sqrt(np.nan_to_num(x, nan=1.0).clip(0, 1)))) for caption, x in views
        ]


def spectrogram(audio: np.ndarray) -> str:
    size = min(256, len(audio))
    power = _spectrogram(audio, window="hann", nperseg=size, noverlap=size * 3 // 4)[2].T + 1e-30
    return _image((1 + np.log10(power / power.max()) / 7).clip(0, 1))


def sound(audio: np.ndarray, rate: int) -> str:
    file = io.BytesIO()
    soundfile.write(file, 0.9 * audio / max(np.abs(audio).max(), 1e-9), rate, format="WAV")
    return _url("audio/wav", file.getvalue())
