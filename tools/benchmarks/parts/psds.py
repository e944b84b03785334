"""PSDS1 and PSDS2 against sed_scores_eval, which must agree, and their memory with 527 classes."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from audio import class_names
from peers import SED_SCORES_EVAL
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit
from stage_costs import cost_of
from table import Row, at_most, figure, versus
from timing import SEDKIT, Bench, Work, run

from sedkit.core.events import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.scores import Scores
from sedkit.io.archives import ArchiveWriter, write_scp
from sedkit.io.event_tables import format_events
from sedkit.io.files import write_json, write_text
from sedkit.io.frame_scores import DURATIONS, format_durations
from sedkit.scoring.psds import score_psds

# Clips, their seconds, samples a frame, and classes. The first is DCASE 2018's eval at DESED's frame rate.
CASES = [(880, 10, 1024, 10), (6, 4, 2048, 2), (80, 30, 640, 20)]
TARGET = 10

System = tuple[dict[str, list[Event]], dict[str, Scores], list[str]]


def system(clips: int, seconds: int, hop: int, classes: int) -> System:
    """A few classes a clip, and smooth, noisy scores that follow their events. Every class occurs."""
    rng, names, grid = np.random.default_rng(0), class_names(classes), FrameGrid(16000, hop)
    reference, scores = {}, {}
    for clip in range(clips):
        logits, events = 4 * rng.standard_normal((grid.frames_in(seconds), classes), np.float32) - 4, []
        others = rng.integers(classes, size=rng.integers(3)).tolist()
        for label in {*range(clip % classes, classes, clips), *others}:
            edges = np.sort(rng.choice(100 * seconds, 2 * rng.integers(1, 2 + seconds // 4), replace=False))
            for onset, offset in (edges / 100).reshape(-1, 2).tolist():
                events.append(Event(onset, offset, names[label]))
                logits[grid.frames_in(onset) : grid.frames_in(offset), label] += rng.uniform(1, 8)
        values = expit(gaussian_filter1d(logits, 2, axis=0))
        reference[f"clip_{clip}"], scores[f"clip_{clip}"] = sorted(events), Scores(values, grid, seconds)
    return reference, scores, names


def with_sed_scores_eval(reference: dict[str, list[Event]], scores: dict, classes: list[str]) -> Work:
    """Its evaluation alone, which is then checked against sedkit's. Its input is built beforehand."""
    from sed_scores_eval.base_modules.scores import create_score_dataframe
    from sed_scores_eval.intersection_based import psds

    # With float64 scores, pandas 3 gives it a read-only view, which it cannot take.
    single = dict.fromkeys(classes, np.float32)
    frames = {
        name: create_score_dataframe(it.values, it.edge_times, classes).astype(single)
        for name, it in scores.items()
    }
    truth = {name: [event[:3] for event in events] for name, events in reference.items()}
    score = partial(psds, frames, truth, {name: it.duration for name, it in scores.items()}, alpha_st=1)
    ours = score_psds(reference, scores, classes).totals

    def evaluate() -> None:
        first = score(dtc_threshold=0.7, gtc_threshold=0.7)[0]
        second = score(dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5)[0]
        np.testing.assert_allclose((ours["psds1"], ours["psds2"]), (first, second), rtol=0, atol=1e-6)

    return evaluate


def write_archive(folder: Path, job: System) -> list[Path]:
    """As stage 4 does. Gives the arguments of `sedkit score psds`."""
    (reference, scores, classes), own = job, folder / "dev"
    write_text(own / "ref.tsv", format_events(reference))
    write_text(own / DURATIONS, format_durations({name: it.duration for name, it in scores.items()}))
    grid = asdict(next(iter(scores.values())).grid)
    write_json(folder / "decoding.json", {"vocabulary": {"classes": classes}, "grid": grid})
    with ArchiveWriter(ark := own / "scores.ark") as writer:
        write_scp(
            own / "scores.scp", {key: (ark, writer.write(key, it.values)) for key, it in scores.items()}
        )
    return [own / "ref.tsv", own / "scores.scp"]


def write_tables(folder: Path, job: System) -> Path:
    folder.mkdir()
    header = "\t".join(["onset", "offset", *job[2]])
    for name, it in job[1].items():
        table = np.column_stack([it.edge_times[:-1], it.edge_times[1:], it.values])
        np.savetxt(folder / f"{name}.tsv", table, "%.8g", "\t", header=header, comments="")
    return folder


def read_tables(folder: Path) -> None:
    from sed_scores_eval.base_modules.io import read_sed_scores

    for path in folder.iterdir():
        read_sed_scores(path)


def compare(bench: Bench, job: System, size: str, is_main: bool) -> Iterator[Row]:
    reference, scp = write_archive(bench.new_folder(), job)
    tables, peer, work = write_tables(scp.parent / "tables", job), SED_SCORES_EVAL, f"PSDS1 and PSDS2, {size}"
    theirs, reading, ours, from_ark, from_tables = bench.best(
        with_sed_scores_eval(*job) if peer.is_installed else None,
        partial(read_tables, tables) if peer.is_installed else None,
        partial(score_psds, *job),
        partial(run, *SEDKIT, "score", "psds", reference, scp),
        partial(run, *SEDKIT, "score", "psds", reference, tables),
    )
    yield versus(work, "Python", peer, theirs, ours, TARGET).bold(is_main)
    yield versus(work, "command, ark", *peer.as_a_script(theirs), from_ark, TARGET)
    yield versus(work, "command, tables", *peer.as_a_script(theirs and theirs + reading), from_tables, TARGET)


def rows(bench: Bench) -> Iterator[Row]:
    for number, (clips, seconds, hop, classes) in enumerate(CASES):
        clips = bench.size(clips, 2)
        size = f"{clips} × {seconds} s, {classes} classes"
        yield from compare(bench, system(clips, seconds, hop, classes), size, number == 0)
    clips = bench.size(CASES[0][0])
    files = write_archive(bench.new_folder(), system(clips, *CASES[0][1:3], 527))
    cost, size = cost_of(*SEDKIT, "score", "psds", *files), f"{clips} clips, 527 classes"
    yield Row(f"PSDS1 and PSDS2, {size}", "command, ark", ours=figure(cost.seconds, "s"))
    yield at_most(f"Memory of PSDS, {size}", "command, ark", cost.megabytes / 1024, 4, "GB").bold()
