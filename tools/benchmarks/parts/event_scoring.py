"""Event and segment scores against sed_eval, which must agree, and their growth with one file's events."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from audio import class_names
from peers import SED_EVAL, Peer
from table import Row, versus
from timing import SEDKIT, Bench, Work, run

from sedkit.core.events import Event
from sedkit.io.event_tables import format_events
from sedkit.reports.timelines import timelines
from sedkit.scoring.alignment import align_events
from sedkit.scoring.detection import EventsByClip, classes_in, score_events

# Clips, events, a clip's seconds, and classes. The first is ten times DCASE 2018's evaluation set.
SETS = [(8800, 32000, 10, 10), (5, 20, 4, 2), (200, 20000, 120, 50)]
FILES = [(1, 2000, 2000, 10), (1, 100, 60, 2), (1, 3000, 600, 3)]
LINEAR = 0.5  # among ten times the events, each may take twice as long

System = tuple[EventsByClip, EventsByClip]


def system(clips: int, events: int, seconds: float, classes: int) -> System:
    """A reference, and an output that drops some of its events, shifts the rest and mislabels a few."""
    rng, names = np.random.default_rng(0), class_names(classes)
    clip, label = rng.integers(clips, size=events), rng.integers(classes, size=events)
    onset = rng.uniform(0, seconds - 1, events)
    times = np.array([onset, np.minimum(onset + rng.exponential(1.5, events), seconds)])
    shifted = np.sort(np.abs(times + rng.normal(0, 0.15, times.shape)), axis=0)
    confused = np.where(rng.random(events) < 0.1, rng.permutation(label), label)

    def by_clip(times: np.ndarray, label: np.ndarray, kept: int) -> EventsByClip:
        lists: list[list[Event]] = [[] for _ in range(clips)]
        order = np.lexsort(times[::-1, :kept])
        columns = clip[order], *times[:, order].round(3), label[order]
        for index, start, end, name in zip(*(column.tolist() for column in columns), strict=True):
            lists[index].append(Event(start, end, names[name]))
        return {f"clip_{index}.wav": events for index, events in enumerate(lists)}

    return by_clip(times, label, events), by_clip(shifted, confused, int(0.7 * events))


def with_sed_eval(reference: EventsByClip, hypothesis: EventsByClip, segments: bool) -> Work:
    """Its evaluation alone, which is then checked against sedkit's. Its input is built beforehand."""
    from dcase_util.containers import MetaDataContainer
    from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

    def container(events: list[Event]) -> object:
        return MetaDataContainer(
            [{"onset": e.onset, "offset": e.offset, "event_label": e.label} for e in events]
        )

    pairs = [(container(reference[name]), container(hypothesis[name])) for name in reference]
    classes = list(classes_in([*reference.values(), *hypothesis.values()]))
    score = score_events(reference, hypothesis)
    kinds = [(partial(EventBasedMetrics, percentage_of_length=0.2), score.event)]
    kinds += [(SegmentBasedMetrics, score.segment)] * segments

    def evaluate() -> None:
        for kind, ours in kinds:
            metric = kind(classes)
            for pair in pairs:
                metric.evaluate(*pair)
            gaps = (
                metric.overall_f_measure()["f_measure"] - ours.micro_f1,
                metric.overall_error_rate()["error_rate"] - ours.micro_error_rate,
            )
            assert all(abs(gap) < 1e-9 for gap in gaps), "the scores differ from sed_eval's"

    return evaluate


def command_on(folder: Path, job: System) -> Work:
    paths = folder / "ref.tsv", folder / "hyp.tsv"
    for path, events in zip(paths, job, strict=True):
        path.write_text(format_events(events), encoding="utf-8")
    return partial(run, *SEDKIT, "score", "events", *paths)


def timed(bench: Bench, case: tuple[int, int, int, int], segments: bool) -> tuple[str, list]:
    """What was scored, and the seconds of sed_eval, of sedkit's function and of its command."""
    clips, events = bench.size(case[0], 5), bench.size(case[1], 20)
    job = system(clips, events, *case[2:])
    peer = with_sed_eval(*job, segments) if SED_EVAL.is_installed else None
    times = bench.best(peer, partial(score_events, *job), command_on(bench.new_folder(), job))
    return f"{events:,} events of {case[3]} classes in {clips:,} × {case[2]:,} s", times


def aligned(job: System) -> int:
    alignment = align_events(*job)
    return len(alignment.to_json()) + sum(map(len, timelines(alignment)))


def growth(bench: Bench) -> Iterator[Row]:
    sizes = [bench.size(events) for events in (10_000, 100_000, 1_000_000)]
    jobs = {events: system(1, events, events, 10) for events in sizes}

    def grown(work: str, through: str, make: Callable[[System], Work], few: int, many: int) -> Row:
        short, long = bench.best(make(jobs[few]), make(jobs[many]))
        work, peer = f"{work}, for each of one file's {many:,} events", Peer(f"of {few:,}")
        return versus(work, through, peer, 1e6 * short / few, 1e6 * long / many, LINEAR, "µs")

    yield grown("Event score", "Python", lambda job: partial(score_events, *job), *sizes[1:]).bold()
    yield grown("Event score", "command", lambda job: command_on(bench.new_folder(), job), *sizes[1:])
    yield grown("Kinds of errors and timelines", "Python", lambda job: partial(aligned, job), *sizes[:2])


def rows(bench: Bench) -> Iterator[Row]:
    for case in SETS:
        size, (theirs, ours, command) = timed(bench, case, segments=True)
        work, is_main = f"Event and segment scores, {size}", case == SETS[0]
        yield versus(work, "Python", SED_EVAL, theirs, ours, 50).bold(is_main)
        peer = (SED_EVAL, theirs) if is_main else SED_EVAL.as_a_script(theirs)  # as the target was set
        yield versus(work, "command", *peer, command, 10).bold(is_main)
    for case in FILES:
        size, (theirs, ours, command) = timed(bench, case, segments=False)
        yield versus(f"Event score, {size}", "Python", SED_EVAL, theirs, ours, 500).bold(case == FILES[0])
        yield versus(f"Event score, {size}", "command", *SED_EVAL.as_a_script(theirs), command, 10)
    yield from growth(bench)
