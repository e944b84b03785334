"""CTC outputs to token sequences: the best path, and prefix beam search (Graves et al. 2006).

Both take probabilities of shape (frames, tokens) with blank 0, and give (token, frame) pairs. A token's
frame is where it peaks.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike


def checked(probs: ArrayLike) -> np.ndarray:
    array = np.asarray(probs)
    if array.ndim != 2 or not array.shape[1]:
        raise ValueError(f"probs must have the shape (frames, tokens), not {array.shape}")
    if not (np.isfinite(array).all() and (array >= 0).all() and array.any(axis=1).all()):
        raise ValueError("each frame of probs must hold probabilities, not logits, NaN or only zeros")
    return array


def best_path(probs: ArrayLike) -> list[tuple[int, int]]:
    """The likeliest token of each frame, with repeats merged and blanks dropped."""
    probs = checked(probs)
    path, peaks = probs.argmax(axis=1), probs.max(axis=1)
    edges = np.flatnonzero(np.diff(path, prepend=-1, append=-1)).tolist()
    return [
        (int(path[start]), start + int(peaks[start:stop].argmax()))
        for start, stop in pairwise(edges)
        if path[start]
    ]


@dataclass(frozen=True, slots=True, eq=False)
class Prefix:
    """A hypothesis, linked to the one that it extends, so that a step never copies a sequence."""

    key: int  # equal for equal token sequences
    token: int
    frame: int
    before: Prefix | None

    def pairs(self) -> list[tuple[int, int]]:
        pairs, prefix = [], self
        while prefix.before:
            pairs.append((prefix.token, prefix.frame))
            prefix = prefix.before
        return pairs[::-1]


def prefix_beam_search(probs: ArrayLike, beam: int) -> list[tuple[int, int]]:
    """The likeliest sequence, summed over its alignments, keeping `beam` prefixes after each frame."""
    if beam < 1:
        raise ValueError(f"beam must be at least 1, not {beam}")
    probs = checked(probs)
    keys: dict[tuple[int, int], int] = {}
    prefixes = [Prefix(0, 0, 0, None)]
    on_blank, on_token = np.ones(1), np.zeros(1)  # each prefix's probability, by its last frame's output
    for frame, row in enumerate(probs):
        last = np.array([prefix.token for prefix in prefixes])
        grown = np.outer(on_blank + on_token, row)  # column 0 is a blank, which grows nothing
        stay_blank, stay_token = grown[:, 0].copy(), on_token * row[last]
        grown[np.arange(len(last)), last] = on_blank * row[last]  # a repeat needs a blank before it
        merge_known(prefixes, grown, stay_blank, stay_token, probs, frame)
        grown[:, 0] = stay_blank + stay_token

        scores = grown.ravel()
        kept = min(beam, int(np.count_nonzero(scores)))
        best = np.argpartition(-scores, kept - 1)[:kept]
        sources, tokens = np.divmod(best, len(row))
        scale = scores[best].max()  # keeps long clips from underflowing
        on_blank = np.where(tokens, 0.0, stay_blank[sources]) / scale
        on_token = np.where(tokens, scores[best], stay_token[sources]) / scale
        prefixes = [
            Prefix(keys.setdefault((prefix.key, token), len(keys) + 1), token, frame, prefix)
            if token
            else prefix
            for prefix, token in zip([prefixes[source] for source in sources], tokens.tolist(), strict=True)
        ]
    return prefixes[int(np.argmax(on_blank + on_token))].pairs()


def merge_known(
    prefixes: list[Prefix],
    grown: np.ndarray,
    stay_blank: np.ndarray,
    stay_token: np.ndarray,
    probs: np.ndarray,
    frame: int,
) -> None:
    """Move growth that spells a prefix of the beam into that prefix. The likelier way there sets its time."""
    places = {prefix.key: (index, prefix) for index, prefix in enumerate(prefixes)}
    for index, prefix in enumerate(prefixes):
        if prefix.before is None:
            continue
        token = prefix.token
        if stay_token[index] > stay_blank[index] and probs[frame, token] > probs[prefix.frame, token]:
            prefixes[index] = Prefix(prefix.key, token, frame, prefix.before)
        if prefix.before.key in places:
            source, before = places[prefix.before.key]
            if grown[source, token] > stay_blank[index] + stay_token[index]:
                prefixes[index] = Prefix(prefix.key, token, frame, before)
            stay_token[index] += grown[source, token]
            grown[source, token] = 0
