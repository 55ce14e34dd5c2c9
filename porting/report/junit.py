"""The report as JUnit XML, one test case for each layer, output and gradient."""

from pathlib import Path
from xml.etree import ElementTree

from porting.parity.results import Findings
from porting.store.publishing import check_replaceable, publish_reports
from porting.store.staging import locked, staging
from porting.text import printable
from weights.folder import Manifest

SUITE = "port-weights parity"


def check_free(path: Path) -> None:
    check_replaceable(Manifest(path.parent), [path.name])


def write(report: Findings, path: Path) -> None:
    cases = [("verdict", "parity", report.passed, report.verdict)]
    cases += [
        (
            "layers",
            la.name,
            la.passed,
            f"isolated {la.isolated:.2e}, accumulated {la.accumulated:.2e}",
        )
        for la in report.layers
    ]
    groups = {"outputs": report.outputs, "answers": report.answers, "gradients": report.gradients}
    for group, checks in groups.items():
        cases += [
            (
                group,
                c.name,
                c.passed,
                f"error {c.measure.error:.2e}, tolerance {c.measure.tolerance:.2e}",
            )
            for c in checks
        ]
    failures = sum(not passed for _, _, passed, _ in cases)
    suite = ElementTree.Element(
        "testsuite", name=SUITE, tests=str(len(cases)), failures=str(failures), errors="0"
    )
    for group, name, passed, message in cases:
        case = ElementTree.SubElement(suite, "testcase", classname=group, name=printable(name))
        if not passed:
            ElementTree.SubElement(case, "failure", message=printable(message))
    ElementTree.indent(suite)
    with staging(path.parent) as stage:
        ElementTree.ElementTree(suite).write(stage / path.name, "utf-8", xml_declaration=True)
        with locked(path.parent):
            publish_reports(path.parent, stage, [path.name])
