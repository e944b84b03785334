import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from sedkit.scoring.tags import average_precision, score_tags


@given(st.integers(0, 10**6), st.integers(2, 40), st.sampled_from([0, 1, 8]))
def test_scores_equal_scikit_learn_with_and_without_ties(seed, clips, decimals):
    rng = np.random.default_rng(seed)
    truth, scores = rng.random((clips, 3)) < 0.3, rng.random((clips, 3)).round(decimals)
    truth[0], truth[1] = True, False
    score = score_tags(truth, scores, "abc")
    assert score.average_precision == pytest.approx(
        metrics.average_precision_score(truth, scores, average=None)
    )
    assert score.auc == pytest.approx(metrics.roc_auc_score(truth, scores, average=None))
    result = score.to_json()
    assert result["map"] == pytest.approx(metrics.average_precision_score(truth, scores))
    for average in "macro", "micro":
        assert result[f"{average}_f1"] == pytest.approx(
            metrics.f1_score(truth, scores >= 0.5, average=average)
        )


def test_untested_classes_are_left_out_of_the_means():
    truth, scores = [[1, 0, 1], [0, 0, 1]], [[0.1, 0.9, 0.9], [0.2, 0.9, 0.1]]
    assert average_precision(truth, scores) == pytest.approx([0.5, np.nan, 1], nan_ok=True)
    result = score_tags(truth, scores, ["some", "none", "all"]).to_json()
    assert (result["map"], result["auc"], result["classes"]["all"]["auc"]) == (0.75, 0.0, None)
