"""The `port-weights` command line: its arguments and its exit status."""

import argparse
import gc
import os
import signal
import traceback
from collections.abc import Sequence

from porting import console
from porting.cli import commands
from weights import PortError
from weights.version import VERSION

OVERVIEW = """\
SOURCE is a hub id, a model folder, a training folder or a checkpoint file.
PORT is a folder that convert wrote, a weight map or a .keras file.
Exit status: 0 done, 1 parity failed, 2 could not run.

examples:
  port-weights demo -o demo
  port-weights convert facebook/wav2vec2-base-960h -o asr
  port-weights run asr interview.flac"""


def build_parser() -> argparse.ArgumentParser:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "port-weights",
        description="Port PyTorch speech models to Keras and TensorFlow Serving, with proof.",
        epilog=OVERVIEW,
        formatter_class=raw,
    )
    parser.add_argument("--version", action="version", version=f"port-weights {VERSION}")
    verbose = "show library logs, warnings and tracebacks"
    parser.add_argument("-v", "--verbose", action="store_true", help=verbose)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(
        name: str, summary: str, example: str, *positionals: str
    ) -> argparse.ArgumentParser:
        epilog = f"example:\n  port-weights {name} {example}"
        sub = subparsers.add_parser(
            name, help=summary, description=summary, epilog=epilog, formatter_class=raw
        )
        sub.set_defaults(handler=getattr(commands, name))
        for positional in positionals:
            sub.add_argument(positional, metavar=positional.upper(), help=MEANINGS[positional])
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        sub.add_argument(
            "-v", "--verbose", action="store_true", default=argparse.SUPPRESS, help=verbose
        )
        return sub

    def out(
        sub: argparse.ArgumentParser, text: str, metavar: str = "DIR", required: bool = True
    ) -> None:
        sub.add_argument("-o", "--out", metavar=metavar, required=required, help=text)

    def precision(sub: argparse.ArgumentParser, text: str = "of the export") -> None:
        sub.add_argument(
            "--precision",
            choices=["float32", "bfloat16"],
            default="float32",
            help=f"{text} (default: float32)",
        )

    demo = command(
        "demo", "port the bundled SepFormer, check it and separate two voices", "-o demo"
    )
    out(demo, "folder for the port, the report and the audio")

    convert = command(
        "convert",
        "dump, load into Keras, check parity and export",
        "results/sepformer/1234 -o port",
        "source",
    )
    out(convert, "folder for the port")
    convert.add_argument(
        "--format", choices=["npz", "yaml"], default="npz", help="of the weight map"
    )
    precision(convert)

    dump = command(
        "dump", "write a weight map", "speechbrain/sepformer-wham -o weights.npz", "source"
    )
    out(dump, "a file that ends in .npz or .yaml", "MAP")

    parity = command(
        "parity",
        "compare a port with its source",
        "my-model port --audio call.wav -o report",
        "source",
        "port",
    )
    out(parity, "folder for parity.html and parity.json", required=False)
    parity.add_argument(
        "--gradients", action="store_true", help="compare the training loss and gradients too"
    )
    parity.add_argument("--junit", metavar="FILE", help="also write a JUnit XML report")
    precision(parity, "of the model behind --server")

    export = command(
        "export", "add a SavedModel version; needs no torch", "tuned.keras -o models/asr", "port"
    )
    out(export, "the server's model folder, or a port's folder")
    precision(export)

    run = command(
        "run",
        "separate, transcribe or classify recordings; needs no torch",
        "port meeting.flac calls/ -o separated",
        "port",
    )
    run.add_argument("audio", metavar="AUDIO", nargs="+", help="audio files, or folders of them")
    out(run, "folder for separated audio or features (default: the current one)", required=False)

    restore = command(
        "restore",
        "write the weights back as a PyTorch checkpoint",
        "tuned.keras --like my-model -o my-model-tuned",
        "port",
    )
    restore.add_argument(
        "--like", metavar="SOURCE", required=True, help="the source whose layout to use"
    )
    out(restore, "folder for the checkpoint")

    inspect = command(
        "inspect", "show a model's kind, settings and tensors", "results/sepformer/1234"
    )
    inspect.add_argument("source", metavar="SOURCE|PORT", help="what to look at")

    for sub in (convert, parity):
        sub.add_argument(
            "--audio",
            metavar="FILE",
            nargs="+",
            action="extend",
            default=[],
            help="check on these recordings too",
        )
    for sub in (parity, run):
        sub.add_argument(
            "--server",
            metavar="URL",
            help="use TensorFlow Serving at http://HOST:8501 or grpc://HOST:8500",
        )
    for sub in (convert, dump, parity, restore, inspect):
        group = sub.add_argument_group("what a checkpoint may not say about itself")
        group.add_argument(
            "--hparams", metavar="YAML", help="a SpeechBrain YAML that lies elsewhere"
        )
        group.add_argument(
            "--backbone", metavar="DIR|ID", help="where a wrapped wav2vec2's config.json is"
        )
        group.add_argument(
            "--vocabulary", metavar="FILE", help="a tokenizer or label file that lies elsewhere"
        )
        group.add_argument(
            "--set",
            metavar="NAME=VALUE",
            action="append",
            default=[],
            help="give or replace a setting",
        )
    return parser


MEANINGS = {
    "source": "a hub id, a model folder, a training folder or a checkpoint file",
    "port": "a folder that convert wrote, a weight map or a .keras file",
}


def _message(error: Exception) -> str:
    if isinstance(error, PortError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"This command needs {error.name}. Run `pip install .` in the project's folder."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use shorter audio."
    if "No space left" in str(error):  # TensorFlow and HDF5 each wrap it in their own way
        return "The disk is full. Free some space, or choose another place with -o."
    if isinstance(error, OSError):
        cause = str(error).partition("\n")[0]
        return f"{cause}. Check the path, its permissions and the free disk space."
    return f"{type(error).__name__}: {str(error)[:500]}. Run again with --verbose to see where."


def execute(args: argparse.Namespace) -> int:
    """Run a parsed command, and turn any failure into one message."""
    try:
        return args.handler(args)
    except KeyboardInterrupt:
        console.say("Interrupted. Nothing was left half-written.")
        return 130
    except BrokenPipeError:
        return 141
    except Exception as error:
        if args.verbose:
            traceback.print_exc()
        console.say(f"error: {_message(error)}")
        return 2


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    if argv is not None:  # called from Python: leave the process as it is
        return execute(args)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # importing and tracing make millions of long-lived objects
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # torch and TensorFlow take turns
    console.take_over(args.verbose)
    status = execute(args)
    console.flush()
    os._exit(status)  # tearing down torch and TensorFlow takes seconds, and nothing needs it
