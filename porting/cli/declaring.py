"""Arguments that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any

Parser = argparse.ArgumentParser
Commands = Any  # what `add_subparsers` returns has no public type
VERBOSE = "show library logs, warnings and tracebacks"
MEANINGS = {
    "source": "a hub id, a model folder, a training folder or a checkpoint file",
    "port": "a folder that convert wrote, a weight map, a .keras file, or a port's own model.py; "
    "for run and parity, also a .tflite file",
}


def add_command(
    commands: Commands,
    handler: Callable[[argparse.Namespace], int],
    summary: str,
    example: str,
    *positionals: str,
) -> Parser:
    """The command has its handler's name."""
    name = handler.__name__
    sub = commands.add_parser(
        name,
        help=summary,
        description=summary,
        epilog=f"example:\n  port-weights {name} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    sub.set_defaults(handler=handler)
    for positional in positionals:
        sub.add_argument(positional, metavar=positional.upper(), help=MEANINGS[positional])
    sub.add_argument("--json", action="store_true", help="print the result as JSON")
    sub.add_argument(
        "-v", "--verbose", action="store_true", default=argparse.SUPPRESS, help=VERBOSE
    )
    return sub


def add_out(sub: Parser, text: str, metavar: str = "DIR", required: bool = True) -> None:
    sub.add_argument("-o", "--out", metavar=metavar, required=required, help=text)


def add_precision(sub: Parser, text: str = "of the export") -> None:
    sub.add_argument(
        "--precision",
        choices=["float32", "bfloat16", "int8"],
        default="float32",
        help=f"{text}: float32 is the default; the others are chosen per product by parity",
    )


def add_onednn(sub: Parser) -> None:
    sub.add_argument(
        "--onednn",
        action="store_true",
        help="faster on a CPU without VNNI; the export is then only for x86-64 CPUs and Linux",
    )


def add_audio(sub: Parser) -> None:
    sub.add_argument(
        "--audio",
        metavar="FILE",
        nargs="+",
        action="extend",
        default=[],
        help="check on these recordings too",
    )


def add_weights(sub: Parser) -> None:
    sub.add_argument(
        "--weights",
        metavar="FILE",
        help="for a PORT that is a Python file: a weight map or .keras file "
        "(default: those in its folder)",
    )


def add_server(sub: Parser) -> None:
    sub.add_argument(
        "--server",
        metavar="URL",
        help="use TensorFlow Serving at http://HOST:8501 or grpc://HOST:8500",
    )
