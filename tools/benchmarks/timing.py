"""What the benchmark scripts share: timing, and one way to print a comparison."""

import os
import sys
import time
from collections.abc import Callable

from sedkit.cli import ENVIRONMENT


def restart_as_a_job() -> None:
    """With the settings that a recipe's jobs get. The allocator reads them only at start-up."""
    if not ENVIRONMENT.keys() <= os.environ.keys():
        os.execve(sys.executable, sys.orig_argv, ENVIRONMENT | os.environ)


def best_seconds(function: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of several runs, which is the one least disturbed by other work."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def print_row(work: str, peer: str, peer_seconds: float, our_seconds: float, target: float | None) -> None:
    """`target` is the ratio that sedkit must reach, if there is one."""
    ratio = peer_seconds / our_seconds
    verdict = "" if target is None else f"  target {target:g}x: {'met' if ratio >= target else 'MISSED'}"
    times = f"{peer:>10} {peer_seconds:9.4f} s   sedkit {our_seconds:8.4f} s"
    print(f"{work:<52} {times} {ratio:7.1f}x{verdict}", flush=True)
