"""The `export` command."""

from argparse import Namespace

import porting
from porting.cli import console
from porting.cli.declaring import (
    Commands,
    add_audio,
    add_command,
    add_onednn,
    add_out,
    add_precision,
    add_weights,
)
from weights.limits import SINGLE_PASS_SECONDS
from weights.lite_facts import names_lite


def declare(commands: Commands) -> None:
    sub = add_command(
        commands,
        export,
        "add a SavedModel version, or write a .tflite file; needs no torch",
        "tuned.keras -o models/asr",
        "port",
    )
    add_out(sub, "the server's model folder, a port's folder, or FILE.tflite for LiteRT", "OUT")
    sub.add_argument(
        "--seconds",
        type=float,
        metavar="S",
        help=f"the longest clip that a .tflite file takes (default: {SINGLE_PASS_SECONDS})",
    )
    add_precision(sub)
    add_onednn(sub)
    add_audio(sub)
    add_weights(sub)


def export(args: Namespace) -> int:
    from porting.jobs.export import ExportMismatch

    settings = {name: getattr(args, name) for name in ("audio", "weights", "seconds", "onednn")}
    try:
        written = porting.export(args.port, args.out, args.precision, **settings)
    except ExportMismatch as error:
        console.say(f"FAIL: {error}")
        return 1
    next_step = f"serve {written.parent} with TensorFlow Serving (docs/serving.md)"
    if names_lite(written):
        next_step = "load it in LiteRT's interpreter (docs/litert.md)"
    return console.finish(args, {"written": [str(written)]}, f"Wrote {written}. Next: {next_step}.")
