"""The models under test, their ports, and the two ways of measuring."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import weights
from porting.voices import voices

Row = dict[str, str]
TITLES = {
    "sepformer": "SepFormer",
    "base": "wav2vec2-base",
    "demo": "demo SepFormer",
    "resepformer": "RE-SepFormer",
    "large": "wav2vec2-large",
}


def race(runners: Mapping[str, Callable[[], Any]], budget: float = 8.0) -> dict[str, float]:
    """Median seconds of each. They take turns, so that a noisy moment costs all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    deadline = time.perf_counter() + budget
    for _ in range(25):
        for name, run in runners.items():
            time.sleep(0.02)  # until the last runner's threads stop spinning
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
        if time.perf_counter() > deadline:
            break
    # The first round warms up, unless it took so long that it is the only one.
    return {name: statistics.median(seconds[1:] or seconds) for name, seconds in times.items()}


# A process inherits its parent's peak memory, so the command gets a parent that has next to none.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*words: object) -> tuple[float, float]:
    """Seconds and peak gigabytes of one `port-weights` command."""
    start, own = time.perf_counter(), [sys.executable, "-m", "porting", *map(str, words)]
    done = subprocess.run([sys.executable, "-Sc", LAUNCHER, *own], stdout=subprocess.PIPE)
    if done.returncode:
        raise SystemExit(f"port-weights {words} failed")
    return time.perf_counter() - start, int(done.stdout) * 1024 / 1e9


def speech(seconds: float, rate: int) -> np.ndarray:
    return np.resize(sum(voices(rate)), int(seconds * rate))


@dataclass
class Workspace:
    folder: Path
    sepformer: str | None
    speech: Path | None = None  # a folder of FLAC recordings
    seconds: float | None = None  # of the headline's clip

    def source(self, model: str) -> str:
        known = {
            "base": "facebook/wav2vec2-base-960h",
            "demo": str(weights.DEMO / "sepformer-tiny"),
            "sepformer": self.sepformer,
        }
        if not (source := known.get(model)) and not (self.folder / model).exists():
            from tools.bench import random_models

            getattr(random_models, model)(self.folder / model)
        return source or str(self.folder / model)

    def port(self, model: str, kind: str = "float32") -> Path:
        """The `kind` is a precision, or "onednn" for float32 with that option."""
        out = self.folder / f"{model}-{kind}"
        if not (out / "serving/1").exists():
            option = "--onednn" if kind == "onednn" else f"--precision={kind}"
            command("convert", self.source(model), "-o", out, option)
        return out
