"""The CPU time and peak memory of a command, and of each stage of a recipe."""

import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from timing import run

EGS = Path(__file__).resolve().parents[2] / "egs"
CONFIGS = EGS / "dcase2018/conf"  # the default system and CDur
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
    try:
        return Cost(*map(float, run(sys.executable, "-c", ASK, *words).split()))
    except subprocess.CalledProcessError as failure:  # the command has said why
        sys.exit(failure.returncode)


def setting(*overrides: str) -> list[str]:
    """As options of run.sh."""
    return [word for override in overrides for word in ("--set", override)]


def stage_cost(recipe: str, stage: int, options: Sequence[object]) -> Cost:
    return cost_of(EGS / recipe / "run.sh", "--stage", stage, "--stop-stage", stage, *options)


def stage_costs(recipe: str, options: Sequence[object]) -> Iterator[tuple[str, Cost]]:
    for stage in range(1, 6):
        yield f"stage {stage}", stage_cost(recipe, stage, ["--nj", 1, *options])


def print_costs(size: str, costs: Iterable[tuple[str, Cost]]) -> None:
    for work, cost in costs:
        print(f"{size:<20} {work:<12} {cost.cpu_seconds:8.1f} CPU s {cost.megabytes:8.0f} MB", flush=True)
