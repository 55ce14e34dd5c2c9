"""A few lines that say whether the port is right."""

from porting.parity.results import Check, Report


def task_text(check: Check) -> str:
    if "si_snr" in check.task:
        return f"SI-SNR against the source {check.task['si_snr']:.0f} dB"
    if "equal" in check.task:
        return "same answer" if check.task["equal"] else "different answer"
    return ""


def summary(report: Report) -> str:
    verdict = (
        "PASS: the port matches its source." if report.passed else f"FAIL: {report.first_fault}"
    )
    lines = [
        verdict,
        f"  tensors    {report.tensors} compared, {len(report.skipped)} not ported",
        f"  layers     {len(report.layers)} compared, {sum(la.at_fault for la in report.layers)} at fault",
    ]
    if report.layers:
        isolated = max(layer.isolated for layer in report.layers)
        accumulated = max(layer.accumulated for layer in report.layers)
        lines[-1] += f"; largest error {isolated:.1e} isolated, {accumulated:.1e} accumulated"
    for label, checks in (("outputs", report.outputs), ("gradients", report.gradients)):
        if checks:
            worst = max(checks, key=lambda check: check.measure.load)
            lines.append(
                f"  {label:10} {sum(c.passed for c in checks)} of {len(checks)} pass ({worst.target}); "
                f"worst is {worst.name}, {worst.measure.error:.1e} of {worst.measure.tolerance:.1e} allowed"
            )
    shown = {example.name for example in report.examples}
    lines += [
        f"  task       {c.name}: {task_text(c)}"
        for c in report.outputs
        if c.name in shown and c.task
    ]
    if report.precision != "float32":
        lines.append(
            f"  precision  {report.precision}; {len(report.kept_float32)} matrix products stay in float32"
        )
    return "\n".join([*lines, *(f"Note: {note}" for note in report.notes)])
