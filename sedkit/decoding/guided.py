"""Timing the events of a training clip, guided by whatever its labels say."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sedkit.core.events import Event
from sedkit.core.labels import Labels
from sedkit.core.scores import Scores
from sedkit.core.settings.decoding import Rule
from sedkit.core.tokens import OFFSET, ONSET, split_token
from sedkit.core.vocabulary import Vocabulary
from sedkit.decoding.runs import activity_events

HIGH = 0.75  # of its class's peak in the clip, which an event must reach: so each tag gets one
GAP_FRAMES = 2  # that do not end an event
QUIET = 0.2  # the share of a clip's frames that show a class's floor
HIGHEST_FLOOR = 0.3  # of its peak: more is a sound that fills the clip
FAINT = 0.05  # where the clip's own classes score less than this together, they take over little from others
CONFIDENCE = 10.0


def given_tags(values: NDArray[np.float32], present: list[int]) -> NDArray[np.float32]:
    """The scores of a clip's own classes. A sound that was taken for any other must be one of theirs.

    Each class first loses what it scores even in its quiet frames, as where a place's background hints at it.
    """
    floors = np.sort(values, axis=0)[int(QUIET * len(values))]
    floors[present] = np.minimum(floors[present], HIGHEST_FLOOR * values[:, present].max(axis=0))
    values = np.maximum(values - floors, 0)
    own = values[:, present]
    heard = own.sum(axis=1, keepdims=True)
    mistaken = values.sum(axis=1, keepdims=True) - heard
    return np.minimum(own + mistaken * own / (heard + FAINT), 1)


def guided_events(scores: Scores, labels: Labels, vocabulary: Vocabulary, low: float) -> list[Event]:
    """The events that best fit the scores, among those with the clip's sequence, counts or tags.

    A frame counts towards an event if it scores above `low` times its class's peak.
    """
    present = sorted(labels.tags or ())
    values = given_tags(scores.values, [vocabulary.class_index[label] for label in present])
    scores = replace(scores, values=values / np.maximum(values.max(axis=0), 1e-30))
    sequences = []
    if labels.sequence is not None and vocabulary.has_boundaries:
        sequences = [labels.scored_tokens]
    elif labels.counts is not None:
        sequences = [[label + ONSET, label + OFFSET] * labels.counts[label] for label in present]
    if sequences and all(len(tokens) < len(values) for tokens in sequences):
        return sorted(event for tokens in sequences for event in aligned_events(scores, present, tokens, low))
    rule = Rule(low=low, high=HIGH, gap_seconds=GAP_FRAMES * scores.grid.seconds)
    return activity_events([scores], present, [rule] * len(present))[0]


def aligned_events(scores: Scores, classes: Sequence[str], tokens: Sequence[str], low: float) -> list[Event]:
    """Force the boundaries into place. Between two of them, each class is known to be on or off."""
    marks = [(classes.index(label), ending) for label, ending in map(split_token, tokens)]
    on = np.zeros((len(marks) + 1, len(classes)))
    for position, (label, ending) in enumerate(marks):
        on[position + 1 :, label] = ending == ONSET
    # Leaving a sure frame out costs far more than taking a quiet one in: sounds have pauses, but a class
    # that is in the clip seldom scores high by mistake.
    margins = scores.values - low
    edges = best_edges(on @ (margins + CONFIDENCE * np.maximum(margins, 0) ** 2).T)
    times, onsets, events = scores.edge_times, {}, []
    for (label, ending), edge in zip(marks, edges, strict=True):
        if ending == ONSET:
            onsets[label] = edge
        else:
            events.append(Event(float(times[onsets[label]]), float(times[edge]), classes[label]))
    return events


def best_edges(gains: NDArray[np.floating]) -> list[int]:
    """Cut the frames into one stretch for each row of `gains`, in order, for the largest total gain.

    Gives the frame where each stretch but the first starts. Only the first and last may be empty.
    """
    states, frames = gains.shape
    totals = np.concatenate([np.zeros((states, 1)), np.cumsum(gains, axis=1)], axis=1)
    best, entries = totals[0], []  # best[t]: the stretches so far, if the latest ends at frame t
    for state in range(1, states):
        entries.append(best - totals[state])
        earlier = np.concatenate([[-np.inf], np.maximum.accumulate(entries[-1])[:-1]])
        best = earlier + totals[state]
    edges, limit = [], frames + 1
    for entry in reversed(entries):
        limit = int(np.argmax(entry[:limit]))
        edges.append(limit)
    return edges[::-1]
