from dataclasses import asdict, replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from sedkit import Event, InputError
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import DecodingSettings, Rule
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.decoder import Decoder
from sedkit.decoding.runs import activity_events
from sedkit.scoring.alignment import align_events
from sedkit.scoring.detection import score_events

TENTHS, AB = FrameGrid(10, 1), Vocabulary(("A", "B"))


def clip_of(*columns, grid=TENTHS):
    return Scores(np.array(columns, np.float32).T, grid, len(columns[0]) * grid.seconds)


def untuned(vocabulary=AB, **settings):
    return Decoder.untuned(DecodingSettings(**settings), vocabulary, "activity")


def events_of(decoder, clips, vocabulary=AB):
    return [decoded.events for decoded in decoder.decode(clips, vocabulary, "activity")]


def plain_boxes(values, rule):
    """By the definition: the step filter itself, in exact arithmetic, and its extrema."""
    reach = int(rule.step_seconds) // 2
    padded = [0] * reach + [Fraction(value) for value in values] + [0] * reach
    step = [
        sum(padded[at + reach : at + 2 * reach]) - sum(padded[at : at + reach])
        for at in range(len(values) + 1)
    ]
    extrema, falling = [], False
    for edge, (here, ahead) in enumerate(pairwise([*step, np.inf])):
        if here != ahead and (ahead < here) != falling:
            extrema.append(edge)
            falling = not falling
    tentative = list(zip(extrema[::2], extrema[1::2], strict=True))
    boxes = [list(box) for box in tentative[:1]]
    for before, after in pairwise(tentative):
        dip, peaks = min(values[before[1] : after[0]]), [max(values[slice(*box)]) for box in (before, after)]
        if all(max(peak - dip, 0) < rule.margin for peak in peaks) or all(
            peak < rule.ratio * dip for peak in peaks
        ):
            boxes[-1][1] = after[1]
        else:
            boxes.append(list(after))
    rated = [
        (start, stop, "A", sum(values[start:stop]) / (stop - start + rule.brief_seconds))
        for start, stop in boxes
    ]
    return [box for box in rated if box[3] >= rule.confidence]


box_rules = st.builds(
    Rule,
    step_seconds=st.sampled_from([2, 4, 6]),
    margin=st.sampled_from([0, 0.3]),
    ratio=st.sampled_from([0, 2]),
    high=st.just(0),
    brief_seconds=st.sampled_from([0, 3]),
    confidence=st.sampled_from([0, 0.375]),
)


@given(st.lists(st.lists(st.integers(0, 8), min_size=1, max_size=25), min_size=1, max_size=4), box_rules)
def test_boxes_equal_those_of_the_step_filter(rows, rule):
    rows = [[eighths / 8 for eighths in row] for row in rows]
    clips = [clip_of(row, grid=FrameGrid(1, 1)) for row in rows]
    assert activity_events(clips, ["A"], [rule]) == [plain_boxes(row, rule) for row in rows]


def test_auto_takes_boxes_where_no_one_threshold_finds_the_edges():
    # Each event stands on a floor that is higher than the other event.
    clips = [
        clip_of([floor] * 10 + [top] * 10 + [floor] * 10) for floor, top in ((0.02, 0.3), (0.32, 0.99))
    ] * 20
    clips = [replace(clip, values=clip.values * np.float32([[1, 0]])) for clip in clips]
    for clip in clips[1::2]:
        clip.values[:3] = clip.values[-3:] = 0
    truth = [Event(1.0, 2.0, "A")]
    f1 = {}
    for method in ("scaled", "auto"):
        decoder = untuned(method=method).tuned(clips, [Labels.from_events(truth)] * 40, AB, "activity", 0.2)
        found = dict(enumerate(events_of(decoder, clips[:2])))
        f1[decoder.method] = score_events({0: truth, 1: truth}, found).event.macro_f1
    assert f1["boxes"] > f1["scaled"]


def test_without_labels_a_blip_is_dropped_for_a_long_sound_and_kept_for_a_short_one():
    blip, quiet = [0.9] * 3, [0] * 10
    clips = [clip_of(quiet + [0.9] * 30 + quiet + blip, quiet + blip + quiet * 3 + blip + [0] * 7)]
    adapted = untuned().adapted(clips)
    assert [event[:3] for event in events_of(adapted, clips)[0]] == [
        (1, 1.3, "B"),
        (1, 4, "A"),
        (4.3, 4.6, "B"),
    ]
    assert TypeAdapter(Decoder).validate_python(asdict(adapted)) == adapted
    # It stays as it was for segments, for a rule of the user's own, and for a model that is sure of nothing.
    silent = [clip_of(quiet, quiet)]
    others = (
        untuned().adapted(clips, "segment"),
        untuned(rule=Rule(high=0.75)).adapted(clips),
        untuned().adapted(silent),
    )
    assert [len(events_of(decoder, clips)[0]) for decoder in others] == [4, 4, 4]


@given(st.integers(0, 9999), st.integers(0, 12), st.sampled_from(["scaled", "boxes", "threshold"]))
def test_the_operating_point_spends_its_false_alarms_and_no_more(seed, allowed, method):
    rng = np.random.default_rng(seed)
    clips = [clip_of(*rng.random((2, 100)) ** 6) for _ in range(6)]  # a minute
    truth = [[Event(1, 3, "A"), Event(2, 2.5, "A"), Event(5, 6, "B")][: rng.integers(4)] for _ in clips]
    labels = [*map(Labels.from_events, truth), Labels.from_tags("A")]
    decoder = untuned(method=method).adapted(clips).limited([*clips, clips[0]], labels, AB, 60 * allowed)
    sides = (dict(zip("uvwxyz", side, strict=True)) for side in (truth, events_of(decoder, clips)))
    reported = align_events(*sides, dict.fromkeys("uvwxyz", 10.0)).to_json()["false_alarms_per_hour"]
    # One more correct detection can turn the pieces at its two ends into false alarms.
    assert allowed - 1 <= round(reported / 60) <= allowed


@pytest.mark.parametrize(("allowed", "onsets"), [(0, [1]), (1, [1, 7]), (2, [1, 3.1, 7])])
def test_the_operating_point_counts_a_confusion_and_a_detection_that_grazes_a_found_event(allowed, onsets):
    column = np.zeros(100)
    column[10:30], column[70:80], column[31:60] = 0.9, 0.8, 0.7
    clips, truth = [clip_of(column, 0 * column)], [Event(1, 3.2, "A"), Event(7, 8, "B")]
    decoder = untuned(method="threshold").limited(clips, [Labels.from_events(truth)], AB, 360 * allowed)
    (found,) = events_of(decoder, clips)
    reported = align_events({"x": truth}, {"x": found}, {"x": 10.0}).to_json()["false_alarms_per_hour"]
    assert [it.onset for it in found] == onsets and reported == pytest.approx(360 * allowed)


def test_an_operating_point_needs_timed_labels_and_thresholds():
    with pytest.raises(InputError, match="timed labels"):
        untuned().limited([clip_of([0], [0])], [Labels.from_tags("A")], AB, 10)
    with pytest.raises(ValueError, match="has none"):
        DecodingSettings(method="beam", false_alarms_per_hour=10)


def test_rules_of_older_model_files_mean_the_same():
    rule = {"median_seconds": 0, "low": 0.2, "gap_seconds": 0, "high": 0.7, "gate": 0}
    decoder = TypeAdapter(Decoder).validate_python({"method": "double", "rules": [rule] * 2})
    assert events_of(decoder, [clip_of([0, 0.25, 0.75, 0], [0.5] * 4)]) == [[(0.1, 0.3, "A", 0.5)]]
