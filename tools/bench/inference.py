"""The export in the C++ runtime, and the Keras model, against PyTorch eager float32."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from porting.runners.batches import padded
from porting.runners.served import Served
from tf_models.metrics import relative_error
from tools.bench.workspace import TITLES, Row, Workspace, race, speech

HEADLINE_SECONDS = {"sepformer": 4.3, "base": 9.3}
RANDOM = np.random.default_rng(0)
# Each case is a batch, given by its rows' seconds.
CASES = {
    "0.5 s": [0.5],
    "2.7 s": [2.7],
    "17 s": [17.0],
    "60 s": [60.0],
    "16 x 0.5 s": [0.5] * 16,
    "16 x 0.3 to 0.6 s": list(RANDOM.uniform(0.3, 0.6, 16)),
    "4 x 1 to 4 s": [1.0, 4.0, 2.2, 3.3],
}


class Contestants:
    def __init__(self, workspace: Workspace, model: str) -> None:
        port = workspace.port(model)
        import torch

        import tf_models
        from porting import sources

        self.source, self.served = sources.read(workspace.source(model)), Served(port / "serving/1")
        self.keras, self.rate = tf_models.load(port), self.source.description.sample_rate
        self.pytorch = torch.inference_mode()(
            lambda feeds: self.source.run(torch.from_numpy(feeds["audio"])).numpy()
        )
        self.output = self.source.description.output
        for run in self.on(self.feeds([0.4])).values():
            run()

    def feeds(self, seconds: list[float]) -> dict[str, np.ndarray]:
        return padded([speech(row, self.rate) for row in seconds])

    def on(self, feeds: dict[str, np.ndarray]) -> dict[str, Callable[[], np.ndarray]]:
        return {
            "PyTorch": partial(self.pytorch, feeds),
            "port, served": lambda: self.served.run(**feeds)[self.output],
            "port, Keras": lambda: self.keras(feeds).numpy(),
        }


def _matmul_ceiling(dtype: str) -> float:
    """The best FLOP/s that TensorFlow reaches on one large product."""
    import tensorflow as tf

    rates = []
    for m, k, n in ((8192, 1024, 256), (16384, 1536, 512), (4096, 2048, 2048)):
        x, kernel = (tf.cast(tf.random.normal(shape), dtype) for shape in ((m, k), (k, n)))
        product = tf.function(
            lambda x, kernel=kernel: tf.nn.bias_add(x @ kernel, kernel[0]), autograph=False
        )
        rates += [2 * m * k * n / race({"": partial(product, x)}, 0.5)[""] for _ in range(2)]
    return max(rates)


def _flops(source: Any, audio: np.ndarray) -> int:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    source.module.requires_grad_(False)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        source.run(torch.from_numpy(audio))
    return counter.get_total_flops()


def _onnx_runtime(source: Any, audio: np.ndarray, file: Path) -> Callable[[], np.ndarray]:
    """Exported for this very length, which is the peer's best case."""
    import onnxruntime
    import torch

    class Whole(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.parts = source.module

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            if source.description.task == "separate":
                return source.run(x)
            return self.parts(torch.nn.functional.layer_norm(x, x.shape[1:], eps=1e-7)).logits

    torch.onnx.export(Whole().eval(), (torch.from_numpy(audio),), file, input_names=["audio"])
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # only between runs
    session = onnxruntime.InferenceSession(file, options)
    return lambda: session.run(None, {"audio": audio})[0]


def headline(workspace: Workspace, model: str) -> Iterator[Row]:
    reduced = Served(workspace.port(model, "bfloat16") / "serving/1")
    c = Contestants(workspace, model)
    feeds = c.feeds([HEADLINE_SECONDS[model]])
    runners = c.on(feeds) | {
        "port, served, bfloat16": lambda: reduced.run(**feeds)[c.output],
        "ONNX Runtime": _onnx_runtime(c.source, feeds["audio"], workspace.folder / f"{model}.onnx"),
    }
    results, flops = (
        {name: run() for name, run in runners.items()},
        _flops(c.source, feeds["audio"]),
    )
    ceilings = {dtype: _matmul_ceiling(dtype) for dtype in ("float32", "bfloat16")}
    times = race(runners, 60)
    for name, seconds in sorted(
        times.items(), key=lambda item: ("port" in item[0], item[0] != "PyTorch", item[0])
    ):
        ceiling = ceilings["bfloat16" if "bfloat16" in name else "float32"]
        yield {
            "Model": f"{TITLES[model]}, {HEADLINE_SECONDS[model]} s",
            "Runner": name,
            "Seconds": f"{seconds:.3f}",
            "Speed": f"{times['PyTorch'] / seconds:.2f}x",
            "Share of ceiling": f"{flops / seconds / ceiling:.0%} of {ceiling / 1e9:.0f} GFLOP/s",
            "Error": f"{relative_error(results[name], results['PyTorch']):.0e}",
        }


def _ratios(workspace: Workspace, model: str, cases: list[str]) -> Iterator[Row]:
    c, row = Contestants(workspace, model), {"Model": TITLES[model]}
    for case in cases:
        times = race(c.on(c.feeds(CASES[case])), 5)
        row[case] = " / ".join(f"{times['PyTorch'] / times[name]:.1f}" for name in list(times)[1:])
    yield row


def width(workspace: Workspace, model: str) -> Iterator[Row]:
    return _ratios(workspace, model, list(CASES))


def brief(workspace: Workspace, model: str) -> Iterator[Row]:
    return _ratios(workspace, model, ["0.5 s", "2.7 s", "16 x 0.5 s"])


def _resident() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e9


def traffic(workspace: Workspace, model: str) -> Iterator[Row]:
    """Requests of 0.5 to 3 s, each of a length never seen before."""
    c = Contestants(workspace, model)

    def seconds(runner: str, requests: list[dict], threads: int) -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda feeds: c.on(feeds)[runner](), requests))
        return time.perf_counter() - start

    def fresh(count: int) -> list[dict]:
        return [c.feeds([length]) for length in RANDOM.uniform(0.5, 3, count)]

    row = {"Model": TITLES[model]}
    for threads in (1, 4):
        requests = fresh(40)
        ratio = seconds("PyTorch", requests, threads) / seconds("port, served", requests, threads)
        row[f"{threads} at a time"] = f"{ratio:.1f}x"
    for label in ("Growth, requests 1 to 150", "151 to 300", "301 to 450"):
        before = _resident()
        seconds("port, served", fresh(150), 1)
        row[label] = f"{_resident() - before:+.2f} GB"
    yield row
