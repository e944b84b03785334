from itertools import combinations, groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import DecodingSettings, Rule
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.decoder import Decoder
from sedkit.decoding.guided import best_edges, guided_events
from sedkit.decoding.peaks import Peak, peak_events
from sedkit.decoding.runs import activity_events
from sedkit.scoring.detection import score_events

SECONDS = FrameGrid(1, 1)


def drawn(*rows, grid=SECONDS):
    """One row a class: a digit is a score in tenths."""
    values = np.array([[int(mark) / 10 for mark in row.replace(".", "0")] for row in rows], np.float32).T
    return Scores(values, grid, len(values) * grid.seconds)


def spans(events):
    return [event[:3] for event in events]


def plain_decoding(values, rule):
    reach = int(rule.median_seconds / 2)
    padded = np.pad(values, reach, "edge")
    values = np.array([np.median(padded[at : at + 2 * reach + 1]) for at in range(len(values))])
    runs = []
    for frame in np.flatnonzero(values > rule.low):
        if runs and frame - runs[-1][1] <= rule.gap_seconds:
            runs[-1][1] = frame + 1
        else:
            runs.append([frame, frame + 1])
    for start, stop in runs:
        near = values[max(start - 5, 0) : stop + 5]
        if values[start:stop].max() >= rule.high and (near**2).sum() / near.sum() >= rule.gate:
            yield start, stop, "A"


levels = st.sampled_from([0.0, 0.253, 0.557, 0.851])
rules = st.builds(Rule, st.sampled_from([0, 2, 4]), levels, st.integers(0, 3), levels, levels)


@given(st.lists(st.text("0159", min_size=1, max_size=25), min_size=1, max_size=4), rules)
def test_decoding_many_clips_at_once_equals_a_plain_loop(rows, rule):
    clips = [drawn(row) for row in rows]
    expected = [list(plain_decoding(clip.values[:, 0], rule)) for clip in clips]
    assert [spans(events) for events in activity_events(clips, ["A"], [rule])] == expected


@pytest.mark.parametrize("method", ["double", "threshold", "scaled"])
def test_tuning_gives_each_class_its_own_rule(method):
    # A's pauses lie inside its events, and B's lie between them.
    clips = [drawn("....9999..9999......", "....9999..9999......", grid=FrameGrid(10, 1))] * 40
    truth = [Event(0.4, 1.4, "A"), Event(0.4, 0.8, "B"), Event(1.0, 1.4, "B")]
    vocabulary = Vocabulary(("A", "B"))
    untuned = Decoder.untuned(DecodingSettings(method=method), vocabulary, "activity")
    tuned = untuned.tuned(clips, [Labels.from_events(truth)] * 40, vocabulary, "activity", 0.2)

    def f1(decoder):
        return score_events(
            {"x": truth}, {"x": decoder.decode(clips[:1], vocabulary, "activity")[0].events}
        ).event.macro_f1

    assert (f1(untuned), f1(tuned)) == (0.5, 1.0)
    assert untuned.tuned(clips, [Labels.from_tags("A")] * 40, vocabulary, "activity", 0.2) is None


def test_boundaries_pair_into_events_even_when_some_are_lost():
    tokens = ["B:off", "A:on", "A:on", "B:mid", "A:off", "A:off", "A:on"]
    peaks = [Peak(token, frame, 0.9) for frame, token in enumerate(tokens)]
    assert spans(peak_events(peaks, drawn("." * 9))) == [(1.5, 5.5, "A"), (3, 9, "B"), (6.5, 9, "A")]


def test_activity_is_blank_below_the_threshold():
    vocabulary = Vocabulary(("a", "b"), ("",))
    decoder = Decoder.untuned(DecodingSettings(), vocabulary, "activity")
    assert decoder.decode([drawn("99.4.7.6", "..6.4.98")], vocabulary, "activity")[0].tokens == list("abab")


@given(st.integers(2, 5), st.integers(4, 8), st.integers(0, 999))
def test_forced_boundaries_are_the_best_of_all(states, frames, seed):
    gains = np.random.default_rng(seed).normal(size=(states, frames))

    def total(edges):
        return sum(gains[np.searchsorted(edges, frame, "right"), frame] for frame in range(frames))

    assert total(best_edges(gains)) == pytest.approx(
        max(map(total, combinations(range(frames + 1), states - 1)))
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (Labels.from_tags("A"), [(1, 3, "A"), (6, 8, "A")]),
        (Labels.from_counts({"A": 1}), [(1, 8, "A")]),
        (Labels.from_sequence(["B:on", "A:on", "A:off", "B:off"]), [(0, 9, "B"), (1, 8, "A")]),
        (Labels.from_events([]).at_most("sequence"), []),
    ],
)
def test_guesses_keep_to_the_labels(labels, expected):
    assert (
        spans(
            guided_events(
                drawn(".33...33.", "999999999" if "B" in (labels.tags or ()) else "." * 9),
                labels,
                Vocabulary(("A", "B")),
                0.3,
            )
        )
        == expected
    )


@pytest.mark.parametrize(("tags", "expected"), [("A", [(1, 7, "A")]), ("AB", [(1, 3, "A"), (3, 7, "B")])])
def test_a_sound_taken_for_an_absent_class_goes_to_one_that_is_present(tags, expected):
    scores = drawn(
        ".991111......", "...8888....9."
    )  # where A is not heard at all, B's score is no sign of it
    found = spans(guided_events(scores, Labels.from_tags(tags), Vocabulary(("A", "B")), 0.35))
    assert [span for span in found if span != (11, 12, "B")] == expected


@pytest.mark.parametrize(
    ("row", "expected"), [("2222299222222", (5, 7, "A")), ("8778799788778", (0, 13, "A"))]
)
def test_a_floor_under_the_scores_is_no_event_but_a_sound_may_fill_its_clip(row, expected):
    scores = drawn(row, "3" * 13)
    assert spans(guided_events(scores, Labels.from_tags("A"), Vocabulary(("A", "B")), 0.15)) == [expected]


@given(st.text("0159", min_size=9, max_size=30), st.integers(1, 4))
def test_guesses_have_the_given_count(row, count):
    events = guided_events(drawn(row), Labels.from_counts({"A": count}), Vocabulary(("A",)), 0.3)
    on = Vocabulary(("A",)).activity(events, len(row), SECONDS)[:, 0]
    assert sum(key for key, _ in groupby(on)) == count


def test_the_blank_threshold_is_tuned_on_sequences():
    vocabulary, clips = Vocabulary(("a", "b"), ("",)), [drawn("9.4.1.", "1.1.4.")]
    untuned = Decoder.untuned(DecodingSettings(), vocabulary, "activity")
    tuned = untuned.tuned(clips, [Labels.from_sequence("aab")], vocabulary, "activity", 0.2)
    assert tuned.decode(clips, vocabulary, "activity")[0].tokens == list("aab")
