"""A run's result, as it appears in the Prefect UI."""

import hashlib
import re

from prefect.artifacts import create_markdown_artifact

from outlier_core.model.summary import Summary
from outlier_core.report.links import report_link
from outlier_core.report.verdict import graded, verdict


def slug(text: str) -> str:
    """The text in the few characters that Prefect allows in names, and still distinct."""
    plain = re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:60]
    return plain if plain == text else f"{plain}-{digest(text)}".lstrip("-")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


def create_artifact(summary: Summary, report_url: str | None) -> None:
    """Holds counts and the report's place. The data's own values stay out of Prefect."""
    figures = {
        "Status": summary.status,
        "Rows read": f"{summary.rows_read:,}",
        "Outlier rows": f"{summary.outlier_rows:,}",
        "Grades": graded(summary),
        "Values changed": f"{summary.changed_values:,}",
        "Values estimated": f"{summary.estimated_values:,}",
        "Rows written": f"{summary.rows_written:,}",
        "Failed checks": ", ".join(check.name for check in summary.checks if not check.passed),
        "Report": summary.paths.report,
    }
    lines = [f"| {name} | {_text(value)} |" for name, value in figures.items() if value]
    title = f"### {_text(summary.dataset)}\n\n{_text(verdict(summary))}\n"
    if report_url and (link := report_link(summary, report_url)):
        title += f"\n[Open the report](<{link}>)\n"
    markdown = "\n".join([title, "| | |", "|---|---|", *lines])
    create_markdown_artifact(markdown, key=f"outliers-{slug(summary.dataset)}")


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&!#~$])", r"\\\1", " ".join(text.split()))
