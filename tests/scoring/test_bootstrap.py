import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedkit import Event
from sedkit.io.event_tables import format_events
from sedkit.scoring.bootstrap import Resampler, compare_systems, uncertainty
from sedkit.scoring.detection import score_events


def clips_of(rng, clips, labels="AB", most=4):
    def event():
        onset = rng.integers(4) / 2
        return Event(onset, onset + rng.integers(1, 3), str(rng.choice(list(labels))))

    return {f"{clip}.wav": sorted(event() for _ in range(rng.integers(most))) for clip in range(clips)}


def plain_f1(reference, hypothesis, durations=None):
    score = score_events(reference, hypothesis, durations)
    return [[counts.macro_f1, counts.micro_f1] for counts in (score.event, score.segment)]


@settings(max_examples=20)
@given(st.integers(0, 9999), st.booleans())
def test_a_resample_scores_as_the_drawn_clips_do(seed, cut):
    rng = np.random.default_rng(seed)
    reference, hypothesis = clips_of(rng, 4), clips_of(rng, 3, "ABC")
    resampler = Resampler(reference, tuple("ABC"), dict.fromkeys(reference, 2.0) if cut else None, seed=seed)
    resampled = resampler.resampled(resampler.counts(hypothesis))
    for draw, ours in zip(next(resampler.draws())[:6], resampled, strict=False):
        drawn = [
            {at: it.get(f"{clip}.wav", []) for at, clip in enumerate(draw)} for it in (reference, hypothesis)
        ]
        np.testing.assert_allclose(ours, plain_f1(*drawn, dict.fromkeys(range(4), 2.0) if cut else None))


def test_p_is_near_that_of_trying_every_swap():
    rng = np.random.default_rng(1)
    reference, first = clips_of(rng, 6, most=6), clips_of(rng, 6, most=6)
    second = {name: events[:-1] for name, events in reference.items()}

    def gap(swaps):
        a, b = (
            {name: (first, second)[swap ^ side][name] for name, swap in zip(first, swaps, strict=True)}
            for side in (0, 1)
        )
        return abs(plain_f1(reference, a)[0][0] - plain_f1(reference, b)[0][0])

    exact = np.mean([gap(swaps) >= gap([0] * 6) - 1e-12 for swaps in product((0, 1), repeat=6)])
    result = compare_systems(Resampler(reference, ("A", "B")), [first, second])
    assert 0 < exact < 1
    assert result["difference"]["p"]["event"]["macro_f1"] == pytest.approx(exact, abs=0.03)


def test_the_interval_of_a_proportion_and_the_whole_clip_baseline():
    reference = {clip: [Event(0, 10 if clip % 4 == 0 else 2, "A")] for clip in range(400)}
    detected = {clip: events if clip % 2 else [Event(5, 6, "A")] for clip, events in reference.items()}
    result = uncertainty(reference, detected, dict.fromkeys(reference, 10.0), 0.2, 1.0)
    margin = 1.96 * (0.25 / 400) ** 0.5
    assert result["intervals"]["event"]["macro_f1"] == pytest.approx([0.5 - margin, 0.5 + margin], abs=0.006)
    assert result["whole_clip"]["event"]["macro_f1"] == 0.25
    assert uncertainty({0: reference[0]}, {}, {})["intervals"]["event"]["macro_f1"] is None
    assert uncertainty({0: [], 1: []}, {}, {})["whole_clip"]["event"]["micro_f1"] is None


def test_the_command_tells_a_better_system_from_the_same_one(sedkit, tmp_path):
    rng = np.random.default_rng(0)
    ref, poor = tmp_path / "ref.tsv", tmp_path / "poor.tsv"
    for path in (ref, poor):
        path.write_text(format_events(clips_of(rng, 40)))
    better, same = (
        json.loads(sedkit("compare", ref, poor, it, "--json")[1])["difference"] for it in (ref, poor)
    )
    assert better["p"]["event"]["macro_f1"] < 0.001 < better["intervals"]["event"]["macro_f1"][0]
    assert (same["p"]["event"]["macro_f1"], same["intervals"]["event"]["macro_f1"]) == (1, [0, 0])
    assert "100.0 (100.0 to 100.0)" in sedkit("compare", ref, ref)[1]
    assert sedkit("compare", ref, poor) == sedkit("compare", ref, poor)
    assert (
        sedkit("compare", ref, poor)[1].splitlines()[-2] not in sedkit("compare", ref, poor, "--seed", 1)[1]
    )
