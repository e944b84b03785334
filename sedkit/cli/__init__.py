"""The `sedkit` command.

Each command is a module, imported only when called, with `add_arguments(parser)` and `run(args)`.
`sedkit score events` lives in `score_events.py`. `run` returns the exit status.
"""

import argparse
import atexit
import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence

from sedkit.core.errors import InputError

COMMANDS = {
    "new": "make a recipe for your own recordings, or copy a shipped one",
    "check": "check data directories: tables, labels, audio, and leaks between sets",
    "detect": "find sound events in audio with a trained model",
    "plot": "draw a file's spectrogram with a model's scores and detections",
    "export": "write a model, front end included, as ONNX",
    "score events": "event and segment F1 and error rate",
    "score psds": "PSDS and intersection F1 of frame scores, over all thresholds",
    "score tags": "mean average precision and AUC of clip tags",
    "score tokens": "token or word error rate, as sclite counts it",
    "compare": "bootstrap intervals, and a paired test between two systems",
    "structure": "counts, durations and gaps of events, and each class's kind",
    "path": "print the folder of the recipes' shell scripts (called by path.sh)",
    "stage": "run or skip one stage of a recipe (called by run.sh)",
    "job": "do one piece of a stage (called by the scripts in utils/)",
}

# Defaults for this process and the jobs that it starts.
ENVIRONMENT = {
    # torch's threads spin while they wait. If another program has a core, an LSTM gets 50 times slower.
    "GOMP_SPINCOUNT": "500",
    # Or glibc returns each large tensor to the system, and a third of training goes on page faults.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 28),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    # Or these libraries report to their makers on the machine and its models.
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def build_parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """A parser that lists every command, and knows the arguments of the one that `words` names."""
    parser = argparse.ArgumentParser(prog="sedkit", description="Sound event detection from cheap labels.")
    parser.add_argument("--version", action="version", version=version() if "--version" in words else "")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    score = commands.add_parser("score", help="compare a system's output with a reference")
    groups = {"": commands, "score": score.add_subparsers(required=True, metavar="KIND")}
    for name, summary in COMMANDS.items():
        group, _, last = name.rpartition(" ")
        command = groups[group].add_parser(last, help=summary, description=summary)
        if list(words[: len(name.split())]) == name.split():
            module = importlib.import_module(f"sedkit.cli.{name.replace(' ', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def version() -> str:
    from importlib import metadata  # slow to import

    return f"sedkit {metadata.version('sedkit-audio')}"


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else list(argv)
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    spare_the_collector()
    args = build_parser(words).parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8 files, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log_to_stderr()
    try:
        return args.run(args)
    except BrokenPipeError:  # `sedkit … | head`; without this, flushing at exit complains too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        return report(error)
    except KeyboardInterrupt:
        return 130


def spare_the_collector() -> None:
    """Imports and tables make up to millions of objects that all stay, and each full collection goes
    through them. Collections of young objects, which find nearly all the garbage, go on as usual."""
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)  # Python collects several times as it ends


def log_to_stderr() -> None:
    logger = logging.getLogger("sedkit")
    logger.handlers = [logging.StreamHandler(sys.stderr)]
    logger.setLevel(logging.INFO)


def report(error: InputError | OSError) -> int:
    """Print the one message that bad input gets, and return its exit status."""
    names_file = isinstance(error, OSError) and error.filename
    message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and names_file else error
    print(f"sedkit: error: {message}", file=sys.stderr)
    return 2
