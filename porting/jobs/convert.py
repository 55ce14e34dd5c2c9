"""The two jobs that end in a parity report: make a port, and check an existing one."""

import logging
import shlex
from collections.abc import Sequence
from pathlib import Path

import tf_models
import weights
from porting import sources
from porting.jobs.export import attempts, slow_bfloat16, stage_version
from porting.options import Options
from porting.parity.gradients import compare_gradients
from porting.parity.results import Report
from porting.parity.verification import KerasRunner, Verification
from porting.report.files import REPORT_FILES, write_report
from porting.runners.client import Client
from porting.runners.served import Served
from porting.store import staging as outputs
from porting.store.versions import current_version, precision_of
from weights import PortError
from weights.ledger import PORT_FILES, Ledger

log = logging.getLogger("porting")
Files = Sequence[str | Path]


def convert(
    source: str | Path,
    out: str | Path,
    *,
    format: str = "npz",
    audio: Files = (),
    precision: str = "float32",
    options: Options | None = None,
) -> Report:
    """Dump, load into Keras, check parity and export. A port that fails gets no serving version."""
    out, map_name = Path(out), f"weights.{format}"
    if map_name not in PORT_FILES:
        raise PortError(f"The format must be npz or yaml, not {format}.")
    targets = attempts(precision)
    outputs.check_free(Ledger(out), [*PORT_FILES, *REPORT_FILES])
    log.info("Reading %s", source)
    reference = sources.read(source, options)
    with outputs.staging(out) as stage:
        weight_map = reference.dump()
        log.info("Writing %d tensors and loading them into Keras", len(weight_map))
        weights.save(weight_map, stage / map_name)
        model = tf_models.load(weight_map)
        del weight_map
        model.save(stage / "model.keras")

        verification = Verification(reference, model, audio)
        del model
        report = verification.report
        if precision == "bfloat16" and (warning := slow_bfloat16()):
            report.notes.append(warning)
        report.command = _command(source, out, audio, options)
        verification.layers()
        if report.passed:
            report.precision = precision
            for target in targets:
                report.kept_float32 = stage_version(verification.model(), stage / "version", target)
                verification.release_model(lambda: tf_models.load(stage / map_name))
                report.first_fault = None
                verification.outputs(lambda: Served(stage / "version"), "export")
                if report.passed:
                    break
        else:
            verification.outputs(verification.keras_runner, KerasRunner.NAME)
        write_report(report, stage)
        report.written = list(map(str, _publish(stage, out, map_name, report.passed)))
    return report


def _publish(stage: Path, out: Path, map_name: str, passed: bool) -> list[Path]:
    with outputs.locked(out):
        ledger = Ledger(out)
        earlier = [name for name in PORT_FILES if (out / name).exists()]
        if not passed and earlier:  # a failed port never replaces an earlier one
            return outputs.publish(stage, ledger, REPORT_FILES)
        stale = set(earlier) - {map_name, "model.keras"}
        outputs.check_free(ledger, stale)
        written = outputs.publish(stage, ledger, [map_name, "model.keras", *REPORT_FILES])
        for name in stale:
            (out / name).unlink()
        if passed:
            written.append(outputs.publish_version(stage / "version", out / "serving"))
        return written


def check(
    source: str | Path,
    port: str | Path,
    out: str | Path | None = None,
    *,
    audio: Files = (),
    gradients: bool = False,
    server: str | None = None,
    precision: str = "float32",
    options: Options | None = None,
) -> Report:
    """Compare a port with its source. `precision` is that of the model behind `server`."""
    if out:
        outputs.check_free(Ledger(Path(out)), REPORT_FILES)
    client = Client(server) if server else None
    log.info("Reading %s and %s", source, port)
    model, reference = tf_models.load(port), sources.read(source, options)
    verification = Verification(reference, model, audio)
    report = verification.report
    more = ["--gradients"] * gradients + (
        ["--server", server, "--precision", precision] if server else []
    )
    report.command = _command(source, port, audio, options, *more)
    verification.layers()
    if client:
        report.precision = precision
        verification.outputs(lambda: client, "server")
    elif version := current_version(Path(port)):
        report.precision = precision_of(version)
        verification.outputs(lambda: Served(version), "export")
    else:
        verification.outputs(verification.keras_runner, KerasRunner.NAME)
    if gradients and report.passed:
        compare_gradients(reference, model, report)
    if out:
        report.save(out)
    return report


def _command(
    source: str | Path, port: str | Path, audio: Files, options: Options | None, *more: str
) -> str:
    words = ["port-weights", "parity", source, port, *(options.flags() if options else []), *more]
    return shlex.join(map(str, [*words, *(["--audio", *audio] if audio else [])]))
