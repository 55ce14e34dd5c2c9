import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch

from porting.voices import voices

ROOT = Path(__file__).parents[1]


def clip(samples, rate=16000, start=3000):
    return np.resize(sum(voices(rate))[start:], samples)


def reference(source, audio):
    with torch.no_grad():
        return source.run(torch.tensor(audio[None]))[0].numpy()


def python(code, *arguments, **kwargs):
    """Run code in a fresh process, and give its stdout."""
    words = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, **kwargs)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def port_weights(*words):
    """The command in a process of its own."""
    return [sys.executable, "-m", "porting", *map(str, words)]


def edit_npz(source, target, change):
    arrays = dict(np.load(source))
    change(arrays)
    np.savez(target, **arrays)
    return target


def edit_description(source, target, change):
    def rewrite(arrays):
        change(header := json.loads(arrays["__description__"].item()))
        arrays["__description__"] = json.dumps(header)

    return edit_npz(source, target, rewrite)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
