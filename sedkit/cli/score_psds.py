"""`sedkit score psds`"""

import argparse
import json
import logging
from pathlib import Path

import numpy as np

from sedkit.cli.event_inputs import read_reference
from sedkit.core.errors import InputError, listed, suggestion
from sedkit.io.data_labels import label_source
from sedkit.io.event_tables import read_durations
from sedkit.io.frame_scores import DURATIONS, TimedScores, read_frame_scores
from sedkit.io.label_findings import report_odd_classes, report_odd_events
from sedkit.reports.header import header_json, report_header
from sedkit.reports.psds import psds_report
from sedkit.scoring.detection import classes_in
from sedkit.scoring.psds import score_psds

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF", type=label_source, help="timed labels: a file or a folder")
    add(
        "scores", metavar="SCORES", type=Path, help="scores.scp, or a folder with a score table for each clip"
    )
    add(
        "--durations",
        metavar="TSV",
        type=Path,
        help=f"table of filename and duration (default: {DURATIONS} beside SCORES)",
    )
    add("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    reference = read_reference(args.reference)
    table = args.durations or args.scores.parent / DURATIONS
    if not args.durations and not table.is_file():
        raise InputError.at(
            args.scores, None, f"give the clips' lengths with --durations, as there is no {table}"
        )
    durations = read_durations(table, reference)
    if not any(durations.values()):
        raise InputError.at(table, None, "every duration is 0")
    report_odd_events(args.reference, reference, durations)
    classes, scores = read_frame_scores(args.scores, durations, str(args.reference))
    classes = matched_classes(args, classes_in(reference.values()), list(classes))
    coverage = len(scores), len(reference)
    if left_out := [name for name in reference if name not in scores]:
        logger.warning("clips with no scores count as having no detections: %s", listed(left_out))
    for name in left_out:
        scores[name] = TimedScores(np.zeros((0, len(classes)), np.float32), np.zeros(1), durations[name])
    result = score_psds(reference, scores, classes)
    if args.json:
        print(json.dumps(result.to_json() | header_json(args.reference, *coverage), indent=2))
    else:
        print(report_header(args.reference, *coverage), psds_report(result), sep="\n\n")
    return 0


def matched_classes(args: argparse.Namespace, expected: tuple[str, ...], given: list[str]) -> list[str]:
    """The scores' classes, with the reference's case restored to re-cased headings."""
    report_odd_classes(args.reference, expected)
    folded = {label.casefold(): label for label in expected if label not in given}
    given = [label if label in expected else folded.pop(label.casefold(), label) for label in given]
    unscored, unused = [c for c in expected if c not in given], [c for c in given if c not in expected]
    if unscored:
        cause = f"there is no column for {listed(unscored)}{suggestion(unscored[0], unused)}"
        if len(unscored) == len(expected):
            raise InputError.at(args.scores, None, cause)
        logger.warning("%s: classes that count as never found: %s", args.scores, cause)
    if unused:
        logger.warning("%s: classes that the reference lacks are left out: %s", args.scores, listed(unused))
    return given
