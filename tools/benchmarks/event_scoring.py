"""Time event and segment scoring against sed_eval, and check that the two agree."""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_seconds, print_row

from sedkit.core.events import Event
from sedkit.io.event_tables import format_events
from sedkit.scoring.detection import EventsByClip, score_events

CLASSES = [f"class_{number}" for number in range(10)]


def system(clips: int, events: int, seconds: float) -> tuple[EventsByClip, EventsByClip]:
    """A reference, and an output that drops some of its events, shifts the rest and mislabels a few."""
    rng = np.random.default_rng(0)
    clip, label = rng.integers(clips, size=events), rng.integers(len(CLASSES), size=events)
    onset = rng.uniform(0, seconds - 1, events)
    times = np.array([onset, np.minimum(onset + rng.exponential(1.5, events), seconds)])
    shifted = np.sort(np.abs(times + rng.normal(0, 0.15, times.shape)), axis=0)
    confused = np.where(rng.random(events) < 0.1, rng.permutation(label), label)

    def by_clip(times: np.ndarray, label: np.ndarray, kept: int) -> EventsByClip:
        lists: list[list[Event]] = [[] for _ in range(clips)]
        for index, (start, end), name in zip(clip[:kept], times.round(3).T.tolist(), label, strict=False):
            lists[index].append(Event(start, end, CLASSES[name]))
        return {f"clip_{index}.wav": sorted(events) for index, events in enumerate(lists)}

    return by_clip(times, label, events), by_clip(shifted, confused, int(0.7 * events))


def sed_eval_seconds(reference: EventsByClip, hypothesis: EventsByClip, segments: bool) -> float:
    """Its evaluation alone: importing it and building its input are not timed."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from dcase_util.containers import MetaDataContainer
        from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

    def container(events: list[Event]) -> object:
        return MetaDataContainer(
            [dict(zip(("onset", "offset", "event_label"), e, strict=False)) for e in events]
        )

    pairs = [(container(reference[name]), container(hypothesis[name])) for name in reference]
    metrics = [EventBasedMetrics(CLASSES, percentage_of_length=0.2), SegmentBasedMetrics(CLASSES)][
        : 1 + segments
    ]
    start = time.perf_counter()
    for metric in metrics:
        for pair in pairs:
            metric.evaluate(*pair)
    seconds = time.perf_counter() - start
    score = score_events(reference, hypothesis)
    for metric, ours in zip(metrics, (score.event, score.segment), strict=False):
        theirs = metric.overall_f_measure()["f_measure"], metric.overall_error_rate()["error_rate"]
        np.testing.assert_allclose((ours.micro_f1, ours.micro_error_rate), theirs)
    return seconds


def command_seconds(reference: EventsByClip, hypothesis: EventsByClip) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "ref.tsv"), Path(folder, "hyp.tsv")
        for path, events in zip(paths, (reference, hypothesis), strict=True):
            path.write_text(format_events(events))
        command = [sys.executable, "-m", "sedkit", "score", "events", *paths]
        return best_seconds(partial(subprocess.run, command, check=True, capture_output=True))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    many = system(clips=8800, events=32000, seconds=10)  # ten times DCASE 2018's evaluation set
    peer = sed_eval_seconds(*many, segments=True)
    work = "Event and segment scores, 8,800 clips"
    print_row(f"{work}, in process", "sed_eval", peer, best_seconds(partial(score_events, *many)), 50)
    print_row(f"{work}, as a command", "sed_eval", peer, command_seconds(*many), 10)

    long = system(clips=1, events=2000, seconds=2000)
    peer, ours = sed_eval_seconds(*long, segments=False), best_seconds(partial(score_events, *long))
    print_row("Event score, one file of 2,000 events", "sed_eval", peer, ours, 500)
    for events in 10_000, 100_000, 1_000_000:
        seconds = best_seconds(partial(score_events, *system(1, events, events)), repeats=2)
        print(f"One file of {events:>9,} events: {seconds:7.3f} s, {1e6 * seconds / events:.2f} µs an event")


if __name__ == "__main__":
    main()
