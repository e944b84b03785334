"""Samples to band powers in one compiled pass, which stays in the processor's cache and uses no BLAS threads.

`LANES` frames are transformed side by side, so that each step of the FFT is one vector instruction. A buffer
is flat: row i holds the real parts of point i in every lane, then the imaginary parts. The FFT is Pease's,
whose butterflies write consecutive rows; with any other layout the compiler gives up on vectorising them.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from sedkit.features.framing import Floats

LANES = 32  # loops over 16 are unrolled instead of vectorised
ROW = 2 * LANES

Indices = NDArray[np.int64]
Complexes = NDArray[np.complex64]

compiled = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
inlined = njit(inline="always")


class Plan(NamedTuple):
    """A real FFT of 2n points, done as a complex one of n points, and the filters on its power."""

    radices: Indices
    rows: Indices  # where the passes leave each of the n bins
    roots: Complexes  # the 2n roots of unity
    taper: Floats
    filters: Floats
    spans: Indices  # each filter's first bin, and the one after its last


def fast_size(window: int) -> int:
    """The least even size, from `window` up, that has no prime factor above 5."""
    points = (window + 1) // 2
    while np.prod(_radices(points)) != points:
        points += 1
    return 2 * points


def make_plan(taper: NDArray[np.float64], filters: NDArray[np.float64]) -> Plan:
    """`filters` is (bands, size // 2 + 1), for a size that `fast_size` gave."""
    points = filters.shape[1] - 1
    radices = _radices(points)
    used = filters > 0
    return Plan(
        np.array(radices, np.int64),
        np.arange(points).reshape(radices).T.flatten(),
        np.exp(-1j * np.pi * np.arange(2 * points) / points).astype(np.complex64),
        (taper / 2).astype(np.float32),  # `_power` leaves out a half
        filters.astype(np.float32),
        np.column_stack([used.argmax(axis=1), points + 1 - used[:, ::-1].argmax(axis=1)]),
    )


def _radices(points: int) -> list[int]:
    radices = []
    for radix in (4, 2, 3, 5):
        while points % radix == 0:
            radices.append(radix)
            points //= radix
    return radices


@compiled
def band_powers(samples: Floats, hop: int, levels: Floats, plan: Plan, out: Floats) -> None:
    """Fill `out` (frames, bands). Frame i starts at sample `i * hop`, and has `levels[i]` taken off."""
    points = len(plan.rows)
    here, there = np.empty(points * ROW, np.float32), np.empty(points * ROW, np.float32)
    for first in range(0, len(out), LANES):
        _gather(samples[first * hop :], hop, levels[first : first + LANES], plan.taper, here)
        done = 1
        for radix in plan.radices:
            if radix == 4:
                _pass_of_four(here, there, done, plan.roots)
            else:
                _pass(here, there, radix, done, plan.roots)
            here, there, done = there, here, done * radix
        _power(here, there, plan.rows, plan.roots)
        _filter(there, plan.filters, plan.spans, out[first : first + LANES])


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def frame_means(frames: int, samples: Floats, window: int, hop: int) -> Floats:
    means = np.empty(frames, np.float32)
    for index in range(frames):
        frame, total = samples[index * hop :], 0.0
        for n in range(window):
            total += frame[n]
        means[index] = total / window
    return means


@inlined
def _load(buffer: Floats, row: int, lane: int) -> np.complex64:
    # Unsigned indices spare the test for counting from the end.
    at = row * ROW + lane
    return np.complex64(complex(buffer[np.uint64(at)], buffer[np.uint64(at + LANES)]))


@inlined
def _store(buffer: Floats, row: int, lane: int, value: np.complex64) -> None:
    at = row * ROW + lane
    buffer[np.uint64(at)], buffer[np.uint64(at + LANES)] = value.real, value.imag


@inlined
def _times_i(value: np.complex64) -> np.complex64:
    return np.complex64(complex(-value.imag, value.real))


@compiled
def _gather(samples: Floats, hop: int, levels: Floats, taper: Floats, buffer: Floats) -> None:
    """Even samples become real parts, and odd ones imaginary parts."""
    buffer[len(taper) * LANES if len(levels) == LANES else 0 :] = 0
    for lane in range(len(levels)):
        frame, level = samples[lane * hop :], levels[lane]
        for n in range(len(taper)):
            buffer[np.uint64(n * LANES + lane)] = (frame[n] - level) * taper[n]


@compiled
def _pass_of_four(x: Floats, y: Floats, done: int, roots: Complexes) -> None:
    step = len(roots) // 8
    for group in range(0, step, done):
        w1, w2, w3 = roots[2 * group], roots[4 * group], roots[6 * group]
        for j in range(group, group + done):
            for lane in range(LANES):
                a, b = _load(x, j, lane), _load(x, j + step, lane)
                c, d = _load(x, j + 2 * step, lane), _load(x, j + 3 * step, lane)
                turned = _times_i(b - d)
                _store(y, 4 * j, lane, (a + c) + (b + d))
                _store(y, 4 * j + 1, lane, (a - c - turned) * w1)
                _store(y, 4 * j + 2, lane, (a + c - (b + d)) * w2)
                _store(y, 4 * j + 3, lane, (a - c + turned) * w3)


@compiled
def _pass(x: Floats, y: Floats, radix: int, done: int, roots: Complexes) -> None:
    """One pass of any radix. `done` is the product of the radices before it."""
    step = len(roots) // 2 // radix
    y[:] = 0
    for group in range(0, step, done):
        for k in range(radix):
            for m in range(radix):
                w = roots[2 * k * (group + m * step) % len(roots)]
                for j in range(group, group + done):
                    for lane in range(LANES):
                        value = _load(x, j + m * step, lane) * w
                        _store(y, radix * j + k, lane, value + _load(y, radix * j + k, lane))


@compiled
def _power(x: Floats, power: Floats, rows: Indices, roots: Complexes) -> None:
    """Separate the spectra of the even and the odd samples, and join them. `power` is (n + 1, LANES)."""
    points = len(rows)
    for k in range(points + 1):
        row, mirror, w = rows[k if k < points else 0], rows[-k], roots[k]
        for lane in range(LANES):
            a, b = _load(x, row, lane), _load(x, mirror, lane).conjugate()
            value = a + b + _times_i(b - a) * w
            power[np.uint64(k * LANES + lane)] = value.real * value.real + value.imag * value.imag


@compiled
def _filter(power: Floats, filters: Floats, spans: Indices, out: Floats) -> None:
    total = np.empty(LANES, np.float32)
    for band in range(len(filters)):
        total[:] = 0
        for k in range(spans[band, 0], spans[band, 1]):
            weight = filters[band, k]
            for lane in range(len(out)):
                total[lane] += weight * power[np.uint64(k * LANES + lane)]
        for lane in range(len(out)):
            out[lane, band] = total[lane]
