"""Run a command, and turn any failure into one message and an exit status."""

import argparse
import gc
import os
import signal
import traceback
from collections.abc import Sequence

from porting.cli import console
from porting.cli.arguments import build_parser
from weights import PortError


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
