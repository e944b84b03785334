"""Time sedkit beside its peers, and print one Markdown table. Run it on a quiet machine.

A bold row is the work for which its target was set. The rows after it have other inputs and interfaces.
"""

import argparse
import importlib
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from table import HEADER, Row
from timing import Bench

from sedkit.cli import ENVIRONMENT

ONE_CORE = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# Each is a module of parts/ with `rows(bench)`, and what it adds to the environment.
PARTS: dict[str, dict[str, str]] = {
    "training": {},
    "detection": {},
    "features": ONE_CORE,
    "losses": {},
    "event_scoring": {},
    "psds": {},
    "token_scoring": {},
    "stages": {},
    "synth": {},
    "start_up": {},
    "race": {},
}


def print_rows(name: str, bench: Bench, log: Path) -> None:
    os.dup2(os.open(log, os.O_WRONLY), sys.stderr.fileno())
    for row in importlib.import_module(f"parts.{name}").rows(bench):
        print(row, flush=True)


def run_part(name: str, quick: bool, corpus: Path | None, minutes: float) -> bool:
    """In a process of its own, since the allocator and BLAS read their settings only at start-up."""
    settings = ENVIRONMENT | PARTS[name] | {"CUDA_VISIBLE_DEVICES": ""}
    settings["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # for run.sh
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, settings):
        (log := Path(folder, "log")).touch()
        job = name, Bench(Path(folder), quick, corpus, minutes), log
        process = multiprocessing.get_context("spawn").Process(target=print_rows, args=job)
        process.start()
        process.join()
        if process.exitcode:
            sys.stderr.write(log.read_text(encoding="utf-8", errors="replace"))
            print(Row(f"The part `{name}` failed with status {process.exitcode}", met="no"), flush=True)
    return not process.exitcode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", metavar="PART", nargs="*", help=f"{', '.join(PARTS)} (default: all)")
    add("--quick", action="store_true", help="small inputs, timed once: only to see that it all runs")
    add("--corpus", type=Path, help="Soundscapes, for the race; without it there is none")
    add("--minutes", type=float, default=10, help="that CDur trains for in the race (default: %(default)s)")
    args = parser.parse_args()
    if unknown := [name for name in args.parts if name not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'; choose from {', '.join(PARTS)}")
    if (args.corpus or "race" in args.parts) and not (args.corpus and args.corpus.is_dir()):
        parser.error("the race needs --corpus, the folder of Soundscapes")
    print(HEADER, flush=True)
    names = args.parts or [name for name in PARTS if name != "race" or args.corpus]
    return int(sum(not run_part(name, args.quick, args.corpus, args.minutes) for name in names) > 0)


if __name__ == "__main__":
    sys.exit(main())
