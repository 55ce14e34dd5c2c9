"""Compare a .tflite file with its source."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import tf_models
from porting import sources
from porting.jobs.check import Files, parity_command
from porting.options import Options
from porting.parity.lite import FULL_LENGTH, longest_clip, longest_trial
from porting.parity.probes import Probe, read_recording
from porting.parity.results import EXPORT
from porting.parity.trials import Trial
from porting.parity.verification import Verification
from porting.progress import tell
from porting.report import Report
from porting.runners.lite_file import LiteFile
from porting.runners.lite_port import LitePort
from porting.store.publishing import REPORT_FILES, check_replaceable
from tf_models import SpeechModel
from tf_models.export.litert import limited
from weights import PortError, WeightMap
from weights.folder import Manifest

LAYERS = (
    "The outputs and answers are the .tflite file's. The layers are those of the Keras model that "
    "it describes, with the source's weights."
)
OTHER_WEIGHTS = "The file was exported from other weights than this source's."


class _Direct(LitePort):
    """Padded rows go to the file as they are, as an app would send them."""

    def run(self, signature: str = "serving_default", /, **feeds: Any) -> dict[str, Any]:
        if signature == "serving_default":
            return self.file.run(**feeds)
        return super().run(signature, **feeds)


class _LiteVerification(Verification):
    def expect(self, precision: str, recordings: Sequence[np.ndarray] = ()) -> None:
        super().expect(precision, recordings)
        if precision == "float32":
            self.probes.append(Probe(FULL_LENGTH, longest_clip(self.model()), answered=False))

    def more_trials(self) -> list[Trial]:
        return [longest_trial(self.model())]


def check_lite(
    source: str | Path,
    file: LiteFile,
    out: str | Path | None,
    audio: Files,
    options: Options | None,
) -> Report:
    if out:
        check_replaceable(Manifest(Path(out)), REPORT_FILES)
    tell(f"Reading {source} and {file.path}")
    reference, facts = sources.read(source, options), file.facts
    model, is_same = _with_weights_of(reference, file)
    verification = _LiteVerification(reference, model, audio)
    findings = verification.findings
    findings.command = parity_command(source, file.path, audio, options)
    findings.precisions = dict(facts.precisions)
    findings.notes += [LAYERS] if is_same else [LAYERS, OTHER_WEIGHTS]
    verification.layers()
    verification.expect(facts.precision, [read_recording(model, name) for name in audio])
    verification.outputs(lambda: _Direct(file), "export")
    verification.locate()
    if (fault := findings.first_fault) and fault.layer == EXPORT and not is_same:
        fault.cause, fault.evidence = "weights differ", f"{fault.evidence} {OTHER_WEIGHTS}"
    report = Report(**vars(findings))
    if out:
        report.save(out)
    return report


def _with_weights_of(reference: sources.Source, file: LiteFile) -> tuple[SpeechModel, bool]:
    """The model that the file describes, and whether the file holds these very weights."""
    weight_map = WeightMap(reference.dump().tensors, file.facts.description)
    try:
        model = tf_models.load(weight_map)
    except PortError as error:
        raise PortError(
            f"{file.path} holds another kind or size of model than {reference.name}. Name the "
            "source that it was made from."
        ) from error
    return limited(model, file.facts.max_samples), weight_map.model_id() == file.facts.model_id
