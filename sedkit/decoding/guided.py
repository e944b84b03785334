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

# Applies to scores divided by their class's peak in the clip, so each tag gets an event.
RELATIVE = Rule(low=0.3, high=0.75, gap_seconds=0.3)
CONFIDENCE = 10.0


def guided_events(scores: Scores, labels: Labels, vocabulary: Vocabulary) -> list[Event]:
    """The events that best fit the scores, among those with the clip's sequence, counts or tags."""
    present = sorted(labels.tags or ())
    values = scores.values[:, [vocabulary.class_index[label] for label in present]]
    scores = replace(scores, values=values / np.maximum(values.max(axis=0), 1e-30))
    sequences = []
    if labels.sequence is not None and vocabulary.has_boundaries:
        sequences = [labels.scored_tokens]
    elif labels.counts is not None:
        sequences = [[label + ONSET, label + OFFSET] * labels.counts[label] for label in present]
    if sequences and all(len(tokens) < len(values) for tokens in sequences):
        return sorted(event for tokens in sequences for event in aligned_events(scores, present, tokens))
    return activity_events([scores], present, [RELATIVE] * len(present))[0]


def aligned_events(scores: Scores, classes: Sequence[str], tokens: Sequence[str]) -> list[Event]:
    """Force the boundaries into place. Between two of them, each class is known to be on or off."""
    marks = [(classes.index(label), ending) for label, ending in map(split_token, tokens)]
    on = np.zeros((len(marks) + 1, len(classes)))
    for position, (label, ending) in enumerate(marks):
        on[position + 1 :, label] = ending == ONSET
    # Leaving a sure frame out costs far more than taking a quiet one in: sounds have pauses, but a class
    # that is in the clip seldom scores high by mistake.
    margins = scores.values - RELATIVE.low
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
