"""The .tflite files in LiteRT's interpreter, beside the float32 serving version."""

from collections.abc import Iterator
from functools import partial

from porting.parity.criteria import criterion
from porting.parity.results import counted
from porting.runners.batches import padded
from porting.runners.lite_file import LiteFile
from porting.runners.served import Served
from tf_models.metrics import relative_error
from tf_models.tasks import TASKS
from tools.bench.headline import SECONDS, _trials
from tools.bench.workspace import TITLES, Row, Workspace, command, race

SERVED = "Served, float32"
FILE_SECONDS = {"base": 10, "sepformer": 4.5, "demo": 10}


def files(workspace: Workspace, model: str) -> Iterator[Row]:
    port, lite = workspace.port(model), {}
    seconds = workspace.seconds or SECONDS.get(model, SECONDS["sepformer"])
    most = max(seconds, FILE_SECONDS[model])
    for precision in ("float32", "int8"):
        if not (path := workspace.folder / f"{model}-{precision}-{most:g}.tflite").exists():
            command("export", port, "-o", path, "--seconds", most, "--precision", precision)
        lite[f"LiteRT, {precision}"] = LiteFile(path)
    runners = {SERVED: Served(port / "serving/1").run} | {n: x.run for n, x in lite.items()}

    description = lite["LiteRT, float32"].facts.description
    task, rate = str(description.task), description.sample_rate
    trials = _trials(workspace, task, rate, int(seconds * rate))
    results = {
        name: [run(**padded([trial.audio]))[description.output][0] for trial in trials]
        for name, run in runners.items()
    }
    long, short = (
        race({name: partial(run, **padded([audio])) for name, run in runners.items()}, budget)
        for audio, budget in ((trials[0].audio, 30), (trials[0].audio[: rate // 2], 4))
    )
    judge = criterion(TASKS[task](description)).judge
    for name, found in results.items():
        row = {
            "Model": f"{TITLES[model]}, {seconds} s",
            "Runner": name,
            "Seconds": f"{long[name]:.3f}",
            "Speed": f"{long[SERVED] / long[name]:.2f}x",
            "Speed on 0.5 s": f"{short[SERVED] / short[name]:.2f}x",
        }
        if file := lite.get(name):
            measures = judge(trials, found, results[SERVED])
            error = max(map(relative_error, found, results[SERVED], strict=True))
            row |= {
                "MB": f"{file.path.stat().st_size / 1e6:.2f}",
                "Products": counted(file.facts.precisions),
                "relative error": f"{error:.1e}",
                "Keeps the answer": "yes" if all(m.passed for m in measures.values()) else "no",
            }
            row |= {what: f"{m.error:.1e}" for what, m in measures.items() if what not in row}
        yield row
