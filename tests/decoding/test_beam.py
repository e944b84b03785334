import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedkit.decoding.beam import best_path, prefix_beam_search

DECODERS = [best_path, lambda probs: prefix_beam_search(probs, 1), lambda probs: prefix_beam_search(probs, 8)]


@given(st.integers(0, 2**31), st.integers(1, 6))
def test_a_wide_beam_finds_the_likeliest_sequence(seed, frames):
    probs = np.random.default_rng(seed).dirichlet(np.ones(3), frames)
    totals = Counter()
    for path in itertools.product(range(3), repeat=frames):
        totals[tuple(token for token, _ in itertools.groupby(path) if token)] += probs[
            range(frames), path
        ].prod()
    found = prefix_beam_search(probs, 200)
    assert tuple(token for token, _ in found) == totals.most_common(1)[0][0]
    assert all(a < b for (_, a), (_, b) in itertools.pairwise(found))


def test_the_beam_sums_alignments_where_the_best_path_does_not():
    probs = [[0.6, 0.4], [0.6, 0.4]]
    assert best_path(probs) == []
    assert [token for token, _ in prefix_beam_search(probs, 2)] == [1]


@pytest.mark.parametrize("decode", DECODERS)
def test_tokens_are_timed_at_their_peaks_on_a_long_clip(decode):
    path, peak = [0, 1, 1, 1, 0, 1, 2, 0], np.array([0.96, 0.9, 0.98, 0.9, 0.96, 0.96, 0.96, 0.96])[:, None]
    probs = np.tile(np.where(np.eye(3)[path], peak, (1 - peak) / 2), (500, 1)) / 2  # would underflow
    expected = [(token, 8 * n + frame) for n in range(500) for token, frame in [(1, 2), (1, 5), (2, 6)]]
    assert decode(probs) == expected


@pytest.mark.parametrize("decode", DECODERS)
def test_empty_certain_and_bad_input(decode):
    assert decode(np.zeros((0, 3))) == []
    assert decode(np.eye(3)[[2, 2, 0, 2]]) == [(2, 0), (2, 3)]
    for bad in ([0.5, 0.5], [[-1.0, 2.0]], [[np.nan, 1.0]], [[0.0, 0.0]]):
        with pytest.raises(ValueError, match="probs must"):
            decode(bad)
