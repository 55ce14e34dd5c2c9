"""Port PyTorch speech models to Keras and TensorFlow Serving, and prove the port right.

Names load on first use, so that a command imports only the frameworks that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from porting.jobs.check import check, compare
    from porting.jobs.convert import convert
    from porting.jobs.export import export
    from porting.jobs.restore import restore
    from porting.layouts import dump
    from porting.options import Options
    from porting.report import Report
    from porting.runners.client import Client
    from porting.runners.served import Served
    from weights import PortError

_HOMES = {
    "Client": "porting.runners.client",
    "Options": "porting.options",
    "PortError": "weights",
    "Report": "porting.report",
    "Served": "porting.runners.served",
    "check": "porting.jobs.check",
    "compare": "porting.jobs.check",
    "convert": "porting.jobs.convert",
    "dump": "porting.layouts",
    "export": "porting.jobs.export",
    "restore": "porting.jobs.restore",
}
__all__ = [
    "Client", "Options", "PortError", "Report", "Served", "check", "compare", "convert", "dump",
    "export", "restore",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'porting' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
