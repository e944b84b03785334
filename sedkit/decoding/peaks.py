"""Scores that peak once for each token, to token sequences and timed events."""

from typing import NamedTuple

import numpy as np

from sedkit.core.events import Event
from sedkit.core.scores import Scores
from sedkit.core.tokens import OFFSET, ONSET, split_token


class Peak(NamedTuple):
    token: str
    frame: int
    probability: float


def with_blank(activity: np.ndarray, threshold: float) -> np.ndarray:
    """Class activity as token scores: a frame is blank where no class reaches the threshold."""
    return np.hstack([np.full((len(activity), 1), max(threshold, 1e-30), activity.dtype), activity])


def peak_events(peaks: list[Peak], scores: Scores) -> list[Event]:
    """Pair boundaries into events. A plain token is an event one frame long.

    An onset or middle token opens its class, unless that is open. An offset closes it, or lengthens the
    class's last event if that is closed already. What stays open ends with the clip.
    """
    times = scores.edge_times.tolist()
    events: list[Event] = []
    latest: dict[str, int] = {}
    still_open: set[str] = set()
    for token, frame, probability in peaks:
        label, ending = split_token(token)
        centre = (times[frame] + times[frame + 1]) / 2
        if not ending:
            events.append(Event(times[frame], times[frame + 1], label, probability))
        elif ending == OFFSET:
            if label in latest:
                events[latest[label]] = events[latest[label]]._replace(offset=centre)
                still_open.discard(label)
        elif label not in still_open:
            # A middle token with no onset before it still shows that the sound is on.
            onset = centre if ending == ONSET else times[frame]
            latest[label] = len(events)
            still_open.add(label)
            events.append(Event(onset, scores.duration, label, probability))
    return sorted(events)
