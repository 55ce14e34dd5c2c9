"""Send each job to the code for its kind of port: a known family's, or one with its own Python.

Imports are late, so that a command loads only the frameworks that it needs.
"""

from __future__ import annotations  # so that `inspect.signature` needs no late import

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from porting.options import Options
from porting.store.own_code import names_code, refuse_folder
from weights import PortError, WeightMap
from weights.lite_facts import names_lite

if TYPE_CHECKING:
    from porting.jobs.restore import Restored
    from porting.report import Report

File = str | Path
OWN_CODE = "a port that has its own code"


def _has_own_code(port: Any, weights: File | None, **for_families: Any) -> bool:
    if isinstance(port, str | Path):
        is_own = names_code(port)
        if not weights:
            refuse_folder(Path(port))
    else:
        is_own = not isinstance(port, getattr(sys.modules.get("tf_models"), "SpeechModel", ()))
    if weights and not names_code(port):
        raise PortError("--weights is for a port that is named by its Python file. Leave it out.")
    if is_own:
        _refuse(for_families, OWN_CODE)
    return is_own


def _refuse(settings: Mapping[str, Any], subject: str) -> None:
    for name, value in settings.items():
        if value is not None and value is not False and value not in ((), [], "float32"):
            raise PortError(f"--{name} is not available for {subject}.")


def _needs_weights(port: Any) -> None:
    if names_lite(port):
        raise PortError(f"{port} is only for running. Name the port that it was exported from.")


def _revision(options: Options | None) -> str | None:
    options = options or Options()
    if flags := [flag for flag in options.flags() if not flag.startswith("--revision")]:
        raise PortError(f"This source has no use for {flags[0].partition('=')[0]}. Leave it out.")
    return options.revision


def _check_lite(
    source: File, port: File, out: File | None, options: Options | None,
    audio: Sequence[File] = (), **others: Any,
) -> Report:  # fmt: skip
    from porting.runners.lite_file import LiteFile

    _refuse(others, "a .tflite file")
    if (file := LiteFile(port)).facts.description.family:
        from porting.jobs.lite_check import check_lite

        return check_lite(source, file, out, audio, options)
    _refuse({"audio": audio}, OWN_CODE)
    from porting.jobs.own_lite_check import check_own_lite

    return check_own_lite(source, file, out, _revision(options))


def check(
    source: File, port: File, out: File | None = None, *,
    options: Options | None = None, weights: File | None = None, **settings: Any,
) -> Report:  # fmt: skip
    """Compare a port with its source. `settings` are audio, gradients, server and precision."""
    if names_lite(port):
        return _check_lite(source, port, out, options, weights=weights, **settings)
    if _has_own_code(port, weights, **settings):
        from porting.jobs.own_check import check_own

        return check_own(source, port, out, weights, _revision(options))
    from porting.jobs.check import check

    return check(source, port, out, options=options, **settings)


def export(
    port: Any, out: File, precision: str = "float32", *args: Any,
    weights: File | None = None, seconds: float | None = None, **settings: Any,
) -> Path:  # fmt: skip
    """Add a serving version under `out`, or write `out` if it is a .tflite file.

    `port` is a path or a Keras model. Such a file takes clips of up to `seconds`.
    """
    _needs_weights(port)
    if names_lite(out):
        _refuse({"onednn": settings.pop("onednn", False)}, "a .tflite file")
    else:
        _refuse({"seconds": seconds}, "a serving version, which takes any length")
    is_own = _has_own_code(port, weights, precision=precision, seconds=seconds, **settings)
    if names_lite(out) and is_own:
        from porting.jobs.own_lite_export import export_own_lite

        return export_own_lite(port, Path(out), weights)
    if names_lite(out):
        from porting.jobs.lite_export import export_lite

        return export_lite(port, Path(out), precision, seconds=seconds, **settings)
    if is_own:
        from porting.jobs.own_export import export_own

        return export_own(port, Path(out), weights)
    from porting.jobs.export import export

    return export(port, out, precision, *args, **settings)


def restore(
    port: Any, like: Any, out: File, options: Options | None = None, weights: File | None = None
) -> Restored:
    """Write a port's weights as its source stores them. `port` is a path or a Keras model."""
    _needs_weights(port)
    if _has_own_code(port, weights):
        from porting.jobs.own_restore import restore_own

        return restore_own(port, like, Path(out), weights, _revision(options))
    from porting.jobs.restore import restore

    return restore(port, like, out, options)


def dump_source(source: str, out: Path, options: Options) -> WeightMap:
    if names_code(source):
        from porting.jobs.own_restore import dump_module

        return dump_module(source, out, _revision(options))
    from porting.jobs.dump import dump_source

    return dump_source(source, out, options)
