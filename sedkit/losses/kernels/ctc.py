"""Forward-backward over CTC chains (Graves et al. 2006).

A chain is the states blank, token, blank, …, token, blank. Count CTC has a short one for each class, so
all of a clip's chains lie end to end in one row, where SIMD can work on them, with dead states between.
"""

import numpy as np

from sedkit.losses.kernels import wide
from sedkit.losses.kernels.wide import NEVER, inlined, kernel, load, store

MARGIN = 2  # dead states at each end of the row, as far as a transition reaches


@inlined
def lay_out(
    tokens: np.ndarray, lengths: np.ndarray, windows: np.ndarray, frames: int
) -> tuple[np.ndarray, ...]:
    """For each state: its column, its first and last frame, and the exponent of skipping a blank into it.

    Then each chain's first state. Its last one is `2 * length` further on.
    """
    size = 2 * len(tokens) + 2 * len(lengths) - 1 + 2 * MARGIN
    column = np.zeros(size, np.uint32)
    first, last = np.full(size, frames), np.full(size, -1)
    skip = np.full(size, NEVER)
    heads = np.empty(len(lengths), np.int64)
    state, index = MARGIN, 0
    for chain, length in enumerate(lengths):
        heads[chain] = state
        column[state], first[state] = chain, 0
        for position in range(length):
            column[state + 1], column[state + 2] = tokens[index] * len(lengths) + chain, chain
            last[state] = last[state + 1] = windows[index, 1]
            first[state + 1] = first[state + 2] = windows[index, 0]
            if position and tokens[index] != tokens[index - 1]:
                skip[state + 1] = 0.0
            state += 2
            index += 1
        last[state] = frames
        state += 2
    return column, first, last, skip, heads


@inlined
def find_band(first: np.ndarray, last: np.ndarray, frames: int) -> tuple[np.ndarray, ...]:
    """For each frame, a range holding every state that is open, and where a packed table keeps it."""
    starts, stops = np.empty(frames, np.int64), np.empty(frames, np.int64)
    state = MARGIN
    for frame in range(frames):
        while last[state] < frame:
            state += 1
        starts[frame] = state
    state = len(first) - MARGIN
    for frame in range(frames - 1, -1, -1):
        while first[state - 1] > frame:
            state -= 1
        stops[frame] = state
    places, cells = np.empty(frames + 1, np.int64), 0
    for frame in range(frames):
        places[frame] = cells - starts[frame]
        cells += max(stops[frame] - starts[frame], 0)
    places[frames] = cells
    return starts, stops, places


@inlined
def move(row: np.ndarray, skip: np.ndarray, way: int, start: int, stop: int, moved: np.ndarray) -> None:
    """Sum what reaches each state, going forward (`way` 1) or backward (-1)."""
    for state in range(start, stop):
        far = load(row, state - 2 * way)
        skipped = far[0], far[1] + skip[np.uint64(state + 1 - way)]
        store(moved, state, wide.add(wide.add(load(row, state), load(row, state - way)), skipped))


@kernel
def forward_backward(
    log_probs: np.ndarray, tokens: np.ndarray, lengths: np.ndarray, windows: np.ndarray, gradient: np.ndarray
) -> np.ndarray:
    """Each chain's log-likelihood. Its derivative by `log_probs` is added to `gradient`.

    `log_probs` and `gradient` are (frames, symbols * chains). `tokens` and `windows` hold those of all the
    chains in turn, and `lengths` says how many each chain has.
    """
    frames = len(log_probs)
    column, first, last, skip, heads = lay_out(tokens, lengths, windows, frames)
    starts, stops, places = find_band(first, last, frames)
    size = len(column)
    alphas = np.empty((2, places[frames]))
    moved, totals, scratch = wide.zeros(size), np.empty((2, size)), np.empty(size)
    likelihoods = np.empty(len(lengths))

    for way in (1, -1):
        row = wide.zeros(size)
        for chain, head in enumerate(heads):  # outside the clip, a chain rests in its outer blank
            store(row, head if way == 1 else head + 2 * lengths[chain], (1.0, 0.0))
        old_start, old_stop = 0, size
        for step in range(frames):
            frame = step if way == 1 else frames - 1 - step
            start, stop, place = starts[frame], stops[frame], places[frame]
            move(row, skip, way, start, stop, moved)
            for state in range(start, stop):
                scratch[np.uint64(state)] = log_probs[frame, column[np.uint64(state)]]
            for state in range(start, stop):
                at = np.uint64(state)
                emitted = wide.exp(scratch[at] if (first[at] <= frame) & (frame <= last[at]) else NEVER)
                store(row, state, wide.multiply(load(moved, state), emitted))
            left = range(old_start, start) if way == 1 else range(stop, old_stop)
            for state in left:
                store(row, state, (1.0, NEVER))
            old_start, old_stop = start, stop
            if way == 1:
                for state in range(start, stop):
                    store(alphas, place + state, load(row, state))
            else:
                for state in range(start, stop):
                    alpha, beta = load(alphas, place + state), load(moved, state)
                    scratch[np.uint64(state)] = wide.share(alpha, beta, load(totals, state))
                for state in range(start, stop):
                    gradient[frame, column[np.uint64(state)]] += scratch[np.uint64(state)]
        if way == 1:
            for chain, head in enumerate(heads):
                tail = head + 2 * lengths[chain]
                total = wide.add(load(row, tail), load(row, tail - 1))
                likelihoods[chain] = wide.log(total)
                for state in range(head, tail + 2):  # with no path, dividing by 1 leaves every share 0
                    store(totals, state, total if likelihoods[chain] > -np.inf else (1.0, 0.0))
    return likelihoods
