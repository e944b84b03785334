"""Time PSDS1 and PSDS2 against sed_scores_eval, check that the two agree, and measure 527 classes' memory."""

import argparse
import resource
import sys
import time
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit
from timing import best_seconds, print_row

from sedkit.core.events import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.scores import Scores
from sedkit.scoring.psds import score_psds

CLIPS, FRAMES, GRID = 880, 156, FrameGrid(16000, 1024)  # DCASE 2018's evaluation set, at DESED's frame rate

System = tuple[dict[str, list[Event]], dict[str, Scores], list[str]]


def system(classes: int) -> System:
    """Up to three classes a clip, and smooth, noisy scores that follow their events."""
    rng, names = np.random.default_rng(0), [f"class_{number}" for number in range(classes)]
    reference, scores = {}, {}
    for clip in range(CLIPS):
        logits, events = rng.normal(-4, 4, (FRAMES, classes)), []
        for label in {clip % classes, *rng.integers(classes, size=rng.integers(3)).tolist()}:
            for onset, offset in np.sort(rng.uniform(0, 10, 2 * rng.integers(1, 4))).round(3).reshape(-1, 2):
                events.append(Event(float(onset), float(offset), names[label]))
                logits[GRID.frames_in(onset) : GRID.frames_in(offset), label] += rng.uniform(1, 8)
        values = expit(gaussian_filter1d(logits, 2, axis=0)).astype(np.float32)
        reference[str(clip)], scores[str(clip)] = sorted(events), Scores(values, GRID, 10.0)
    return reference, scores, names


def peer_seconds(reference: dict[str, list[Event]], scores: dict[str, Scores], classes: list[str]) -> float:
    """Its evaluation alone: importing it and building its input are not timed."""
    from sed_scores_eval.base_modules.scores import create_score_dataframe
    from sed_scores_eval.intersection_based import psds

    # With float64 scores, pandas 3 gives it a read-only view, which it cannot take.
    single = dict.fromkeys(classes, np.float32)
    frames = {
        name: create_score_dataframe(it.values, it.edge_times, classes).astype(single)
        for name, it in scores.items()
    }
    truth = {name: [event[:3] for event in events] for name, events in reference.items()}
    run = partial(psds, frames, truth, dict.fromkeys(scores, 10.0), alpha_st=1)
    start = time.perf_counter()
    first = run(dtc_threshold=0.7, gtc_threshold=0.7)[0]
    second = run(dtc_threshold=0.1, gtc_threshold=0.1, cttc_threshold=0.3, alpha_ct=0.5)[0]
    seconds = time.perf_counter() - start
    ours = score_psds(reference, scores, classes).totals
    np.testing.assert_allclose((ours["psds1"], ours["psds2"]), (first, second), rtol=0, atol=1e-6)
    return seconds


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    few = system(10)
    ours = best_seconds(partial(score_psds, *few))
    seconds = best_seconds(partial(score_psds, *system(527)), repeats=1)
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e6
    )
    print_row(f"PSDS1 and PSDS2, {CLIPS} clips", "sed_scores_eval", peer_seconds(*few), ours, 10)
    verdict = "met" if gigabytes <= 4 else "MISSED"
    print(f"527 classes: {seconds:.1f} s, and {gigabytes:.2f} GB with the scores  target 4 GB: {verdict}")


if __name__ == "__main__":
    main()
