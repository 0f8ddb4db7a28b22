"""Two fast Fourier transforms, of sizes that are powers of two. Neither sorts: tables say where each bin lies."""

import numpy as np

from .complex_vectors import ComplexVector, complex_of, conjugate, load_parts, splat_parts, store_parts, times_i
from .jit import helper
from .vectors import WIDTH, interleave_high, interleave_low, load, splat, total

POINT = 2 * WIDTH  # floats in a vector of complex points: its real parts, then its imaginary parts
_ODD_POWERS_OF_TWO = 0xAAAAAAAA  # 2 + 8 + 32 + …


@helper
def _split(a: ComplexVector, b: ComplexVector, twiddle: ComplexVector) -> tuple[ComplexVector, ComplexVector]:
    """a + twiddle·b and a − twiddle·b in turn, lane by lane, as two vectors."""
    b = b * twiddle
    plus, minus = a + b, a - b
    return (
        complex_of(interleave_low(plus.real, minus.real), interleave_low(plus.imag, minus.imag)),
        complex_of(interleave_high(plus.real, minus.real), interleave_high(plus.imag, minus.imag)),
    )


@helper
def _twiddle(twiddles: np.ndarray, level: int, index: int) -> ComplexVector:
    """Those of a level repeat every 2**level; `design.fourier.spectrum_twiddles` gives each a row of its own."""
    length = twiddles.shape[2]
    return load_parts(twiddles, 2 * length * level + (index & ((1 << level) - 1)), length)


@helper
def _mean(samples: np.ndarray, start: int, count: int) -> float:
    a = b = splat(0)
    for i in range(start, start + count, 4 * WIDTH):
        a = a + (load(samples, i) + load(samples, i + WIDTH))
        b = b + (load(samples, i + 2 * WIDTH) + load(samples, i + 3 * WIDTH))
    return total(a + b) / np.float32(count)


@helper
def real_spectrum(samples: np.ndarray, start: int, bins: int, twiddles: np.ndarray, work: np.ndarray) -> int:
    """Transform `2·bins` real samples less their mean, and return where in `work` the result starts.

    The first half of the samples become real parts and the second half imaginary parts. One complex transform then
    gives the spectrum at every second one of the frequencies ½, 1½, 2½…, and their mirror images supply the rest.
    As none of these is zero, a mean left in would leak into them all.
    Every level reads and writes in the same pattern (Pease, 1968), so whole vectors serve throughout.
    `work` has four rows: real and imaginary parts, twice over, as each pass reads one pair and writes the other.
    """
    gap, half, quarter = work.shape[1], bins // 2, bins // 4
    mean = splat(_mean(samples, start, 2 * bins))
    source, at, source_gap, offset = samples, start, bins, complex_of(mean, mean)
    nothing, level, target = complex_of(splat(0), splat(0)), 0, 0
    if bins & _ODD_POWERS_OF_TWO:  # one level alone, and then two at a time
        for i in range(0, half, WIDTH):
            a, b = load_parts(source, at + i, bins), load_parts(source, at + half + i, bins)
            a, b = _split(a - offset, b - offset, _twiddle(twiddles, 0, 0))
            store_parts(work, 2 * i, gap, a)
            store_parts(work, 2 * i + WIDTH, gap, b)
        source, at, source_gap, offset = work, 0, gap, nothing
        level, target = 1, 2 * gap
    while 1 << level < bins:
        for i in range(0, quarter, WIDTH):
            a, b = load_parts(source, at + i, source_gap), load_parts(source, at + half + i, source_gap)
            c = load_parts(source, at + quarter + i, source_gap)
            d = load_parts(source, at + half + quarter + i, source_gap)
            twiddle = _twiddle(twiddles, level, i)
            a, b = _split(a - offset, b - offset, twiddle)
            c, d = _split(c - offset, d - offset, twiddle)
            a, c = _split(a, c, _twiddle(twiddles, level + 1, 2 * i))
            b, d = _split(b, d, _twiddle(twiddles, level + 1, 2 * i + WIDTH))
            store_parts(work, target + 4 * i, gap, a)
            store_parts(work, target + 4 * i + WIDTH, gap, c)
            store_parts(work, target + 4 * i + 2 * WIDTH, gap, b)
            store_parts(work, target + 4 * i + 3 * WIDTH, gap, d)
        source, at, source_gap, offset = work, target, gap, nothing
        level, target = level + 2, 2 * gap - target
    return at


@helper
def advance_spectrum(work: np.ndarray, at: int, bins: int, twiddles: np.ndarray) -> None:
    """Turn a result of `real_spectrum` into that of the samples from one later on."""
    level = 0
    while 1 << level < bins:
        level += 1
    for i in range(0, bins, WIDTH):
        half_step = conjugate(_twiddle(twiddles, level, i))  # what a further level would have multiplied by
        store_parts(work, at + i, work.shape[1], load_parts(work, at + i, work.shape[1]) * (half_step * half_step))


@helper
def store_butterfly(
    points: np.ndarray, at: int, stride: int, a: ComplexVector, b: ComplexVector, c: ComplexVector, d: ComplexVector
) -> None:
    """Store the inverse transform of four bins, which are given in the order 0, 2, 1, 3."""
    even_sum, even_difference, odd_sum, odd_difference = a + b, a - b, c + d, times_i(c - d)
    store_parts(points, at, WIDTH, even_sum + odd_sum)
    store_parts(points, at + stride, WIDTH, even_difference + odd_difference)
    store_parts(points, at + 2 * stride, WIDTH, even_sum - odd_sum)
    store_parts(points, at + 3 * stride, WIDTH, even_difference - odd_difference)


@helper
def finish_inverse(points: np.ndarray, count: int, roots: np.ndarray) -> None:
    """One inverse transform of `count` points in each lane, in place.

    The caller has taken the bins in bit-reversed order, and stored them four at a time with `store_butterfly`.
    `roots` is `(n, 2)`, and goes once round the unit circle in n ≥ `count` steps.
    """
    done, turn = 4, roots.size // 16  # the length of the transforms so far, and how far apart the next roots lie
    while 4 * done <= count:
        stride = done * POINT
        for butterfly in range(count // 4):
            place = butterfly & (done - 1)
            at, root = (4 * butterfly - 3 * place) * POINT, place * turn
            a = load_parts(points, at, WIDTH)
            b = load_parts(points, at + stride, WIDTH) * splat_parts(roots, 2 * root, 1)
            c = load_parts(points, at + 2 * stride, WIDTH) * splat_parts(roots, root, 1)
            d = load_parts(points, at + 3 * stride, WIDTH) * splat_parts(roots, 3 * root, 1)
            store_butterfly(points, at, stride, a, b, c, d)
        done, turn = 4 * done, turn // 4
    if done < count:  # an odd power of two ends by joining two halves
        turn = roots.size // count
        for place in range(done):
            a = load_parts(points, place * POINT, WIDTH)
            b = load_parts(points, (place + done) * POINT, WIDTH) * splat_parts(roots, place * turn, 1)
            store_parts(points, place * POINT, WIDTH, a + b)
            store_parts(points, (place + done) * POINT, WIDTH, a - b)
