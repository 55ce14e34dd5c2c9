"""Port PyTorch speech models to Keras and TensorFlow Serving, and prove the port right.

Names load on first use, so that a command imports only the frameworks that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from porting.client import Client
    from porting.conversion import check, convert
    from porting.exporting import export
    from porting.layouts import dump
    from porting.options import Options
    from porting.parity.layerwise import compare
    from porting.parity.results import Report
    from porting.restoring import restore
    from porting.runtime import Served
    from weights import PortError

_HOMES = {
    "Client": "porting.client",
    "Options": "porting.options",
    "PortError": "weights",
    "Report": "porting.parity.results",
    "Served": "porting.runtime",
    "check": "porting.conversion",
    "compare": "porting.parity.layerwise",
    "convert": "porting.conversion",
    "dump": "porting.layouts",
    "export": "porting.exporting",
    "restore": "porting.restoring",
}
__all__ = [
    "Client", "Options", "PortError", "Report", "Served", "check", "compare", "convert", "dump",
    "export", "restore",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'porting' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
