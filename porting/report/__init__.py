"""A parity report for people (terminal, HTML) and for CI (JSON, JUnit)."""

from dataclasses import dataclass, field
from pathlib import Path

from porting.parity.results import Findings
from porting.report.files import write_report
from porting.report.terminal import summary
from porting.store.publishing import REPORT_FILES, publish_reports
from porting.store.staging import locked, staging


@dataclass
class Report(Findings):
    """Findings that can print and save themselves."""

    written: list[str] = field(default_factory=list)

    def save(self, folder: str | Path) -> None:
        """Write parity.html and parity.json into `folder`."""
        with staging(Path(folder)) as stage:
            write_report(self, stage)
            with locked(Path(folder)):
                self.written = list(map(str, publish_reports(Path(folder), stage, REPORT_FILES)))

    def __str__(self) -> str:
        return summary(self)
