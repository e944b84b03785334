"""Change-point boxes (Ebbers et al., 2024): an event's extent comes from where its score rises and falls."""

import numpy as np

from sedkit.core.settings.decoding import Rule
from sedkit.decoding.timeline import Floats, Runs, Timeline


def boxes(timeline: Timeline, column: Floats, rule: Rule) -> Runs:
    """Every box, however faint. Scores are 0 outside a clip.

    A step filter takes the mean score ahead of each edge, less the mean behind. A box runs from a maximum of
    that to the next minimum. It falls over just the frames that score above the mean of the two at the
    filter's ends, so the filter itself is never computed.
    """
    reach = min(max(timeline.grid.frames_in(rule.step_seconds / 2), 1), len(column))
    fall, one_clip = 2 * column.astype(np.float64), timeline.clip_of[reach:] == timeline.clip_of[:-reach]
    fall[reach:] -= column[:-reach] * one_clip
    fall[:-reach] -= column[reach:] * one_clip
    fall[timeline.ends - 1] = -1
    # Where the filter is flat, it keeps the direction that it had.
    found = Runs.where(fall[np.maximum.accumulate(np.where(fall != 0, np.arange(len(fall)), 0))] > 0)
    peaks = found.peaks(column)
    higher, dips = np.maximum(peaks[:-1], peaks[1:]), -Runs(found.stops[:-1], found.starts[1:]).peaks(-column)
    return timeline.joined(found, (np.maximum(higher - dips, 0) < rule.margin) | (higher < rule.ratio * dips))
