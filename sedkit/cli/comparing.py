"""What `score events` and `score tags` share: checking classes, and printing the result."""

import json
import logging
from collections.abc import Collection, Mapping
from pathlib import Path

from sedkit.core.errors import InputError, suggestion
from sedkit.io.label_findings import report_odd_classes
from sedkit.reports.detection import detection_report, tag_report
from sedkit.reports.header import header_json, report_header
from sedkit.scoring.detection import DetectionScore
from sedkit.scoring.tags import TagScore

logger = logging.getLogger(__name__)


def compare_classes(
    reference: Path, expected: Collection[str], hypothesis: Path, given: Collection[str]
) -> None:
    """A class spelled in two ways would score 0 with no reason given."""
    report_odd_classes(reference, expected)
    strangers = sorted(set(given) - set(expected))
    if not strangers:
        return
    example = f"'{strangers[0]}'{suggestion(strangers[0], set(expected) - set(given))}"
    if len(expected) > 1 and len(strangers) == len(given) > 1:
        raise InputError.at(hypothesis, None, f"none of its classes is in {reference}, such as {example}")
    message = "%s: classes that the reference lacks count in micro averages only: %d, such as %s"
    logger.warning(message, hypothesis, len(strangers), example)


def print_score(
    score: DetectionScore | TagScore,
    reference: Path,
    covered: int,
    total: int,
    as_json: bool,
    more: Mapping[str, object] | None = None,
) -> None:
    """`more` joins the JSON."""
    if covered < total:
        logger.warning(
            "the output leaves out %d of %d clips; they count as having no detections", total - covered, total
        )
    if as_json:
        print(
            json.dumps({**score.to_json(), **(more or {})} | header_json(reference, covered, total), indent=2)
        )
    else:
        print(report_header(reference, covered, total, score.settings), end="\n\n")
        print(tag_report(score) if isinstance(score, TagScore) else detection_report(score))
