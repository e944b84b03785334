from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit import Event
from sedkit.core.grid import FrameGrid
from sedkit.core.labels import Labels
from sedkit.core.tokens import sequence_fault, timed_tokens
from sedkit.core.vocabulary import Vocabulary

events = st.lists(
    st.builds(
        lambda a, n, c: Event(a / 4, (a + n) / 4, c),
        st.integers(0, 20),
        st.integers(0, 8),
        st.sampled_from("AB"),
    ),
    max_size=8,
)


def test_each_level_follows_from_the_one_above():
    #  A  ====  ==
    #  A    ===
    #  B   ===
    labels = Labels.from_events([Event(0, 4, "A"), Event(2, 5, "A"), Event(6, 8, "A"), Event(1, 4, "B")])
    assert labels.sequence == ("A:on", "B:on", "B:off", "A:off", "A:on", "A:off")
    assert (labels.counts, labels.tags) == ({"A": 2, "B": 1}, {"A", "B"})
    assert labels.at_most("counts") == Labels.from_counts({"A": 2, "B": 1})


def test_empty_labels_differ_from_none():
    assert Labels.from_events([]).at_most("tags").tags == frozenset()
    assert Labels().at_most("tags").level is None
    assert Labels.from_tags("A").joined(Labels()).level is None


@given(events)
def test_derived_sequences_are_well_formed(events):
    labels = Labels.from_events(events)
    assert sequence_fault(labels.sequence) is None
    assert Counter(token[0] for token in labels.sequence) == {c: 2 * n for c, n in labels.counts.items()}


@pytest.mark.parametrize("text", ["A:off", "A:on A:on A:off", "A:on", "A:mid", "A:on B A:off"])
def test_impossible_sequences_are_named(text):
    assert sequence_fault(text.split())


def test_middle_tokens_lie_strictly_inside():
    assert timed_tokens([Event(1, 4, "A")], 1.5) == [(1, "A:on"), (2.5, "A:mid"), (4, "A:off")]


def test_counts_of_a_shared_class_do_not_add_up():
    one, other = Labels.from_counts({"A": 1}), Labels.from_counts({"B": 2})
    assert one.joined(other).counts == {"A": 1, "B": 2}
    assert one.joined(one).level == "tags"


@given(st.integers(1, 999), st.integers(-400, 400), st.integers(1, 10**7))
def test_a_frame_edge_maps_back_to_itself_after_hours(hop, origin, frame):
    grid = FrameGrid(44100, hop, origin)
    assert grid.nearest_edge((origin + frame * hop) / 44100) == frame


def test_an_event_shorter_than_a_frame_gets_one():
    activity = Vocabulary(("A",)).activity(
        [Event(0.21, 0.22, "A"), Event(0.5, 9, "A")], 7, FrameGrid(100, 10)
    )
    assert np.array_equal(activity[:, 0], [0, 0, 1, 0, 0, 1, 1])
