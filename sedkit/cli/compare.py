"""`sedkit compare`"""

import argparse
import json
import logging
from pathlib import Path

from sedkit.cli.event_inputs import read_reference, read_system
from sedkit.cli.score_events import fraction, seconds
from sedkit.core.errors import InputError
from sedkit.io.data_labels import label_source
from sedkit.io.event_tables import read_durations
from sedkit.io.label_findings import report_odd_events
from sedkit.reports.comparison import comparison_report
from sedkit.reports.header import header_json, report_header
from sedkit.scoring.bootstrap import Resampler, compare_systems
from sedkit.scoring.detection import classes_in
from sedkit.scoring.events import COLLAR, OFFSET_FRACTION
from sedkit.scoring.segments import SEGMENT

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, alike = parser.add_argument, "as in `score events` (default: %(default)s)"
    add("reference", metavar="REF", type=label_source, help="timed labels: a file or a folder")
    add("first", metavar="A", type=Path, help="a system's events, in any label format")
    add("second", metavar="B", type=Path, nargs="?", help="another system's, to test against A")
    add("--durations", metavar="TSV", type=Path, help=alike)
    add("--collar", metavar="SECONDS", type=seconds, default=COLLAR, help=alike)
    add("--offset-fraction", metavar="FRACTION", type=fraction, default=OFFSET_FRACTION, help=alike)
    add("--segment", metavar="SECONDS", type=seconds, default=SEGMENT, help=alike)
    add("--seed", metavar="N", type=seed, default=0, help="of the resampling (default: %(default)s)")
    add("--json", action="store_true", help="print JSON, with rates as fractions")


def seed(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"{text} is negative")
    return int(text)


def run(args: argparse.Namespace) -> int:
    reference = read_reference(args.reference)
    if len(reference) < 2:
        raise InputError.at(args.reference, None, "one clip cannot be resampled; cut it into several")
    durations = read_durations(args.durations, reference) if args.durations else None
    report_odd_events(args.reference, reference, durations)
    paths = [path for path in (args.first, args.second) if path]
    systems = [read_system(path, reference, args.reference) for path in paths]
    for path, system in zip(paths, systems, strict=True):
        if left_out := len(reference) - len(system):
            logger.warning("%s: clips that it leaves out count as having no detections: %d", path, left_out)
    classes = classes_in(events for clips in (reference, *systems) for events in clips.values())
    settings = {name: getattr(args, name) for name in ("collar", "offset_fraction", "segment", "seed")}
    result = compare_systems(Resampler(reference, classes, durations, **settings), systems)
    coverage = sum(all(name in system for system in systems) for name in reference), len(reference)
    if args.json:
        print(json.dumps(result | {"settings": settings} | header_json(args.reference, *coverage), indent=2))
    else:
        print(report_header(args.reference, *coverage, settings))
        print(*(f"{letter + ':':<11}{path}" for letter, path in zip("AB", paths, strict=False)), sep="\n")
        print(f"\n{comparison_report(result)}")
    return 0
