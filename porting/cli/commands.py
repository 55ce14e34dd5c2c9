"""What each command does and prints. Each imports only the frameworks that it needs."""

import json
import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

import porting
import weights
from porting import console
from porting.options import Options
from porting.store import staging as outputs
from weights import PortError
from weights.errors import explained

if TYPE_CHECKING:
    from porting.parity.results import Report


def _options(args: Namespace) -> Options:
    with explained("A --set is not valid", "Write it as --set NAME=VALUE."):
        pairs = dict(setting.split("=", 1) for setting in args.set)
        settings = {name: yaml.safe_load(value) for name, value in pairs.items()}
    return Options(args.hparams, args.backbone, args.vocabulary, settings)


def _finish(args: Namespace, facts: dict[str, Any], text: str, status: int = 0) -> int:
    console.result(json.dumps(facts) if args.json else text)
    return status


def _report(args: Namespace, report: "Report", next_step: str) -> int:
    lines = [str(report)]
    if report.written:
        folder = Path(args.out)
        names = ", ".join(str(Path(path).relative_to(folder)) for path in report.written)
        page = f"Open {folder / 'parity.html'}"
        lines.append(f"Wrote {names} in {folder}.")
        lines.append(
            f"{page}. {next_step}" if report.passed else f"{page} to see where it differs."
        )
    else:
        lines.append("Nothing was written; add -o DIR for the full report.")
    facts = report.to_dict() | {"written": report.written}
    return _finish(args, facts, "\n".join(lines).strip(), 0 if report.passed else 1)


def convert(args: Namespace) -> int:
    settings = {"format": args.format, "audio": args.audio, "precision": args.precision}
    report = porting.convert(args.source, args.out, options=_options(args), **settings)
    return _report(args, report, f"Next: port-weights run {shlex.quote(args.out)} AUDIO")


def demo(args: Namespace) -> int:
    import soundfile

    from porting.jobs import run as running
    from porting.voices import speech
    from weights.ledger import Ledger

    out = Path(args.out)
    outputs.check_free(Ledger(out), ["mixture.wav", "mixture.speaker1.wav", "mixture.speaker2.wav"])
    report = porting.convert(weights.DEMO / "sepformer-tiny", out)
    if report.passed:
        console.say("Separating two voices")
        with running.open_port(out, None) as (runner, description), outputs.staging(out) as stage:
            soundfile.write(stage / "mixture.wav", speech(description), description.sample_rate)
            (mixture,) = outputs.publish(stage, Ledger(out), ["mixture.wav"])
            tracks = running.Job(runner, description, out, [mixture]).run(mixture, "mixture")
        report.written += [str(mixture), *tracks["outputs"]]
    return _report(
        args, report, "Listen to the three WAV files. Next: port-weights convert SOURCE -o DIR"
    )


def dump(args: Namespace) -> int:
    from weights.formats import check_suffix

    out = Path(args.out)
    check_suffix(out)
    if out.exists() and not _is_unedited_map(out):
        raise PortError(
            f"{out} exists, and is not a weight map as port-weights wrote it. "
            "Move it away, or choose another name with -o."
        )
    from porting import sources

    console.say(f"Reading {args.source}")
    weight_map = sources.read(args.source, _options(args)).dump()
    with outputs.staging(out.parent) as stage:
        weights.save(weight_map, stage / out.name)
        (stage / out.name).replace(out)
    notes = weight_map.description.notes
    next_step = shlex.join(["port-weights", "parity", args.source, args.out])
    text = "\n".join([*notes, f"Wrote {len(weight_map)} tensors to {out}. Next: {next_step}"])
    return _finish(args, {"written": [str(out)], "tensors": len(weight_map), "notes": notes}, text)


def _is_unedited_map(path: Path) -> bool:
    try:
        weight_map = weights.load(path)
    except PortError:
        return False
    return weight_map.checksum() == weight_map.saved_checksum


def parity(args: Namespace) -> int:
    from porting.report import junit

    if args.junit:
        junit.check_free(Path(args.junit))
    settings = {name: getattr(args, name) for name in ("audio", "gradients", "server", "precision")}
    report = porting.check(args.source, args.port, args.out, options=_options(args), **settings)
    if args.junit:
        junit.write(report, Path(args.junit))
        console.say(f"Wrote {args.junit}")
    return _report(args, report, "")


def export(args: Namespace) -> int:
    from porting.jobs.export import ExportMismatch

    try:
        version = porting.export(args.port, args.out, args.precision)
    except ExportMismatch as error:
        console.say(f"FAIL: {error}")
        return 1
    text = (
        f"Wrote {version}. Next: serve {version.parent} with TensorFlow Serving (docs/serving.md)."
    )
    return _finish(args, {"written": [str(version)]}, text)


def run(args: Namespace) -> int:
    from porting.cli.progress_bar import progress_bar
    from porting.jobs import run as running

    out, failed, written = Path(args.out or "."), 0, 0
    stems = running.find_audio(args.audio, out)
    with running.open_port(Path(args.port), args.server) as (runner, description):
        job = running.Job(runner, description, out, list(stems))
        with progress_bar(runner, description.sample_rate, list(stems)) as tracked:
            for file, stem in stems.items():
                try:
                    facts = tracked(file, job.run, file, stem)
                except PortError as error:
                    console.say(f"error: {error}")
                    facts, failed = {"error": str(error)}, failed + 1
                written += len(facts.get("outputs", ()))
                if args.json:
                    console.result(json.dumps({"file": str(file), **facts}))
                elif "outputs" in facts:
                    console.result("\n".join(facts["outputs"]))
                elif "error" not in facts:
                    answer = facts.get("text", facts.get("label"))
                    console.result(f"{file}\t{answer}" if len(stems) > 1 else answer)
    wrote = f" Wrote {written} files in {out}." if written else ""
    if len(stems) > 1 or not failed:
        console.say(f"Done with {len(stems) - failed} of {len(stems)} recordings.{wrote}")
    return 2 if failed else 0


def restore(args: Namespace) -> int:
    written = porting.restore(args.port, args.like, args.out, _options(args))
    names = ", ".join(path.name for path in written)
    text = f"Wrote {names} in {args.out}. Load it in PyTorch as you load {args.like}."
    return _finish(args, {"written": list(map(str, written))}, text)


def inspect(args: Namespace) -> int:
    from porting.jobs import inspect as inspection

    facts = inspection.inspect(args.source, _options(args))
    return _finish(args, facts, inspection.as_text(args.source, facts))
