"""Each export beside PyTorch and the peers, with what each one does to the answer."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from porting.audio import read_audio
from porting.parity.criteria import criterion
from porting.parity.trials import Trial
from porting.runners.batches import padded
from porting.runners.served import Served
from porting.voices import spoken_lines
from tf_models.keras_internals import onednn_is_on
from tf_models.metrics import relative_error
from tf_models.tasks import TASKS
from tools.bench.peers import Runner, export_onnx, peers
from tools.bench.workspace import TITLES, Row, Workspace, race

SECONDS = {"sepformer": 4.3, "base": 9.3}
JUDGED = {"separate": 5, "transcribe": 30}  # seconds of audio, for the accuracy


def _matmul_ceiling(dtype: str) -> float:
    """The best FLOP/s that TensorFlow reaches on one large product."""
    import tensorflow as tf

    rates = []
    for m, k, n in ((8192, 1024, 256), (16384, 1536, 512), (4096, 2048, 2048)):
        x, kernel = (tf.cast(tf.random.normal(shape), dtype) for shape in ((m, k), (k, n)))
        product = tf.function(
            lambda x, kernel=kernel: tf.nn.bias_add(x @ kernel, kernel[0]), autograph=False
        )
        rates += [2 * m * k * n / race({"": partial(product, x)}, 0.5)[""]]
    return max(rates)


def _flops(source: Any, audio: np.ndarray) -> int:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    source.module.requires_grad_(False)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        source.run(torch.from_numpy(audio))
    return counter.get_total_flops()


def _trials(workspace: Workspace, task: str, rate: int, size: int) -> list[Trial]:
    """Pieces of speech that played no part in calibration, mixed in pairs for a separator."""
    files = sorted(workspace.speech.glob("*.flac")) if workspace.speech else []
    lines = [read_audio(file, rate) for file in files] or [
        x for x, _ in spoken_lines("check", rate)
    ]
    joined = np.concatenate(lines)
    pieces = joined[: len(joined) // size * size].reshape(-1, size)
    count = math.ceil(JUDGED[task] * rate / size)
    if task != "separate":
        return [Trial("", piece) for piece in pieces[:count]]
    pairs = list(zip(pieces, pieces[::-1], strict=True))[:count]
    return [Trial("", a + b, voices=(a, b)) for a, b in pairs]


def _served(version: Path, output: str) -> Runner:
    served = Served(version)
    return lambda audio: served.run(**padded([audio[0]]))[output]


def _against_peers(
    workspace: Workspace, model: str, seconds: float, budget: float
) -> Iterator[Row]:
    import torch

    from porting import sources
    from porting.jobs.wanted import has_fast_bfloat16

    kinds = {"float32": "float32"}
    kinds |= {} if onednn_is_on() else {"float32, --onednn": "onednn"}
    kinds |= {name: name for name in [*["bfloat16"] * has_fast_bfloat16(), "int8"]}
    versions = {name: workspace.port(model, kind) / "serving/1" for name, kind in kinds.items()}
    source = sources.read(workspace.source(model))
    task, rate, output = (getattr(source.description, x) for x in ("task", "sample_rate", "output"))
    trials = _trials(workspace, task, rate, int(seconds * rate))
    audio, file = trials[0].audio[None], workspace.folder / f"{model}{seconds}.onnx"
    if not file.exists():
        export_onnx(source, audio, file)

    runners: dict[str, Runner] = {
        "PyTorch": torch.inference_mode()(lambda x: source.run(torch.from_numpy(x)).numpy()),
        **peers(file, has_fast_bfloat16()),
    }
    runners |= {f"port, {name}": _served(folder, output) for name, folder in versions.items()}
    results = {name: [run(t.audio[None])[0] for t in trials] for name, run in runners.items()}
    flops, ceiling = _flops(source, audio), _matmul_ceiling("float32")
    times = race({name: partial(run, audio) for name, run in runners.items()}, budget)

    judge = criterion(TASKS[task](source.description)).judge
    for name, found in results.items():
        measures = judge(trials, found, results["PyTorch"])
        error = max(map(relative_error, found, results["PyTorch"], strict=True))
        row = {
            "Model": f"{TITLES[model]}, {seconds} s",
            "Runner": name,
            "Seconds": f"{times[name]:.3f}",
            "Speed": f"{times['PyTorch'] / times[name]:.2f}x",
            "Share of ceiling": f"{flops / times[name] / ceiling:.0%} of {ceiling / 1e9:.0f}",
            "relative error": f"{error:.1e}",
            "Keeps the answer": "yes" if all(m.passed for m in measures.values()) else "no",
        }
        yield row | {what: f"{m.error:.1e}" for what, m in measures.items() if what not in row}


def headline(workspace: Workspace, model: str) -> Iterator[Row]:
    return _against_peers(workspace, model, workspace.seconds or SECONDS[model], 60)


def short(workspace: Workspace, model: str) -> Iterator[Row]:
    return _against_peers(workspace, model, 0.5, 10)
