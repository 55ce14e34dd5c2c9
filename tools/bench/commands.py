"""The command itself: wall time and peak memory, imports included."""

import json
import shutil
import time
from collections.abc import Iterator

import soundfile

import weights
from porting.parity.results import counted
from tools.bench.workspace import TITLES, Row, Workspace, command, speech


def _cost(seconds: float, gigabytes: float) -> str:
    return f"{seconds:.1f} s, {gigabytes:.1f} GB"


def tool(workspace: Workspace, model: str) -> Iterator[Row]:
    """The median of three runs of `convert`; one run of the rest."""
    source, out = workspace.source(model), workspace.folder / "scratch"
    converts = []
    for _ in range(3):
        shutil.rmtree(out, ignore_errors=True)
        converts.append(command("convert", source, "-o", out))
    soundfile.write(out / "clip.wav", speech(4, 16000), 16000)
    row = {
        "Model": TITLES[model],
        "`--help`": f"{command('--help')[0]:.2f} s",
        "`convert`": _cost(*sorted(converts)[1]),
        "`dump`": _cost(*command("dump", source, "-o", out / "map.npz")),
        "`export`": _cost(*command("export", out, "-o", out)),
        "`run`, 4 s": _cost(*command("run", out, out / "clip.wav", "-o", out / "results")),
    }
    weight_map, start = weights.load(out / "map.npz"), time.perf_counter()
    weights.save(weight_map, out / "map.yaml")
    written = time.perf_counter()
    weights.load(out / "map.yaml")
    yield row | {
        "YAML write / read": f"{written - start:.1f} / {time.perf_counter() - written:.1f} s"
    }


def reduced(workspace: Workspace, model: str) -> Iterator[Row]:
    """`convert` in each precision that this CPU is fast in. Other sections use these ports."""
    from porting.jobs.wanted import has_fast_bfloat16

    for precision in [*["bfloat16"] * has_fast_bfloat16(), "int8"]:
        out = workspace.folder / f"{model}-{precision}"
        shutil.rmtree(out, ignore_errors=True)
        cost = command("convert", workspace.source(model), "-o", out, "--precision", precision)
        products = counted(json.loads((out / "parity.json").read_text())["precisions"])
        yield {
            "Model": TITLES[model],
            "Precision": precision,
            "`convert`": _cost(*cost),
            "Products": products,
        }


def long_recordings(workspace: Workspace, model: str) -> Iterator[Row]:
    """`run` on 44.1 kHz stereo."""
    port, file, row = workspace.port(model), workspace.folder / "long.wav", {"Model": TITLES[model]}
    minute, peaks = speech(60, 44100)[:, None].repeat(2, 1), []
    for minutes in (6, 60):
        with soundfile.SoundFile(file, "w", 44100, 2) as recording:
            for _ in range(minutes):
                recording.write(minute)
        results = workspace.folder / "long"
        shutil.rmtree(results, ignore_errors=True)
        seconds, gigabytes = command("run", port, file, "-o", results)
        row[f"{minutes} minutes"] = f"{seconds:.1f} s, {gigabytes:.2f} GB"
        peaks.append(gigabytes)
    yield row | {"Memory, 60 against 6": f"{peaks[1] / peaks[0]:.2f}x"}
