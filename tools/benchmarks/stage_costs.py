"""The CPU time and peak memory of a command, and of each stage of a recipe."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sedkit.cli import ENVIRONMENT

EGS = Path(__file__).resolve().parents[2] / "egs"
# Asked through a small process, because a child starts with its parent's peak.
ASK = """import resource, subprocess, sys, time
start = time.time()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))
print(time.time() - start)
sys.exit(status)"""


class Cost(NamedTuple):
    cpu_seconds: float  # of all the command's processes
    megabytes: float  # of the largest one
    seconds: float


def cost_of(*words: object) -> Cost:
    usual = {name: value for name, value in os.environ.items() if name not in ENVIRONMENT}
    asked = subprocess.run([sys.executable, "-c", ASK, *map(str, words)], stdout=subprocess.PIPE, env=usual)
    if asked.returncode:  # the command has said why
        sys.exit(asked.returncode)
    return Cost(*map(float, asked.stdout.split()))


def stage_costs(recipe: str, options: Sequence[object]) -> Iterator[tuple[str, Cost]]:
    for stage in range(1, 6):
        words = ["--stage", stage, "--stop-stage", stage, "--nj", 1, *options]
        yield f"stage {stage}", cost_of(EGS / recipe / "run.sh", *words)


def print_costs(size: str, costs: Iterable[tuple[str, Cost]]) -> None:
    for work, cost in costs:
        print(f"{size:<20} {work:<12} {cost.cpu_seconds:8.1f} CPU s {cost.megabytes:8.0f} MB", flush=True)
