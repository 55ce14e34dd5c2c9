"""Synthesise the two bundled voices. Needs `pip install piper-tts`.

    python tools/make_demo_audio.py

Both Piper voices were trained on public-domain recordings (see NOTICE).
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

RATE = 16000
LINES = {
    "ljspeech": (
        "The ferry leaves the harbour at nine, so please bring a warm coat and your ticket."
    ),
    "john": "My brother planted seven apple trees behind the old stone house last winter.",
}


def speak(voice: str, text: str) -> np.ndarray:
    name = f"en/en_US/{voice}/medium/en_US-{voice}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", name + end) for end in ("", ".json"))
    chunks = list(PiperVoice.load(model, config).synthesize(text))
    audio = np.concatenate([chunk.audio_float_array for chunk in chunks])
    audio = soxr.resample(audio, chunks[0].sample_rate, RATE)
    return 0.05 * audio / audio.std()


if __name__ == "__main__":
    demo = Path(__file__).parents[1] / "weights" / "demo"
    for number, (voice, text) in enumerate(LINES.items(), 1):
        soundfile.write(demo / f"voice{number}.flac", speak(voice, text), RATE)
