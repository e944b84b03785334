import json
import random
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit.core.errors import InputError
from sedkit.core.events import Event
from sedkit.scoring.detection import score_events
from sedkit.scoring.event_table import EventTable
from sedkit.scoring.events import matched_events
from sedkit.scoring.official import official_report

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics


def assert_equals_sed_eval(reference, hypothesis, durations=None, collar=0.2, segment=1.0):
    score = score_events(reference, hypothesis, durations, collar, segment)
    by_event = EventBasedMetrics(list(score.classes), t_collar=collar, percentage_of_length=0.2)
    by_segment = SegmentBasedMetrics(list(score.classes), segment)
    for name in reference:
        ref, hyp = (
            [{"onset": e.onset, "offset": e.offset, "event_label": e.label} for e in side.get(name, [])]
            for side in (reference, hypothesis)
        )
        by_event.evaluate(ref, hyp)
        by_segment.evaluate(ref, hyp, durations and durations[name])
    for ours, theirs, substitutions in (score.event, by_event, "Nsubs"), (score.segment, by_segment, "S"):
        for counts, key in (ours.reference, "Nref"), (ours.hypothesis, "Nsys"), (ours.correct, "Ntp"):
            assert counts.tolist() == [theirs.class_wise[label][key] for label in score.classes]
        assert ours.substitutions == theirs.overall[substitutions]
        if ours.reference.any():
            theirs.empty_system_output_handling = "zero_score"
            macro = theirs.results_class_wise_average_metrics()
            assert ours.macro_f1 == pytest.approx(macro["f_measure"]["f_measure"])
            assert ours.micro_f1 == pytest.approx(theirs.overall_f_measure()["f_measure"])
            assert ours.micro_error_rate == pytest.approx(theirs.overall_error_rate()["error_rate"])
            if ours.reference.all():
                ours_json = ours.to_json(score.classes)
                assert ours_json["macro_error_rate"] == pytest.approx(macro["error_rate"]["error_rate"])
                assert ours_json["macro_precision"] == pytest.approx(macro["f_measure"]["precision"])


# Tenths of a second put many pairs exactly on a collar or on a segment's edge.
events = st.builds(
    lambda start, length, label: Event(start / 10, (start + length) / 10, label),
    st.integers(0, 25),
    st.integers(0, 20),
    st.sampled_from("abc"),
)
clips = st.fixed_dictionaries({name: st.lists(events, max_size=12) for name in "xyz"})
lengths = st.none() | st.fixed_dictionaries({name: st.sampled_from([0.7, 2.0, 9.5]) for name in "xyz"})


@given(clips, clips, lengths, st.sampled_from([0.1, 0.2, 1.0]), st.sampled_from([0.1, 0.3, 1.0]))
def test_counts_equal_sed_eval(reference, hypothesis, durations, collar, segment):
    assert_equals_sed_eval(reference, hypothesis, durations, collar, segment)


@pytest.mark.parametrize("seed", range(5))
def test_crowded_clips_equal_sed_eval_down_to_the_substitutions(seed):
    rng = random.Random(seed)

    def crowd():
        starts = [rng.uniform(0, 1.2) for _ in range(30)]
        return [Event(start, start + rng.uniform(0.1, 0.8), rng.choice("ab")) for start in starts]

    assert_equals_sed_eval(*({str(clip): crowd() for clip in range(15)} for _ in range(2)))


def matches(ref, hyp):
    tables = (EventTable.from_clips([[Event(*times, "a") for times in side]], ["a"]) for side in (ref, hyp))
    return sorted(zip(*(rows.tolist() for rows in matched_events(*tables, 0.2, 0.2)), strict=True))


def test_matching_is_optimal_where_greedy_is_not():
    assert matches([(1.1, 2.0), (0.9, 2.0)], [(1.0, 2.0), (1.25, 2.0)]) == [(0, 1), (1, 0)]


def test_collars_are_compared_in_plain_floats():
    assert matches([(2.0, 3.0)], [(2.2, 3.0)]) == []
    assert matches([(1.0, 3.0)], [(1.2, 3.0)]) == [(0, 0)]


def test_one_rematch_can_run_through_thousands_of_events():
    onsets = 1 + 0.3 * np.arange(5000)
    ref, hyp = [(t, t + 0.1) for t in onsets[::-1]], [(t + 0.15, t + 0.25) for t in onsets]
    assert len(matches(ref, hyp)) == len(matches(hyp, ref)) == 5000


def test_late_times_in_many_clips_lose_no_match():
    clip = np.arange(2000) * 1000
    onset = np.full(2000, 1.7e9)
    ref, hyp = (EventTable(clip, clip % 527, onset + shift, onset + 1) for shift in (0, 0.19))
    assert len(matched_events(ref, hyp)[0]) == 2000


def test_segments_are_not_counted_one_by_one():
    score = score_events({"x": [Event(0, 1e9, "a")]}, {"x": [Event(0, 5e8, "a")]}, segment=0.125)
    assert (score.segment.reference[0], score.segment.correct[0]) == (8e9, 4e9)


def test_silence_scores_zero_and_an_invented_class_counts_in_micro_only():
    reference = {"x": [Event(0, 1, "dog"), Event(2, 3, "cat")]}
    result = score_events(reference, {"x": [Event(0, 1, "dog"), Event(5, 6, "owl")]}).to_json()
    assert (result["event"]["macro_f1"], result["event"]["micro_f1"]) == (0.5, 0.5)
    assert [result["event"]["classes"][label]["f1"] for label in ("cat", "dog", "owl")] == [0, 1, None]
    json.dumps(result, allow_nan=False)


def test_no_events_at_all_have_no_rates():
    assert score_events({"x": []}, {}).to_json()["event"]["macro_f1"] is None


def test_unknown_clips_and_missing_durations_are_errors():
    with pytest.raises(InputError, match="'y' is not in the reference"):
        score_events({"x": []}, {"y": []})
    with pytest.raises(InputError, match="'x' has no duration"):
        score_events({"x": []}, {}, {"y": 1.0})


def test_the_official_report_counts_a_class_that_is_never_predicted():
    text = official_report({"x": [Event(0, 1, "dog"), Event(2, 3, "cat")]}, {"x": [Event(0, 1, "dog")]})
    f1 = [line.split()[-2] for line in text.splitlines() if "F-measure (F1)" in line]
    assert f1 == ["66.67", "50.00", "66.67", "50.00"]
