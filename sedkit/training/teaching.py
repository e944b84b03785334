"""What earlier models teach about training clips: distributions at keyframes, and agreed sequences."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.training import DistillationSettings
from sedkit.core.tokens import sequence_fault
from sedkit.scoring.tokens import score_tokens
from sedkit.training.examples import Keyframes


def keyframes_of(scores: Scores, settings: DistillationSettings, overlapping: bool) -> Keyframes:
    """A distribution over the background and the classes at each keyframe (Wang 2017, section 3.3.2).

    A clip that ends before the first keyframe gets one in its middle.
    """
    times = np.arange(settings.first_seconds, scores.duration, settings.every_seconds)
    times = times if len(times) else np.array([scores.duration / 2])
    values: NDArray[np.float32] = scores.values[np.searchsorted(scores.edge_times, times, "right") - 1]
    quiet = (1 - values).prod(axis=1) if overlapping else np.maximum(1 - values.sum(axis=1), 0)
    shares = np.column_stack([quiet, values])
    return Keyframes(times, (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32))


def agreed(labels: Labels, first: Sequence[str], second: Sequence[str], most_error: float) -> Labels:
    """The first model's sequence, if the second's is near it and it has the clip's tags (section 3.5.1)."""
    heard = Labels.from_sequence(first)
    if labels.sequence is not None or sequence_fault(first):
        return labels
    fits = labels.tags in (None, heard.tags) and labels.counts in (None, heard.counts)
    return (
        heard
        if fits and score_tokens({"": first}, {"": second}, fold_case=False).error_rate <= most_error
        else labels
    )
