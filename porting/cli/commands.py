"""What each command does and prints. Each imports only the frameworks that it needs."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import porting
from porting.cli import console
from porting.options import Options
from weights.errors import explained

if TYPE_CHECKING:
    from porting.report import Report


def _options(args: Namespace) -> Options:
    from porting.sources.speechbrain.hyperparams import plain_value  # it imports torch

    with explained("A --set is not valid", "Write it as --set NAME=VALUE."):
        pairs = dict(setting.split("=", 1) for setting in args.set)
        settings = {name: plain_value(value) for name, value in pairs.items()}
    return Options(
        args.hparams, args.backbone, args.vocabulary, settings, args.chain, args.revision
    )


def _report(args: Namespace, report: Report, next_step: str) -> int:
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
    return console.finish(args, facts, "\n".join(lines).strip(), 0 if report.passed else 1)


def convert(args: Namespace) -> int:
    settings = {name: getattr(args, name) for name in ("format", "audio", "precision", "onednn")}
    report = porting.convert(args.source, args.out, options=_options(args), **settings)
    return _report(args, report, f"Next: port-weights run {shlex.quote(args.out)} AUDIO")


def generate(args: Namespace) -> int:
    from porting.jobs.generate import generate_from

    report = generate_from(args.source, Path(args.out), args.fixed, args.revision)
    check = shlex.join(["port-weights", "parity", args.source, str(Path(args.out, "model.py"))])
    return _report(args, report, f"After editing model.py: {check}")


def demo(args: Namespace) -> int:
    from porting.jobs.demo import demo

    report = demo(Path(args.out))
    return _report(
        args, report, "Listen to the three WAV files. Next: port-weights convert SOURCE -o DIR"
    )


def dump(args: Namespace) -> int:
    from porting.jobs.routing import dump_source

    weight_map = dump_source(args.source, Path(args.out), _options(args))
    notes, caveats = weight_map.description.notes, weight_map.description.caveats
    next_step = shlex.join(["port-weights", "parity", args.source, args.out])
    lines = [*notes, *(f"Caveat: {caveat}." for caveat in caveats)]
    lines.append(f"Wrote {len(weight_map)} tensors to {args.out}. Next: {next_step}")
    facts = {"written": [args.out], "tensors": len(weight_map), "notes": notes, "caveats": caveats}
    return console.finish(args, facts, "\n".join(lines))


def parity(args: Namespace) -> int:
    from porting.report import junit

    if args.junit:
        junit.check_free(Path(args.junit))
    settings = {
        name: getattr(args, name)
        for name in ("audio", "gradients", "server", "precision", "weights")
    }
    report = porting.check(args.source, args.port, args.out, options=_options(args), **settings)
    if args.junit:
        junit.write(report, Path(args.junit))
        console.say(f"Wrote {args.junit}")
    return _report(args, report, "")


def restore(args: Namespace) -> int:
    written = porting.restore(args.port, args.like, args.out, _options(args), args.weights)
    names = ", ".join(str(path.relative_to(args.out)) for path in written)
    how = f"Load it in PyTorch as you load {args.like}."
    if written.merged:
        how = "The adapter is merged into its base: load it as a whole model, without peft."
    facts = {"written": list(map(str, written)), "merged": written.merged}
    return console.finish(args, facts, f"Wrote {names} in {args.out}. {written.how or how}")


def inspect(args: Namespace) -> int:
    from porting.jobs import inspect as inspection

    facts = inspection.inspect(args.source, _options(args))
    return console.finish(args, facts, inspection.as_text(args.source, facts))
