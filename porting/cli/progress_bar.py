"""A progress bar for `run` that also moves within one long recording."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import Progress

from porting.audio import estimated_seconds
from porting.cli import console
from porting.runners.served import Served

TICK_SECONDS, TICKS_PER_LINE = 1, 30  # a log file gets a line where a terminal gets a bar


@contextmanager
def progress_bar(runner: object, rate: int, files: Sequence[Path]) -> Iterator[Callable[..., Any]]:
    """Gives `tracked(file, work, *args)`. The work runs in a thread, so Ctrl-C is heard at once."""
    seconds = {file: estimated_seconds(file) for file in files}
    total, finished = sum(seconds.values()), 0.0
    screen = Console(file=sys.stderr)
    bar = Progress(
        console=screen,
        transient=True,
        disable=not screen.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
    )
    task, pool = bar.add_task("Running", total=total), ThreadPoolExecutor(1)

    def heard() -> float:
        """A server's count includes other clients' audio, so only a local one is asked."""
        if not isinstance(runner, Served):
            return 0.0
        inputs, _ = runner.signatures["progress"]  # format 1 has none
        return runner.run("progress", **dict.fromkeys(inputs, np.zeros(1)))["samples"][0] / rate

    def tracked(file: Path, work: Callable[..., Any], *args: Any) -> Any:
        nonlocal finished
        long = seconds[file] > 60
        start, future, ticks = heard() if long else 0.0, pool.submit(work, *args), 0
        while wait([future], TICK_SECONDS).not_done:
            # Windows overlap, so the model hears about a quarter more than there is.
            done = finished + (min((heard() - start) / 1.25, seconds[file]) if long else 0.0)
            bar.update(task, completed=done)
            if (ticks := ticks + 1) % TICKS_PER_LINE == 0 and not screen.is_terminal:
                console.say(f"{done:.0f} of {total:.0f} s of audio done")
        finished += seconds[file]
        bar.update(task, completed=finished)
        return future.result()

    with bar:
        yield tracked
    pool.shutdown()
