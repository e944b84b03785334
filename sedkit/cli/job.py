"""`sedkit job`"""

import argparse
import importlib
import logging
from pathlib import Path

from sedkit.recipe.plan import Plan
from sedkit.recipe.resuming import mark_finished

# Each is a function in a module of sedkit.recipe.jobs.
JOBS = {
    "download": "corpus",
    "prepare": "corpus",
    "features": "features",
    "merge-features": "features",
    "train": "train",
    "infer": "decode",
    "decode": "decode",
    "score": "score",
}
ARRAYS = ("features", "infer")  # these also take their number, from 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("work", type=Path, help="the folder that `sedkit stage` made for the step")
    parser.add_argument("number", type=int, nargs="*")


def run(args: argparse.Namespace) -> int:
    if args.job == "train":  # `sedkit stage` shows the lines of the log that start so
        logging.getLogger("sedkit").handlers[0].setFormatter(logging.Formatter("train: %(message)s"))
    module = importlib.import_module(f"sedkit.recipe.jobs.{JOBS[args.job]}")
    plan = Plan.read(args.work)
    getattr(module, args.job.replace("-", "_"))(plan, *args.number)
    if args.job in ARRAYS:
        mark_finished(plan, *args.number)
    return 0
