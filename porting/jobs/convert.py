"""Make a port: dump, load into Keras, check parity and export."""

from pathlib import Path

import tf_models
import weights
from porting import memory, sources
from porting.jobs.check import Files, parity_command
from porting.jobs.optimising import stage_version
from porting.jobs.wanted import Wanted, notes_on
from porting.options import Options
from porting.parity.trials import shared_out
from porting.parity.verification import Verification
from porting.progress import tell
from porting.report import Report
from porting.report.files import write_report
from porting.runners.served import Served
from porting.store.installing import install
from porting.store.publishing import REPORT_FILES, check_replaceable, publish_reports
from porting.store.staging import locked, staging
from porting.store.versions import give_number, precision_of
from tf_models.optimise import optimise
from tf_models.policy import in_float32
from weights import PortError
from weights.folder import KERAS_FILE, MAP_FILES, PORT_FILES, Manifest, weight_files


@in_float32()
def convert(
    source: str | Path,
    out: str | Path,
    *,
    format: str = "npz",
    audio: Files = (),
    precision: str = "float32",
    onednn: bool = False,
    options: Options | None = None,
) -> Report:
    """Dump, load into Keras, check parity and export. A port that fails gets no serving version."""
    out, map_name = Path(out), f"weights.{format}"
    if map_name not in MAP_FILES:
        raise PortError(f"The format must be npz or yaml, not {format}.")
    wanted = Wanted.of(precision, onednn)
    check_replaceable(Manifest(out), [*PORT_FILES, *REPORT_FILES])
    tell(f"Reading {source}")
    reference = sources.read(source, options)
    sources.try_out(reference)
    with staging(out) as stage:
        weight_map = reference.dump()
        tell(f"Writing {len(weight_map)} tensors and loading them into Keras")
        weights.save(weight_map, stage / map_name)
        model, model_id = tf_models.load(weight_map), weight_map.model_id()
        del weight_map
        memory.trim()
        model.save(stage / KERAS_FILE)
        verification = Verification(reference, model, audio)
        for_check, for_calibration = shared_out(model, audio if wanted.lower else ())
        del model
        findings = verification.findings
        findings.command = parity_command(source, out, audio, options)
        verification.layers()

        def passes(version: Path) -> bool:
            verification.expect(precision_of(version))
            verification.release_model(lambda: tf_models.load(stage / map_name))
            verification.forget_outputs()
            verification.outputs(lambda: Served(version), "export")
            if wanted.lower and findings.first_fault:
                tell(findings.first_fault.evidence)
            return findings.passed

        if findings.passed:
            verification.expect(precision, for_check)
            verification.start_references()
            plan = stage_version(
                lambda: verification.model(),
                model_id,
                stage / "version",
                wanted,
                for_calibration,
                passes,
            )
            verification.locate(lambda: optimise(verification.model(), plan))
            findings.precisions = dict(plan.precisions)
            findings.notes += notes_on(plan)
        else:
            verification.outputs()
        report = Report(**vars(findings))
        write_report(report, stage)
        report.written = list(map(str, _publish(stage, out, map_name, model_id, report.passed)))
    return report


def _publish(stage: Path, out: Path, map_name: str, model_id: str, passed: bool) -> list[Path]:
    with locked(out):
        check_replaceable(Manifest(out), REPORT_FILES)
        written = []
        if passed or not weight_files(out):  # a failed port never replaces an earlier one
            written += install(out, stage, map_name, model_id, lambda _: None, passed)
        written += publish_reports(out, stage, REPORT_FILES)
        if passed:
            written.append(give_number(stage / "version", out / "serving"))
        return written
