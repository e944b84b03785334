"""`sedkit detect`"""

from __future__ import annotations

import argparse
import errno
import gc
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from sedkit.core.errors import InputError
from sedkit.inference.file_groups import Detection, Journal
from sedkit.io.audio import AUDIO_SUFFIXES
from sedkit.io.event_formats import FORMATS, EventFormat, Recording
from sedkit.io.files import file_digest, replacing
from sedkit.io.output_names import label_paths, named_audio

if TYPE_CHECKING:
    from sedkit.inference.detector import Detector

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model.safetensors from a recipe")
    parser.add_argument("inputs", metavar="AUDIO_OR_FOLDER", nargs="+", type=Path)
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a file, or a folder/ with a file for each recording; a stopped run then resumes "
        "(default: standard output)",
    )
    parser.add_argument("--format", choices=FORMATS, help="default: the one that OUT ends as, or tsv")
    parser.add_argument("--nj", metavar="N", type=int, help="jobs (default: one a core, up to 8)")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: CUDA when there is one)")


def run(args: argparse.Namespace) -> int:
    if args.nj is not None and args.nj < 1:
        raise InputError("--nj must be 1 or more")
    args.format = args.format or format_named(args.output or "")
    names, form = named_audio(args.inputs), FORMATS[args.format]
    paths, output = list(names), Path(args.output) if args.output else None
    targets = label_paths(paths, output, form.suffix) if writes_a_folder(args) and output else {}
    detector, failures = load(args.model, args.device), []

    def recordings(detections: Iterable[Detection]) -> Iterator[Recording]:
        for path, events, duration, rate, error in detections:
            if events is None:
                failures.append(str(error))
            else:
                yield Recording(names[path], path, duration, rate, events)

    with ExitStack() as stack:
        journal = None
        if output:
            place = output / ".journal" if targets else output.with_name(f".{output.name}.journal")
            journal = stack.enter_context(journal_at(place, args.model, detector))
        detections = with_progress(detector, paths, args.nj, journal)
        if journal:  # all goes there first, so that a kill leaves nothing half-written
            for _ in detections:
                pass
            if journal.files_recalled:
                logger.info("%d of %d files were done by an earlier run", journal.files_recalled, len(paths))
            detections = detector.detect_files(paths, 1, journal=journal)
        found = recordings(detections)
        if targets:
            failures.extend(write_each(form, found, targets))
        elif first := next(found, None):  # otherwise an earlier output stays as it was
            write(form, chain([first], found), output)
    if failures:
        count = [f"{len(failures)} of {len(paths)} files are not in the output:"] if paths[1:] else []
        raise InputError("\n  ".join(count + failures))
    return 0


def format_named(output: str) -> str:
    """A table in `events.json` could not be read back. A plain `.txt` may be anything."""
    endings = {form.suffix.lower(): name for name, form in FORMATS.items() if form.suffix != ".txt"}
    return next((name for ending, name in endings.items() if output.lower().endswith(ending)), "tsv")


def writes_a_folder(args: argparse.Namespace) -> bool:
    needed = not FORMATS[args.format].holds_many and (len(args.inputs) > 1 or args.inputs[0].is_dir())
    if not args.output:
        if needed:
            raise InputError(f"--format {args.format} writes a file for each recording; give -o FOLDER")
        return False
    output = Path(args.output)
    if output.is_dir():
        return True
    if needed or args.output.endswith("/"):
        if output.exists():
            raise InputError.at(
                output, None, "this is not a folder, and each recording is to get a file in it"
            )
        return True
    is_input = output.exists() and any(
        it.exists() and output.samefile(it) for it in [args.model, *args.inputs]
    )
    is_device = output.exists() and (not output.is_file() or output.parent == Path("/dev"))
    if is_input or is_device or output.suffix.lower() in (*AUDIO_SUFFIXES, ".safetensors"):
        raise InputError.at(output, None, "-o takes the name of a table to write, such as events.tsv")
    return False


def load(model: Path, device: str | None) -> Detector:
    """Importing torch and numba makes a million objects that all stay. Collecting among them is slow."""
    gc.disable()
    try:
        from sedkit.inference.detector import Detector

        return Detector.load(model, device)
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def journal_at(path: Path, model: Path, detector: Detector) -> Iterator[Journal]:
    """It is left behind only by a run that does not finish."""
    maker = file_digest(model), str(detector.device), version("sedkit-audio"), version("torch")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        yield Journal(file, maker)
    path.unlink(missing_ok=True)


def with_progress(
    detector: Detector, paths: Sequence[Path], jobs: int | None, journal: Journal | None
) -> Iterator[Detection]:
    """The bar also counts the audio, which shows progress inside a long file."""
    seconds = 0.0

    def heard(more: float) -> None:
        nonlocal seconds
        seconds += more
        bar.set_postfix_str(f"{tqdm.format_interval(seconds)} of audio", refresh=False)
        bar.update(0)

    with tqdm(total=len(paths), unit="file", leave=False, disable=None, miniters=0, smoothing=0) as bar:
        for detection in detector.detect_files(paths, jobs, heard, journal):
            bar.update()
            yield detection


def write(form: EventFormat, recordings: Iterable[Recording], path: Path | None) -> None:
    if path is None:
        form.write(sys.stdout, recordings)
        return
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace") as stream:
        form.write(stream, recordings)


def write_each(form: EventFormat, recordings: Iterable[Recording], targets: dict[Path, Path]) -> list[str]:
    """Gives the failures."""
    failures = []
    for recording in recordings:
        try:
            write(form, [recording], targets[Path(recording.path)])
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            failures.append(f"{recording.path}: its name is too long for a file of events; shorten it")
    return failures
