"""The `port-weights` command."""

from porting.cli.arguments import build_parser, main

__all__ = ["build_parser", "main"]
