import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import DecodingSettings
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.aims import Aim
from sedkit.decoding.decoder import Decoder
from sedkit.decoding.timeline import Timeline
from sedkit.scoring.detection import score_events
from sedkit.scoring.event_table import EventTable

TENTHS = FrameGrid(10, 1)


@given(st.integers(0, 9999), st.sampled_from([0.07, 0.1, 0.35, 1.0]))
def test_segment_counts_of_masks_equal_the_scorers(seed, segment):
    rng = np.random.default_rng(seed)
    timeline = Timeline([Scores(rng.random((20, 1), np.float32), TENTHS, 2.0) for _ in range(3)])
    truth = [[Event(*np.sort(rng.uniform(0, 2.5, 2)), "A") for _ in range(rng.integers(4))] for _ in range(3)]
    runs = timeline.runs(timeline.column(0), 0.5, 0)
    size, count = Aim("segment", 0.2, segment).counter(timeline, EventTable.from_clips(truth, ["A"]))
    masks = rng.random((3, len(runs.starts))) < 0.6
    for mask, correct, said in zip(masks, *count(runs, masks), strict=True):
        found = {clip: [] for clip in range(3)}
        for start, stop in zip(runs.starts[mask], runs.stops[mask], strict=True):
            found[timeline.clip_of[start]].append(Event(timeline.times[start], timeline.times[stop], "A"))
        total = score_events(dict(enumerate(truth)), found, segment=segment).segment.total
        assert (size, said, correct) == (total.reference[0], total.hypothesis[0], total.correct[0])


def tuned_score(columns, truth, measure):
    clips = [Scores(np.array(columns, np.float32).T, TENTHS, len(columns[0]) / 10)] * 40
    vocabulary = Vocabulary(tuple("AB"[: len(columns)]))
    decoder = Decoder.untuned(DecodingSettings(method="double"), vocabulary, "activity")
    decoder = decoder.tuned(
        clips, [Labels.from_events(truth)] * 40, vocabulary, "activity", 0.2, measure, 0.1
    )
    found = decoder.decode(clips[:1], vocabulary, "activity")[0].events
    return score_events({"x": truth}, {"x": found}, segment=0.1)


def test_each_aim_wins_on_its_own_measure():
    # A faint stretch covers most of a long event, but starts too late to be that event.
    column = [0] * 5 + [0.95] * 5 + [0] * 30 + [0.55] * 40 + [0] * 5
    truth = [Event(0.5, 1.0, "A"), Event(3.0, 8.0, "A")]
    for_events, for_segments = (tuned_score([column], truth, aim) for aim in ("event", "segment"))
    assert for_events.event.macro_f1 > for_segments.event.macro_f1
    assert for_segments.segment.macro_f1 > for_events.segment.macro_f1


@pytest.mark.parametrize(("measure", "said"), [("segment", 40), ("segment_micro", 0)])
def test_micro_tuning_silences_a_class_that_is_mostly_wrong(measure, said):
    columns = [[0] * 5 + [0.95] * 40 + [0] * 5, [0] * 5 + [0.55] * 40 + [0] * 5]
    score = tuned_score(columns, [Event(0.5, 4.5, "A"), Event(0.5, 1.0, "B")], measure)
    assert score.segment.hypothesis.tolist() == [40, said]
