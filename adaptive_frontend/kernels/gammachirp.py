"""The human ear's bank, a vector of bands at a time. `model/gammachirp_filters.py` explains the coefficients.

A short chunk of input goes through two passes. The first runs the passive filters and reads each band's level. The
second runs the active filters, each set by the level of a band above it. Nothing feeds back, so it is always stable.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import helper
from .pooling import Pool, add_weighted, rising_half
from .recursive import LEAST_POWER, OFFSET, weigh_run
from .vector_math import log2, maximum, minimum
from .vectors import LANES, WIDTH, Vector, fma, load, splat, splat_at, sqrt, store, store_complex

CHUNK = 64  # samples: what the first pass leaves for the second stays in the fastest cache
LEAST_HELD = 1e-20  # so that a held peak does not decay into denormals
RESONATORS, SECTIONS, TERMS = 6, 4, 4  # of the passive filter, of the active one, and of a polynomial

# Where a group's rows start in `tables.passive`. Stiffnesses are stored negated, here and below.
INERTIA = 0
STIFFNESS = INERTIA + RESONATORS
WEIGHTS = STIFFNESS + RESONATORS
LISTENING_WEIGHTS = WEIGHTS + 2 * RESONATORS
RUMBLE = LISTENING_WEIGHTS + 2 * RESONATORS  # the high-pass's inertia and stiffness
UNIT = RUMBLE + 2  # turns a held peak into units of 50 dB SPL
PASSIVE_ROWS = UNIT + 1

# In `state.passive`, after u and v of each resonator.
HELD = 2 * RESONATORS  # the two paths' peaks
RUMBLE_STATE = HELD + 2
PASSIVE_STATE_ROWS = RUMBLE_STATE + 2

# In `tables.active`, after the polynomials: each section's inertia, stiffness and drive, and then the gain.
ALL_PASS = (3 * SECTIONS + 1) * TERMS
ACTIVE_ROWS = ALL_PASS + 2
ACTIVE_STATE_ROWS = 2 * SECTIONS + 2  # every u, every v, and the all-pass filters' memories


class GammachirpTables(NamedTuple):
    passive: np.ndarray  # (groups, PASSIVE_ROWS, LANES): the bands, and then any filters that only read the level
    active: np.ndarray  # (ears, groups, ACTIVE_ROWS, LANES)
    input_taps: np.ndarray  # the outer and middle ear
    listening_shift: int  # a band's level is read this many lanes higher...
    last_listener: int  # ...but no higher than this
    update_samples: int  # how often the level sets the active filters
    decay: float  # of a held peak, each sample
    least_db: float
    most_db: float
    share_per_db: float  # turns a level into the polynomials' variable


class GammachirpState(NamedTuple):
    ear: int
    passive: np.ndarray
    active: np.ndarray
    recent: np.ndarray  # input: what the outer ear still needs, and then a chunk
    level_sums: np.ndarray  # (lanes,): over this frame's samples
    # Scratch for one chunk.
    sound: np.ndarray  # (CHUNK,): what enters the cochlea
    between: np.ndarray  # (groups, CHUNK, LANES): the passive filters' output
    levels: np.ndarray  # (updates + 1, lanes): row 0 is the level in force when the chunk begins
    parts: np.ndarray  # (groups, CHUNK, 2, LANES): the bands' real and imaginary parts
    weights: np.ndarray  # (2, CHUNK): in the earlier and the later row


@helper
def _enter(tables: GammachirpTables, state: GammachirpState, samples: np.ndarray) -> None:
    """Fill `state.sound`."""
    taps, recent, sound, count = tables.input_taps, state.recent, state.sound, len(samples)
    kept = len(taps) - 1
    newest = recent[kept:]
    for i in range(count):
        newest[i] = samples[i]
    for i in range(0, count, 4 * WIDTH):  # four sums at once, so that none waits for its last addition
        a = b = c = d = splat(OFFSET)
        for lag in range(len(taps)):
            tap, at = splat_at(taps, lag), kept + i - lag
            a, b = fma(tap, load(recent, at), a), fma(tap, load(recent, at + WIDTH), b)
            c, d = fma(tap, load(recent, at + 2 * WIDTH), c), fma(tap, load(recent, at + 3 * WIDTH), d)
        for part, filtered in enumerate((a, b, c, d)):
            store(sound, i + part * WIDTH, filtered)
    for i in range(0, kept, WIDTH):
        store(recent, i, load(recent, i + count))


@helper
def _row(array: np.ndarray, at: int, row: int) -> Vector:
    return load(array, at + row * LANES)


@helper
def _resonate(inertia: Vector, minus_stiffness: Vector, u: Vector, v: Vector, push: Vector) -> tuple[Vector, Vector]:
    v = fma(minus_stiffness, u, fma(inertia, v, push))
    return u + v, v


@helper
def _passive_step(table: np.ndarray, at: int, z: tuple[Vector, ...], sample: Vector) -> tuple[Vector, ...]:
    """Each resonator takes the previous position of the one before it, so that none has to wait for another."""
    u0, v0 = _resonate(_row(table, at, INERTIA), _row(table, at, STIFFNESS), z[0], z[1], sample)
    u1, v1 = _resonate(_row(table, at, INERTIA + 1), _row(table, at, STIFFNESS + 1), z[2], z[3], z[0])
    u2, v2 = _resonate(_row(table, at, INERTIA + 2), _row(table, at, STIFFNESS + 2), z[4], z[5], z[2])
    u3, v3 = _resonate(_row(table, at, INERTIA + 3), _row(table, at, STIFFNESS + 3), z[6], z[7], z[4])
    u4, v4 = _resonate(_row(table, at, INERTIA + 4), _row(table, at, STIFFNESS + 4), z[8], z[9], z[6])
    u5, v5 = _resonate(_row(table, at, INERTIA + 5), _row(table, at, STIFFNESS + 5), z[10], z[11], z[8])
    return u0, v0, u1, v1, u2, v2, u3, v3, u4, v4, u5, v5


@helper
def _weighted_sum(table: np.ndarray, at: int, first_row: int, z: tuple[Vector, ...]) -> Vector:
    positions, changes = _row(table, at, first_row) * z[0], _row(table, at, first_row + 1) * z[1]
    for i in range(2, 2 * RESONATORS, 2):
        positions = fma(_row(table, at, first_row + i), z[i], positions)
        changes = fma(_row(table, at, first_row + i + 1), z[i + 1], changes)
    return positions + changes


@helper
def _level_db(tables: GammachirpTables, s1: Vector, s2: Vector) -> Vector:
    """50 + 20·log10(s1^1.5 / 2 + s2^0.5 / 2), within the range of the tables."""
    doubled = fma(s1, sqrt(s1), sqrt(s2))
    level_db = fma(log2(doubled), splat(20 * math.log10(2)), splat(50 - 20 * math.log10(2)))
    return maximum(minimum(level_db, splat(tables.most_db)), splat(tables.least_db))


@helper
def _passive_pass(tables: GammachirpTables, state: GammachirpState, lane: int, count: int, first_update: int) -> None:
    """Fill `state.between` for one vector of bands, and a row of `state.levels` at each update."""
    group, part = lane // LANES, lane % LANES
    table, at = tables.passive, group * PASSIVE_ROWS * LANES + part
    kept, here = state.passive, group * PASSIVE_STATE_ROWS * LANES + part
    z = (
        _row(kept, here, 0), _row(kept, here, 1), _row(kept, here, 2), _row(kept, here, 3),
        _row(kept, here, 4), _row(kept, here, 5), _row(kept, here, 6), _row(kept, here, 7),
        _row(kept, here, 8), _row(kept, here, 9), _row(kept, here, 10), _row(kept, here, 11),
    )  # fmt: skip
    held1, held2 = _row(kept, here, HELD), _row(kept, here, HELD + 1)
    rumble_u, rumble_v = _row(kept, here, RUMBLE_STATE), _row(kept, here, RUMBLE_STATE + 1)
    decay, update, level_at = splat(tables.decay), first_update, lane
    for i in range(count):
        inertia, stiffness, before = _row(table, at, RUMBLE), _row(table, at, RUMBLE + 1), rumble_v
        rumble_u, rumble_v = _resonate(inertia, stiffness, rumble_u, rumble_v, splat_at(state.sound, i))
        high_passed = rumble_v - before  # that is what a resonator's acceleration is
        z = _passive_step(table, at, z, high_passed + splat(OFFSET))
        passive = _weighted_sum(table, at, WEIGHTS, z)
        store(state.between, (group * CHUNK + i) * LANES + part, passive)
        held1 = maximum(passive, fma(held1, decay, splat(LEAST_HELD)))
        held2 = maximum(_weighted_sum(table, at, LISTENING_WEIGHTS, z), fma(held2, decay, splat(LEAST_HELD)))
        if i == update:
            unit = _row(table, at, UNIT)
            update, level_at = update + tables.update_samples, level_at + state.levels.shape[1]
            store(state.levels, level_at, _level_db(tables, unit * held1, unit * held2))
    for row in range(2 * RESONATORS):
        store(kept, here + row * LANES, z[row])
    for row, value in enumerate((held1, held2, rumble_u, rumble_v)):
        store(kept, here + (HELD + row) * LANES, value)


@helper
def _polynomial(table: np.ndarray, at: int, which: int, x: Vector) -> Vector:
    value = _row(table, at, which * TERMS + TERMS - 1)
    for term in range(TERMS - 2, -1, -1):
        value = fma(value, x, _row(table, at, which * TERMS + term))
    return value


@helper
def _four_polynomials(table: np.ndarray, at: int, first: int, x: Vector) -> tuple[Vector, ...]:
    return (
        _polynomial(table, at, first, x), _polynomial(table, at, first + 1, x),
        _polynomial(table, at, first + 2, x), _polynomial(table, at, first + 3, x),
    )  # fmt: skip


@helper
def _all_pass(coefficient: Vector, memory: Vector, sample: Vector) -> tuple[Vector, Vector]:
    """The output, and the new memory."""
    out = fma(coefficient, sample, memory)
    return out, fma(splat(0) - coefficient, out, sample)


@helper
def _active_pass(tables: GammachirpTables, state: GammachirpState, lane: int, count: int, first_update: int) -> None:
    """Fill `state.parts` for one vector of bands, with new coefficients from each update to the next."""
    group, part = lane // LANES, lane % LANES
    table, at = tables.active, (state.ear * tables.active.shape[1] + group) * ACTIVE_ROWS * LANES + part
    kept, here = state.active, group * ACTIVE_STATE_ROWS * LANES + part
    u0, u1, u2, u3 = _row(kept, here, 0), _row(kept, here, 1), _row(kept, here, 2), _row(kept, here, 3)
    v0, v1, v2, v3 = _row(kept, here, 4), _row(kept, here, 5), _row(kept, here, 6), _row(kept, here, 7)
    real_memory, imaginary_memory = _row(kept, here, 8), _row(kept, here, 9)
    level_sum, level_at = load(state.level_sums, lane), lane + tables.listening_shift
    begin, end = 0, min(first_update, count)
    while begin < count:
        level_db = load(state.levels, level_at)
        x = level_db * splat(tables.share_per_db)
        inertia, stiffness = _four_polynomials(table, at, 0, x), _four_polynomials(table, at, SECTIONS, x)
        drive, gain = _four_polynomials(table, at, 2 * SECTIONS, x), _polynomial(table, at, 3 * SECTIONS, x)
        for i in range(begin, end):
            y0 = load(state.between, (group * CHUNK + i) * LANES + part)
            y1 = y0 + u0
            y2 = y1 + u1
            y3 = y2 + u2
            band = gain * (y3 + u3)
            u0, v0 = _resonate(inertia[0], stiffness[0], u0, v0, drive[0] * y0)
            u1, v1 = _resonate(inertia[1], stiffness[1], u1, v1, drive[1] * y1)
            u2, v2 = _resonate(inertia[2], stiffness[2], u2, v2, drive[2] * y2)
            u3, v3 = _resonate(inertia[3], stiffness[3], u3, v3, drive[3] * y3)
            real, real_memory = _all_pass(_row(table, at, ALL_PASS), real_memory, band)
            imaginary, imaginary_memory = _all_pass(_row(table, at, ALL_PASS + 1), imaginary_memory, band)
            out = (group * CHUNK + i) * 2 * LANES + part
            store(state.parts, out, real)
            store(state.parts, out + LANES, imaginary)
            level_sum = level_sum + level_db
        begin, end, level_at = end, min(end + tables.update_samples, count), level_at + state.levels.shape[1]
    store(state.level_sums, lane, level_sum)
    for row, value in enumerate((u0, u1, u2, u3, v0, v1, v2, v3, real_memory, imaginary_memory)):
        store(kept, here + row * LANES, value)


@helper
def _filter(tables: GammachirpTables, state: GammachirpState, samples: np.ndarray, start: int) -> None:
    """Filter up to CHUNK samples, the first of which is number `start`, into `state.parts`."""
    count, first_update, lanes = len(samples), -start % tables.update_samples, state.levels.shape[1]
    updates = (count - first_update + tables.update_samples - 1) // tables.update_samples
    _enter(tables, state, samples)
    for lane in range(0, len(tables.passive) * LANES, WIDTH):
        _passive_pass(tables, state, lane, count, first_update)
    for row in range(lanes, (updates + 1) * lanes, lanes):  # bands at the top all listen to the last one
        for lane in range(tables.last_listener + 1, lanes - WIDTH + 1, WIDTH):
            store(state.levels, row + lane, splat_at(state.levels, row + tables.last_listener))
    for lane in range(0, len(state.active) * LANES, WIDTH):
        _active_pass(tables, state, lane, count, first_update)
    for lane in range(0, lanes, WIDTH):
        store(state.levels, lane, load(state.levels, updates * lanes + lane))


@helper
def pool_span(
    tables: GammachirpTables, state: GammachirpState, pool: Pool, samples: np.ndarray, start: int, hop_samples: float
) -> None:
    """Filter `samples`, the first of which is number `start`, and pool every sample's power."""
    for done in range(0, len(samples), CHUNK):
        first, count = 0, min(CHUNK, len(samples) - done)
        _filter(tables, state, samples[done : done + count], start + done)
        while first < count:
            row, end, later_total = weigh_run(
                start + done, first, count, hop_samples, state.weights[0], state.weights[1]
            )
            for lane in range(0, len(state.active) * LANES, WIDTH):
                earlier = later = splat(0)
                for i in range(first, end):
                    real, imaginary = _parts(state, lane, i)
                    power = fma(real, real, fma(imaginary, imaginary, splat(LEAST_POWER)))
                    earlier = fma(splat_at(state.weights, i), power, earlier)
                    later = fma(splat_at(state.weights, CHUNK + i), power, later)
                half = splat(0.5)  # a sine's power is half its amplitude squared
                add_weighted(pool, row, lane, end - first - later_total, half * earlier)
                add_weighted(pool, row + 1, lane, later_total, half * later)
            first = end


@helper
def pool_silence(pool: Pool, start: int, hop_samples: float) -> None:
    """Count the samples from `start` up to time zero in the first row."""
    weight = 0.0
    for sample in range(start, 0):
        weight += rising_half(max(1 + sample / hop_samples, 0.0))
    for lane in range(0, pool.sums.shape[1] * LANES, WIDTH):
        add_weighted(pool, 0, lane, weight, splat(0))


@helper
def write_span(
    tables: GammachirpTables, state: GammachirpState, samples: np.ndarray, start: int, out: np.ndarray, at: int
) -> None:
    """Filter `samples` into `out`, which is `(samples, channels, 2·bands)`, from the flat index `at`."""
    stride, bands = out.shape[1] * out.shape[2], out.shape[2] // 2
    for done in range(0, len(samples), CHUNK):
        count = min(CHUNK, len(samples) - done)
        _filter(tables, state, samples[done : done + count], start + done)
        for i in range(count):
            for lane in range(0, bands, WIDTH):
                real, imaginary = _parts(state, lane, i)
                store_complex(out, at + (done + i) * stride + 2 * lane, real, imaginary, bands - lane)


@helper
def _parts(state: GammachirpState, lane: int, i: int) -> tuple[Vector, Vector]:
    at = (lane // LANES * CHUNK + i) * 2 * LANES + lane % LANES
    return load(state.parts, at), load(state.parts, at + LANES)


@helper
def close_frame(state: GammachirpState, count: int, levels_db: np.ndarray) -> None:
    """Write each band's mean level over the frame's `count` samples, and begin the next frame."""
    for band in range(len(levels_db)):
        levels_db[band] = state.level_sums[band] * (1 / count)
    for lane in range(len(state.level_sums)):
        state.level_sums[lane] = 0
