"""Timing a function, and running a command as a user would."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sedkit.cli import ENVIRONMENT

SEDKIT = sys.executable, "-m", "sedkit"
MOST_ROUNDS, USUAL_SECONDS = 7, 1.5
SHORTEST_TURN = 0.02  # seconds; a tiny work is repeated, as the others leave the caches cold
QUICKER = 40  # times smaller

Work = Callable[[], object]


class Bench(NamedTuple):
    """What a part of speed.py is given. `folder` is its own, and is removed afterwards."""

    folder: Path
    quick: bool
    corpus: Path | None
    minutes: float

    def size(self, full: int, least: int = 1) -> int:
        return max(full // QUICKER, min(least, full)) if self.quick else full

    def best(self, *works: Work | None, seconds: float = USUAL_SECONDS) -> list:
        return best_seconds(*works, seconds=0 if self.quick else seconds)

    def new_folder(self) -> Path:
        (folder := self.folder / str(len(list(self.folder.iterdir())))).mkdir()
        return folder


def best_seconds(*works: Work | None, seconds: float = USUAL_SECONDS) -> list:
    """The shortest run of each work, which is the one least disturbed, or None for an absent work.

    They take turns, so that a busy spell hurts all. One that has used its `seconds` is not run again.
    """
    times: list[list[float]] = [[] for _ in works]
    for _ in range(MOST_ROUNDS):
        for work, own in zip(works, times, strict=True):
            turn_ends = time.perf_counter() + SHORTEST_TURN
            while work and sum(own) <= seconds and (start := time.perf_counter()) < turn_ends:
                work()
                own.append(time.perf_counter() - start)
    return [min(own, default=None) for own in times]


def users_environment() -> dict[str, str]:
    """A user has not made a job's settings, and an installed sedkit has its bytecode."""
    unusual = {*ENVIRONMENT, "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"}
    return {name: value for name, value in os.environ.items() if name not in unusual}


def run(*words: object) -> str:
    """Gives the command's standard output."""
    return subprocess.check_output(list(map(str, words)), encoding="utf-8", env=users_environment())
