"""Wide numbers: probabilities that cannot underflow, as a pair (mantissa, exponent) of doubles.

Rescaling a lattice frame by frame loses any path that is 1e308 times less likely than the frame's best,
although it may be the only one to reach the end. Logarithms keep it, but cost an `exp` and a `log` a sum.
An exponent for every state keeps it too, with plain arithmetic that the compiler turns into SIMD.
"""

import math
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

Wide = tuple[float, float]

NEVER = -1e200  # the exponent of zero; finite, so that exponents can be subtracted
LN2 = math.log(2)
ROUNDER = 2.0**52  # adding it leaves a whole number in a double's low bits
ROUNDER_BITS = 0x4330_0000_0000_0000
ONE_BITS = 0x3FF0_0000_0000_0000
FRACTION_BITS = 0x000F_FFFF_FFFF_FFFF
EXP2_SERIES = tuple(LN2**power / math.factorial(power) for power in range(12, -1, -1))

kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
inlined = numba.njit(forceinline=True, error_model="numpy", fastmath={"contract"})


def reinterpreter(source: Any, target: Any) -> Any:
    """A compiled function that reads the bits of one type as another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(target))

    return intrinsic(lambda context, value: (target(source), generate))


to_bits = reinterpreter(numba.float64, numba.int64)
from_bits = reinterpreter(numba.int64, numba.float64)


@inlined
def larger(a: float, b: float) -> float:
    return a if a > b else b  # one instruction, where `max` also looks for NaN


@inlined
def narrow(a: Wide) -> float:
    """The nearest double, for a number that is not huge. Tiny ones give 0, never a slow subnormal."""
    scale = from_bits(to_bits(a[1] + (ROUNDER + 1023)) << 52)
    return a[0] * (scale if a[1] > -100 else 0.0)


@inlined
def exp(x: float) -> Wide:
    power = larger(x * (1 / LN2), NEVER)
    exponent = np.rint(power)
    fraction = power - exponent
    mantissa = 0.0
    for coefficient in EXP2_SERIES:
        mantissa = mantissa * fraction + coefficient
    return mantissa, exponent


@inlined
def log(a: Wide) -> float:
    return math.log(a[0]) + a[1] * LN2 if a[1] > NEVER / 2 else -math.inf


@inlined
def add(a: Wide, b: Wide) -> Wide:
    exponent = larger(a[1], b[1])
    return narrow((a[0], a[1] - exponent)) + narrow((b[0], b[1] - exponent)), exponent


@inlined
def multiply(a: Wide, b: Wide) -> Wide:
    """The product, with its mantissa brought back between 1 and 2."""
    bits = to_bits(a[0] * b[0])
    carry = from_bits(bits >> 52 | ROUNDER_BITS) - (ROUNDER + 1023)
    return from_bits(bits & FRACTION_BITS | ONE_BITS), a[1] + b[1] + carry


@inlined
def share(forward: Wide, backward: Wide, total: Wide) -> float:
    """A state's posterior probability."""
    return narrow((forward[0] * backward[0] / total[0], forward[1] + backward[1] - total[1]))


@inlined
def zeros(size: int) -> np.ndarray:
    """A row of wide numbers: (2, size), mantissas then exponents."""
    row = np.ones((2, size))
    for index in range(size):
        row[1, index] = NEVER
    return row


@inlined
def load(row: np.ndarray, index: int) -> Wide:
    at = np.uint64(index)  # a signed index is checked for wrapping around, which stops SIMD
    return row[0, at], row[1, at]


@inlined
def store(row: np.ndarray, index: int, a: Wide) -> None:
    at = np.uint64(index)
    row[0, at], row[1, at] = a
