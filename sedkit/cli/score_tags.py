"""`sedkit score tags`"""

import argparse
import math
from pathlib import Path

import numpy as np

from sedkit.cli.comparing import compare_classes, print_score
from sedkit.core.errors import InputError
from sedkit.io.clip_names import match_names
from sedkit.io.data_labels import label_source
from sedkit.io.event_tables import events_in
from sedkit.io.kaldi_tables import missing_clips
from sedkit.io.table_kinds import kind_of
from sedkit.io.table_labels import tags_in
from sedkit.io.tables import read_table
from sedkit.io.tag_scores import no_scores, score_classes, tag_scores_in
from sedkit.scoring.tags import THRESHOLD, score_tags, tag_matrix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF", type=label_source, help="labels of any kind: a file or a folder")
    add(
        "hypothesis",
        metavar="HYP",
        type=Path,
        help="table of scores with a column a class, or labels of any kind",
    )
    add(
        "--threshold",
        type=number,
        default=THRESHOLD,
        help="lowest score that is a tag, for F1 (default: %(default)s)",
    )
    add("--json", action="store_true", help="print JSON, with rates as fractions")


def number(text: str) -> float:
    if not math.isfinite(float(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a finite number")
    return float(text)


def run(args: argparse.Namespace) -> int:
    labels, table = read_table(args.reference), read_table(args.hypothesis)
    if kind_of(labels) == "events":
        events_in(labels)  # refuses broken rows
    reference = tags_in(labels, score_classes(table))
    expected = {tag for tags in reference.values() for tag in tags}
    if not expected:
        raise InputError.at(args.reference, None, "the reference has no tags to score against")
    given = tag_scores_in(table, expected)
    missing = missing_clips(args.reference)
    names = match_names(args.hypothesis, table.name_lines(), reference, str(args.reference), missing)
    compare_classes(args.reference, expected, args.hypothesis, given.classes)

    # A clip or a class with no score ranks below every one that has a score.
    classes = sorted(expected.union(given.classes))
    rows = {name: row for row, name in enumerate(reference)}
    scores = no_scores(args.reference, len(reference), len(classes))
    scored = [rows[names[name]] for name in given.names if name in names]
    cells = np.ix_(scored, [classes.index(label) for label in given.classes])
    scores[cells] = given.values[[name in names for name in given.names]]
    score = score_tags(tag_matrix(reference.values(), classes), scores, classes, args.threshold)
    print_score(score, args.reference, len(names), len(reference), args.json)
    return 0
