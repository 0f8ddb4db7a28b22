"""The human ear's bank, a vector of bands at a time. `model/gammachirp_filters.py` explains the coefficients.

A short chunk of input first goes through the passive filters, which also give each band's level. Then it goes through
the active filters, each set by the level of a band above it. Nothing feeds back, so it is always stable.

The work is cut into several short loops over the chunk, so that the state of each fits in 16 vector registers.
A *row* of a table or a state is one vector, with a band in each lane.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import helper
from .pooling import Pool, add_weighted, rising_half
from .recursive import LEAST_POWER, OFFSET, weigh_run
from .vector_math import log2, maximum, minimum
from .vectors import WIDTH, Vector, fma, load, splat, splat_at, sqrt, store, store_complex

CHUNK = 64  # samples: what one loop leaves for the next stays in the cache
LEAST_HELD = 1e-20  # so that a held peak does not decay into denormals
DOUBLING_DB = 20 * math.log10(2)
RESONATORS, SECTIONS, TERMS = 6, 4, 4  # of the passive filter, of the active one, and of a polynomial

# Rows of `tables.passive`. Stiffnesses are stored negated, here and below.
TUNING = 0  # each resonator's inertia and stiffness
WEIGHTS = TUNING + 2 * RESONATORS  # of u and v of each resonator after the first
LISTENING_WEIGHTS = WEIGHTS + 2 * (RESONATORS - 1)
RUMBLE = LISTENING_WEIGHTS + 2 * (RESONATORS - 1)  # the high-pass's inertia and stiffness
UNIT = RUMBLE + 2  # turns a held peak into units of 50 dB SPL
PASSIVE_ROWS = UNIT + 1

# Rows of `state.passive`, after u and v of each resonator.
HELD = 2 * RESONATORS  # the two paths' peaks
RUMBLE_STATE = HELD + 2
PASSIVE_STATE_ROWS = RUMBLE_STATE + 2

# The first three resonators take up this many rows of the tuning or the state, and this many of the weights.
EARLY, EARLY_WEIGHTS = 6, 4

# Rows of `state.paths`, for each sample: what the first three resonators leave for the others.
PUSH, PASSIVE, LISTENING = range(3)
PATH_ROWS = 3

# Rows of `state.coefficients`, for each level. `tables.active` has a polynomial for each, and then two more rows.
INERTIAS, STIFFNESSES, DRIVES, GAIN = range(0, 4 * SECTIONS, SECTIONS)
COEFFICIENTS = GAIN + 1
ALL_PASS = COEFFICIENTS * TERMS
ACTIVE_ROWS = ALL_PASS + 2
ACTIVE_STATE_ROWS = 2 * SECTIONS + 3  # u and v of each section, and the all-pass filters' last input and outputs


class GammachirpTables(NamedTuple):
    passive: np.ndarray  # (vectors, PASSIVE_ROWS, WIDTH): the bands, and then any filters that only read the level
    active: np.ndarray  # (ears, vectors, ACTIVE_ROWS, WIDTH)
    input_taps: np.ndarray  # the outer and middle ear
    listening_shift: int  # a band's level is read this many lanes higher...
    last_listener: int  # ...but no higher than this
    update_samples: int  # the levels are read, and set the active filters, at every multiple of this
    updates_until: np.ndarray  # n // update_samples, for each n that a chunk needs
    decay: float  # of a held peak, each sample
    least_db: float
    most_db: float


class GammachirpState(NamedTuple):
    ear: int
    passive: np.ndarray  # (vectors, PASSIVE_STATE_ROWS, WIDTH)
    active: np.ndarray  # (vectors, ACTIVE_STATE_ROWS, WIDTH)
    recent: np.ndarray  # input: what the outer ear still needs, and then a chunk
    level_sums: np.ndarray  # (lanes,): over this frame's updates
    levels: np.ndarray  # (updates + 1, lanes): the level in force when a chunk begins, and at each of its updates
    # Scratch for one chunk.
    sound: np.ndarray  # (CHUNK,): what enters the cochlea
    paths: np.ndarray  # (CHUNK, PATH_ROWS, WIDTH)
    coefficients: np.ndarray  # (updates + 1, COEFFICIENTS, WIDTH)
    parts: np.ndarray  # (vectors, CHUNK, 2, WIDTH): the bands' real and imaginary parts
    weights: np.ndarray  # (2, CHUNK): in the earlier and the later row of the cochleagram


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
def _row(array: np.ndarray, row: int) -> Vector:
    return load(array, row * WIDTH)


@helper
def _six_rows(array: np.ndarray, first: int) -> tuple[Vector, ...]:
    return (
        _row(array, first), _row(array, first + 1), _row(array, first + 2),
        _row(array, first + 3), _row(array, first + 4), _row(array, first + 5),
    )  # fmt: skip


@helper
def _store_rows(array: np.ndarray, first: int, values: tuple[Vector, ...]) -> None:
    for i in range(len(values)):
        store(array, (first + i) * WIDTH, values[i])


@helper
def _resonate(inertia: Vector, minus_stiffness: Vector, u: Vector, v: Vector, push: Vector) -> tuple[Vector, Vector]:
    force = fma(minus_stiffness, u, push)
    return u + v, fma(inertia, v, force)


@helper
def _three_resonators(tuning: tuple[Vector, ...], z: tuple[Vector, ...], push: Vector) -> tuple[Vector, ...]:
    """`z` is u and v of each. A new u depends only on the last sample, so none has to wait for another."""
    u0, v0 = _resonate(tuning[0], tuning[1], z[0], z[1], push)
    u1, v1 = _resonate(tuning[2], tuning[3], z[2], z[3], u0)
    u2, v2 = _resonate(tuning[4], tuning[5], z[4], z[5], u1)
    return u0, v0, u1, v1, u2, v2


@helper
def _weighted_sum(table: np.ndarray, first: int, z: tuple[Vector, ...], total: Vector) -> Vector:
    for i in range(len(z)):
        total = fma(_row(table, first + i), z[i], total)
    return total


@helper
def _begin_passive(tables: GammachirpTables, state: GammachirpState, vector: int, count: int) -> None:
    """Run the high-pass and the first three resonators, into `state.paths`."""
    table, kept = tables.passive[vector], state.passive[vector]
    tuning, z = _six_rows(table, TUNING), _six_rows(kept, 0)
    rumble_u, rumble_v = _row(kept, RUMBLE_STATE), _row(kept, RUMBLE_STATE + 1)
    nothing = splat(-0.0)  # adding −0 is no work at all
    for i in range(count):
        inertia, stiffness, before = _row(table, RUMBLE), _row(table, RUMBLE + 1), rumble_v
        rumble_u, rumble_v = _resonate(inertia, stiffness, rumble_u, rumble_v, splat_at(state.sound, i))
        high_passed = rumble_v - before  # that is what a resonator's acceleration is
        z = _three_resonators(tuning, z, high_passed + splat(OFFSET))
        passive = _weighted_sum(table, WEIGHTS, z[2:], nothing)
        listening = _weighted_sum(table, LISTENING_WEIGHTS, z[2:], nothing)
        _store_rows(state.paths, i * PATH_ROWS, (z[4], passive, listening))
    _store_rows(kept, 0, z)
    _store_rows(kept, RUMBLE_STATE, (rumble_u, rumble_v))


@helper
def _finish_passive(tables: GammachirpTables, state: GammachirpState, vector: int, count: int, update: int) -> None:
    """Run the last three resonators, and leave the passive filter's output in `state.parts`.

    At each update, from sample `update` on, `state.levels` gets s1^1.5 + s2^0.5 of the two paths' held peaks.
    """
    table, kept, parts = tables.passive[vector], state.passive[vector], state.parts[vector]
    tuning, z = _six_rows(table, TUNING + EARLY), _six_rows(kept, EARLY)
    held1, held2 = _row(kept, HELD), _row(kept, HELD + 1)
    decay, level_at = splat(tables.decay), vector * WIDTH
    for i in range(count):
        at = i * PATH_ROWS
        z = _three_resonators(tuning, z, _row(state.paths, at + PUSH))
        passive = _weighted_sum(table, WEIGHTS + EARLY_WEIGHTS, z, _row(state.paths, at + PASSIVE))
        listening = _weighted_sum(table, LISTENING_WEIGHTS + EARLY_WEIGHTS, z, _row(state.paths, at + LISTENING))
        store(parts, 2 * i * WIDTH, passive)
        held1 = maximum(passive, fma(held1, decay, splat(LEAST_HELD)))
        held2 = maximum(listening, fma(held2, decay, splat(LEAST_HELD)))
        if i == update:
            update, level_at = update + tables.update_samples, level_at + state.levels.shape[1]
            s1, s2 = _row(table, UNIT) * held1, _row(table, UNIT) * held2
            store(state.levels, level_at, fma(s1, sqrt(s1), sqrt(s2)))
    _store_rows(kept, EARLY, z)
    _store_rows(kept, HELD, (held1, held2))


@helper
def _levels_to_db(tables: GammachirpTables, state: GammachirpState, updates: int) -> None:
    """Turn each new level into 50 + 20·log10(level / 2), within the range of the tables."""
    levels, lanes = state.levels, state.levels.shape[1]
    for row in range(lanes, (updates + 1) * lanes, lanes):
        for lane in range(0, len(state.level_sums), WIDTH):
            level_db = fma(log2(load(levels, row + lane)), splat(DOUBLING_DB), splat(50 - DOUBLING_DB))
            level_db = maximum(minimum(level_db, splat(tables.most_db)), splat(tables.least_db))
            store(levels, row + lane, level_db)
            store(state.level_sums, lane, load(state.level_sums, lane) + level_db)
        for lane in range(tables.last_listener + 1, lanes - WIDTH + 1, WIDTH):  # top bands all listen to the last one
            store(levels, row + lane, splat_at(levels, row + tables.last_listener))


@helper
def _set_coefficients(table: np.ndarray, levels: np.ndarray, lane: int, count: int, coefficients: np.ndarray) -> None:
    """Evaluate the polynomials at the first `count` levels of the vector that starts at `lane`."""
    for which in range(coefficients.shape[1]):
        row = which * TERMS
        c0, c1, c2, c3 = _row(table, row), _row(table, row + 1), _row(table, row + 2), _row(table, row + 3)
        for i in range(count):
            x = load(levels, i * levels.shape[1] + lane)
            store(coefficients, (i * COEFFICIENTS + which) * WIDTH, fma(fma(fma(c3, x, c2), x, c1), x, c0))


@helper
def _section(coefficients: np.ndarray, at: int, u: Vector, v: Vector, sample: Vector) -> tuple[Vector, Vector, Vector]:
    """Its new u and v, and its output."""
    push = _row(coefficients, at + DRIVES) * sample
    u, v = _resonate(_row(coefficients, at + INERTIAS), _row(coefficients, at + STIFFNESSES), u, v, push)
    return u, v, sample + u


@helper
def _run_active(
    table: np.ndarray, kept: np.ndarray, coefficients: np.ndarray, in_force: np.ndarray, parts: np.ndarray
) -> None:
    """Replace the passive output in `parts` with the complex band. Sample i has the coefficients `in_force[i]`."""
    u0, v0, u1, v1, u2, v2 = _six_rows(kept, 0)
    u3, v3, before, real, imaginary = _row(kept, 6), _row(kept, 7), _row(kept, 8), _row(kept, 9), _row(kept, 10)
    for i in range(len(in_force)):
        at, band = in_force[i] * COEFFICIENTS, _row(parts, 2 * i)
        u0, v0, band = _section(coefficients, at, u0, v0, band)
        u1, v1, band = _section(coefficients, at + 1, u1, v1, band)
        u2, v2, band = _section(coefficients, at + 2, u2, v2, band)
        u3, v3, band = _section(coefficients, at + 3, u3, v3, band)
        band = _row(coefficients, at + GAIN) * band
        # Two first-order all-pass filters: y = coefficient·(x − last y) + last x.
        real = fma(_row(table, ALL_PASS), band - real, before)
        imaginary = fma(_row(table, ALL_PASS + 1), band - imaginary, before)
        before = band
        _store_rows(parts, 2 * i, (real, imaginary))
    _store_rows(kept, 0, (u0, v0, u1, v1, u2, v2, u3, v3, before, real, imaginary))


@helper
def _filter(tables: GammachirpTables, state: GammachirpState, samples: np.ndarray, start: int) -> None:
    """Filter up to CHUNK samples, the first of which is number `start`, into `state.parts`."""
    count, first_update = len(samples), -start % tables.update_samples
    in_force = tables.updates_until[tables.update_samples - first_update :][:count]
    levels, updates = state.levels, in_force[-1]
    _enter(tables, state, samples)
    for vector in range(len(state.passive)):
        _begin_passive(tables, state, vector, count)
        _finish_passive(tables, state, vector, count, first_update)
    _levels_to_db(tables, state, updates)
    for vector in range(len(state.active)):
        table = tables.active[state.ear, vector]
        _set_coefficients(table, levels, vector * WIDTH + tables.listening_shift, updates + 1, state.coefficients)
        _run_active(table, state.active[vector], state.coefficients, in_force, state.parts[vector])
    for lane in range(0, levels.shape[1], WIDTH):
        store(levels, lane, load(levels, updates * levels.shape[1] + lane))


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
            for lane in range(0, len(state.active) * WIDTH, WIDTH):
                earlier = later = splat(0)
                for i in range(first, end):
                    real, imaginary = _parts(state, lane, i)
                    power = fma(real, real, fma(imaginary, imaginary, splat(LEAST_POWER)))
                    earlier = earlier + splat_at(state.weights, i) * power  # the next sum would wait longer for an fma
                    later = later + splat_at(state.weights, CHUNK + i) * power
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
    for lane in range(0, pool.sums[0].size, WIDTH):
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
    at = 2 * (lane * CHUNK + i * WIDTH)
    return load(state.parts, at), load(state.parts, at + WIDTH)


@helper
def close_frame(tables: GammachirpTables, state: GammachirpState, start: int, end: int, levels_db: np.ndarray) -> None:
    """Write each band's mean level over the updates from sample `start` to `end`, and begin the next frame."""
    updates = (end - 1) // tables.update_samples - (start - 1) // tables.update_samples
    for band in range(len(levels_db)):
        levels_db[band] = state.level_sums[min(band + tables.listening_shift, tables.last_listener)] * (1 / updates)
    for lane in range(len(state.level_sums)):
        state.level_sums[lane] = 0
