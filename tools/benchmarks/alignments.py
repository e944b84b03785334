"""CPU time of event alignments on one long file, beside that of the event score. No peer aligns events."""

import argparse
import time
from collections.abc import Callable

import numpy as np

from sedkit.core.events import Event
from sedkit.reports.timelines import timelines
from sedkit.scoring.alignment import align_events
from sedkit.scoring.detection import score_events


def one_file(count: int, seed: int) -> dict[str, list[Event]]:
    """Each seed moves the ends of the same events a little, and gives some another class."""
    truth, noise = np.random.default_rng(0), np.random.default_rng(seed)
    onsets = np.cumsum(truth.exponential(1.0, count)) + noise.uniform(0, 0.3, count)
    offsets = onsets + truth.exponential(1.0, count) + noise.uniform(0, 0.3, count)
    labels = truth.integers(10, size=count) + (noise.random(count) < 0.05)
    return {"long.wav": list(map(Event, onsets.tolist(), offsets.tolist(), map(str, labels.tolist())))}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(count: int) -> None:
    job = one_file(count, 1), one_file(count, 2)
    score, align = seconds(lambda: score_events(*job)), seconds(lambda: align_events(*job).to_json())
    alignment = align_events(*job)
    text = seconds(lambda: sum(map(len, timelines(alignment))))
    print(f"{count:>9} events: score {score:.2f} s, kinds {align:.2f} s, timelines {text:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    for size in parser.parse_args().events:
        measure(size)
