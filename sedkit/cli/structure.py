"""`sedkit structure`"""

import argparse
import json

from sedkit.cli.event_inputs import timed_events
from sedkit.core.errors import InputError
from sedkit.io.data_labels import label_source
from sedkit.io.tables import read_table
from sedkit.reports.header import header_json, report_header
from sedkit.reports.structure import structure_report
from sedkit.scoring.structure import structure_json, temporal_structure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "events", metavar="EVENTS", type=label_source, help="timed events: references or detections"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with shares as fractions")


def run(args: argparse.Namespace) -> int:
    clips = timed_events(read_table(args.events))
    if not (structures := temporal_structure(clips.values())):
        raise InputError.at(args.events, None, "the table has no timed events")
    about = args.events, len(clips), len(clips)
    if args.json:
        print(json.dumps(structure_json(structures) | header_json(*about), indent=2))
    else:
        print(report_header(*about), structure_report(structures, args.events.name), sep="\n\n")
    return 0
