"""The `port-weights` command."""

from porting.cli.arguments import build_parser
from porting.cli.process import main

__all__ = ["build_parser", "main"]
