"""The report as JUnit XML, one test case for each layer, output and gradient."""

from pathlib import Path
from xml.etree import ElementTree

from porting.console import printable
from porting.parity.results import Report
from porting.store import staging as outputs
from weights import PortError

SUITE = "port-weights parity"


def check_free(path: Path) -> None:
    if path.exists():
        with path.open("rb") as file:
            if SUITE.encode() not in file.read(200):
                raise PortError(
                    f"{path} exists, and port-weights did not write it. Choose another name."
                )


def write(report: Report, path: Path) -> None:
    cases = [("verdict", "parity", report.passed, str(report.first_fault))]
    cases += [
        (
            "layers",
            la.name,
            la.passed,
            f"isolated {la.isolated:.2e}, accumulated {la.accumulated:.2e}",
        )
        for la in report.layers
    ]
    for group, checks in (("outputs", report.outputs), ("gradients", report.gradients)):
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
    with outputs.staging(path.parent) as stage:
        ElementTree.ElementTree(suite).write(stage / path.name, "utf-8", xml_declaration=True)
        (stage / path.name).replace(path)
