"""`sedkit detect`"""

import argparse
import json
import logging
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.io.audio import AUDIO_SUFFIXES, find_audio
from sedkit.io.event_tables import format_events
from sedkit.io.files import replacing

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model.safetensors from a recipe")
    parser.add_argument("inputs", metavar="AUDIO_OR_FOLDER", nargs="+", type=Path)
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, help="default: standard output")
    parser.add_argument("--format", choices=["tsv", "json"], default="tsv")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: CUDA when there is one)")


def run(args: argparse.Namespace) -> int:
    files = named_files(args.inputs)
    if args.output and (
        args.output.suffix.lower() in (*AUDIO_SUFFIXES, ".safetensors") or args.output.is_dir()
    ):
        raise InputError.at(args.output, None, "-o takes the name of a table to write, such as events.tsv")
    from sedkit.inference.detector import Detector  # torch is slow to import, and --help needs none

    detector = Detector.load(args.model, args.device)
    failures: list[str] = []

    def results() -> Iterator[tuple[str, list[Event]]]:
        for name, path in tqdm(files.items(), unit="file", leave=False, disable=None):
            try:
                yield name, detector.detect(path)
            except InputError as error:
                failures.append(str(error) if str(path) in str(error) else f"{path}: {error}")
        if len(failures) == len(files):  # leaves an earlier output as it was
            raise InputError("\n  ".join(failures))

    with ExitStack() as stack:
        stream = sys.stdout
        if args.output:
            stream = stack.enter_context(
                stack.enter_context(replacing(args.output)).open("w", encoding="utf-8")
            )
        for index, (name, events) in enumerate(results()):
            if args.format == "tsv":
                stream.write(format_events({name: events}, header=not index))
            else:
                rows = [event._asdict() for event in events]
                stream.write(f"{',' if index else '{'}\n{json.dumps(name)}: {json.dumps(rows)}")
        stream.write("\n}\n" if args.format == "json" else "")
    if failures:
        raise InputError(
            "\n  ".join([f"{len(failures)} of {len(files)} files are not in the output:", *failures])
        )
    return 0


def named_files(inputs: list[Path]) -> Mapping[str, Path]:
    """Each file under its own name, or under its path where two share a name."""
    files: dict[Path, Path] = {}
    for given in inputs:
        found = find_audio(given) if given.is_dir() else [given]
        if not found:
            raise InputError.at(given, None, "this folder holds no audio files")
        for path in found:
            files.setdefault(path.parent.resolve() / path.name, path)
    uses = Counter(path.name for path in files.values())
    return {path.name if uses[path.name] == 1 else str(path): path for path in files.values()}
