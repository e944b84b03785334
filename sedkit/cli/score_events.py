"""`sedkit score events`"""

import argparse
import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from sedkit.cli.comparing import print_score
from sedkit.cli.event_inputs import read_reference, read_system
from sedkit.core.errors import InputError
from sedkit.io.data_labels import label_source
from sedkit.io.event_tables import read_durations
from sedkit.io.label_findings import report_odd_events
from sedkit.io.site_tables import read_sites
from sedkit.reports.boxes import boxed_tables
from sedkit.reports.errors import error_tables
from sedkit.reports.header import report_header
from sedkit.reports.timelines import timelines
from sedkit.scoring.alignment import align_events
from sedkit.scoring.detection import score_events
from sedkit.scoring.events import COLLAR, OFFSET_FRACTION
from sedkit.scoring.official import official_report
from sedkit.scoring.segments import SEGMENT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF", type=label_source, help="timed labels: a file or a folder")
    add("hypothesis", metavar="HYP", type=Path, help="the system's events, in any label format")
    add(
        "--durations",
        metavar="TSV",
        type=Path,
        help="table of filename and duration; ends each clip's segments",
    )
    add(
        "--collar",
        metavar="SECONDS",
        type=seconds,
        default=COLLAR,
        help="time tolerance (default: %(default)s)",
    )
    add(
        "--offset-fraction",
        metavar="FRACTION",
        type=fraction,
        default=OFFSET_FRACTION,
        help="an offset may also be out by this much of the event's length (default: %(default)s)",
    )
    add(
        "--segment",
        metavar="SECONDS",
        type=seconds,
        default=SEGMENT,
        help="segment length (default: %(default)s)",
    )
    add("--sites", metavar="TSV", type=Path, help="table of filename and site or speaker, to count errors by")
    add(
        "--report",
        nargs="+",
        action="extend",
        choices=["errors", "align"],
        default=[],
        help="also print the kinds of errors, or each clip's timelines with every error",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON, with rates as fractions")
    output.add_argument("--official", action="store_true", help="run sed_eval and print its report (slow)")


def seconds(text: str) -> float:
    if not 1e-6 <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def fraction(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)


def run(args: argparse.Namespace) -> int:
    layouts = {*args.report, *(["errors"] if args.sites else [])}
    if (args.official and layouts) or (args.json and "align" in layouts):
        raise InputError("--official takes neither --report nor --sites, and --json takes no --report align")
    reference = read_reference(args.reference)
    hypothesis = read_system(args.hypothesis, reference, args.reference)
    durations = read_durations(args.durations, reference) if args.durations else None
    report_odd_events(args.reference, reference, durations)
    report_odd_events(args.hypothesis, hypothesis, durations)

    job = reference, hypothesis, durations, args.collar, args.segment, args.offset_fraction
    if args.official:
        print(
            report_header(args.reference, len(hypothesis), len(reference)), official_report(*job), sep="\n\n"
        )
        return 0
    sites = read_sites(args.sites, reference) if args.sites else None
    figures: dict[str, Any] = {}
    paragraphs: Iterable[str] = ()
    if layouts:
        alignment = align_events(reference, hypothesis, durations, args.collar, args.offset_fraction, sites)
        figures = {"alignment": alignment.to_json()}
        tables = [boxed_tables(error_tables(alignment))] if "errors" in layouts else []
        paragraphs = chain(tables, timelines(alignment) if "align" in layouts else ())
    print_score(score_events(*job), args.reference, len(hypothesis), len(reference), args.json, figures)
    for paragraph in () if args.json else paragraphs:
        print(f"\n{paragraph}")
    return 0
