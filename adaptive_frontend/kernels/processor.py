"""Audio in, audio out. Python, the live callback and the plugins all run `process` on one packed `Machine`."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..checks import FLOOR_POWER, MAX_SAMPLE
from .compressor import Compressor, compress
from .gabor import POINTS, GaborTables, fold, powers
from .jit import helper, kernel
from .level import LevelRule, beta_index, frame_level_db, frame_start, nearest_beta
from .limiter import Limiter, limit
from .packing import (
    Float32x1,
    Float32x2,
    Float32x3,
    Float64x1,
    Float64x2,
    Float64x3,
    Int64x1,
    Int64x2,
    float32s_at,
    unpacker,
)
from .resynthesis import combine, cross_fade
from .vectors import LANES, WIDTH, splat, store_first

# `Machine.panel` holds what may be set or read while it runs. β, level and gains are the last step's.
PANEL = (
    "channels", "bypass", "output_gain_db", "full_scale_db", "output_full_scale_db", "reference_db", "fixed_beta",
    "bad_samples", "bad_gains", "rule_errors", "beta", "beta_right", "level_db", "level_db_right",
)  # fmt: skip
CHANNELS, BYPASS, OUTPUT_GAIN_DB, FULL_SCALE_DB, OUTPUT_FULL_SCALE_DB, REFERENCE_DB, FIXED_BETA = range(7)
BAD_SAMPLES, BAD_GAINS, RULE_ERRORS, BETA, _, LEVEL_DB, _ = range(7, len(PANEL))
# The rows of `Machine.exchange`, which a compiled rule reads, and whose last it writes.
LEVELS, CENTRES, BANDWIDTHS, SPEECH, GAINS_SO_FAR, RESULT = range(6)
NOW, FRAME, ORIGIN, BETA_INDEX = range(4)  # in `Machine.cursor`; the last has a place for each ear
WET, SMOOTH_GAIN_DB = range(2)  # in `Machine.glide`
SPEECH_LEVEL_DB = 65.0
MAX_GAIN_DB = 120.0
GLIDE = 0.1  # of the way to a new bypass or output gain in each step
_DB = math.log(10) / 20


class Machine(NamedTuple):
    """Tables, then state. There is always room for two ears."""

    panel: Float64x1
    rules: Int64x2  # (rules, 3): the address of its code, and the first and the end row of its state

    step_samples: int
    step_seconds: float
    frame_samples: float
    history_samples: int
    half: int  # the FIR's delay
    linked: int
    max_output_db: float
    rule: LevelRule
    atoms: GaborTables
    first_band: Int64x1
    level_lag: Int64x1  # (groups,): from the newest sample back to the first point at which a group is evaluated
    centres: Float64x1
    bandwidths: Float64x2  # (betas, bands)
    speech_offsets_db: Float64x2  # (betas, bands)
    basis: Float32x2  # (bands + 2, lags): below `low`, each band, above `high`
    ramp: Float32x1

    compressor: Compressor
    limiter: Limiter
    cursor: Int64x1
    glide: Float64x1
    history: Float32x2  # (ears, capacity); sample n is at n − cursor[ORIGIN]
    levels_db: Float64x2  # (ears, bands)
    gains_db: Float64x2  # (ears, bands)
    rule_states: Float64x3  # (ears, rows, bands)
    taps: Float32x3  # (ears, 2, lags): those of even and of odd steps
    exchange: Float64x2
    folded: Float32x2
    amplitudes: Float32x1  # scratch, (bands + 2,)
    filtered: Float32x2  # scratch: each ear, then their peaks


unpack = unpacker(Machine)
# exchange, state, bands, state rows, ear, β, step, time → 0, or 1 if the rule raised
RULE_SIGNATURE = types.int64(*[types.int64] * 5, *[types.float64] * 3)


@intrinsic
def _call_rule(_: Any, code: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [builder.extract_value(args[1], i) for i in range(len(RULE_SIGNATURE.args))]
        function = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), values)

    return types.int64(types.int64, types.Tuple(RULE_SIGNATURE.args)), generate


@helper
def _take(m: Machine, ear: int, source: np.ndarray, first: int, stride: int, count: int) -> None:
    at = m.cursor[NOW] - m.cursor[ORIGIN]
    target, bad = m.history[ear][at : at + count], 0
    for i in range(count):
        sample = source[(first + i) * stride]
        finite = abs(sample) < np.inf
        bad += not finite
        # A host's denormals are dropped too: they would slow every multiplication.
        target[i] = min(max(sample, -MAX_SAMPLE), MAX_SAMPLE) if finite and abs(sample) > 1e-18 else 0.0
    m.panel[BAD_SAMPLES] += bad


@helper
def _make_room(m: Machine) -> None:
    at = m.cursor[NOW] - m.cursor[ORIGIN]
    if at + m.step_samples + 2 * LANES > m.history.shape[1]:
        for ear in range(2):
            kept, target = m.history[ear][at - m.history_samples : at], m.history[ear]
            for i in range(m.history_samples):
                target[i] = kept[i]
        m.cursor[ORIGIN] += at - m.history_samples


@helper
def _end_frame(m: Machine, ears: int) -> None:
    start = frame_start(m.cursor[FRAME], m.frame_samples) - m.cursor[ORIGIN]
    for ear in range(ears):
        frame = m.history[ear][start : m.cursor[NOW] - m.cursor[ORIGIN]]
        m.panel[LEVEL_DB + ear] = frame_level_db(frame) + m.panel[FULL_SCALE_DB]
    for ear in range(ears):
        level_db = m.panel[LEVEL_DB + ear]
        if m.linked:
            level_db = max(m.panel[LEVEL_DB], m.panel[LEVEL_DB + ears - 1])
        m.cursor[BETA_INDEX + ear] = beta_index(m.rule, level_db - m.panel[REFERENCE_DB])
    m.cursor[FRAME] += 1


@helper
def _beta(m: Machine, ear: int) -> int:
    return nearest_beta(m.rule, m.panel[FIXED_BETA]) if m.panel[FIXED_BETA] > 0 else m.cursor[BETA_INDEX + ear]


@helper
def _measure_bands(m: Machine, ear: int) -> None:
    """Each band's mean power at POINTS times across one step, as recent as its whole atom allows."""
    atoms, beta, power = m.atoms, _beta(m, ear), m.amplitudes
    for group in range(len(atoms.step)):
        centre, lags = m.cursor[NOW] - m.cursor[ORIGIN] - m.level_lag[group], atoms.lags[beta, group]
        fold(m.history[ear], centre, atoms.step[group], lags, m.folded)
        for part in range(0, LANES, WIDTH):
            a, b, c, d = powers(atoms.taps, atoms.offset[beta, group] + part, lags, m.folded)
            band = m.first_band[group] + part
            store_first(power, band, (a + b + c + d) * splat(1 / POINTS), m.first_band[group + 1] - band)
    for band in range(len(m.centres)):
        level_db = math.log(max(power[band], np.float32(FLOOR_POWER))) * (0.5 / _DB)
        m.levels_db[ear, band] = level_db + m.panel[FULL_SCALE_DB]
    m.panel[BETA + ear] = m.rule.betas[beta]


@helper
def _apply_rules(m: Machine, ear: int) -> None:
    """Every rule sees the input's levels, and their gains add."""
    beta, gains_db, exchange, bands = _beta(m, ear), m.gains_db[ear], m.exchange, len(m.centres)
    for band in range(bands):
        gains_db[band] = 0
    if m.compressor.gains_db.shape[2]:
        compress(m.compressor, ear, m.levels_db[ear], m.speech_offsets_db[beta], gains_db)
    for rule in range(len(m.rules)):
        for band in range(bands):  # copies, so that a rule cannot spoil the tables
            exchange[LEVELS, band], exchange[CENTRES, band] = m.levels_db[ear, band], m.centres[band]
            exchange[BANDWIDTHS, band], exchange[GAINS_SO_FAR, band] = m.bandwidths[beta, band], gains_db[band]
            exchange[SPEECH, band] = m.speech_offsets_db[beta, band] + SPEECH_LEVEL_DB
        state = m.rule_states[ear][m.rules[rule, 1] : m.rules[rule, 2]]
        arguments = (
            np.int64(exchange.ctypes.data), np.int64(state.ctypes.data), bands, len(state), ear,
            m.rule.betas[beta], m.step_seconds, m.cursor[NOW] // m.step_samples * m.step_seconds,
        )  # fmt: skip
        failed = _call_rule(m.rules[rule, 0], arguments)
        m.panel[RULE_ERRORS] += failed
        for band in range(bands):
            gains_db[band] += -np.inf if failed else exchange[RESULT, band]


@helper
def _design_taps(m: Machine, ear: int, taps: np.ndarray) -> None:
    gains, bands = m.amplitudes, len(m.centres)
    for band in range(bands):
        gain_db = m.gains_db[ear, band]
        if gain_db != gain_db:
            m.panel[BAD_GAINS] += 1
            gain_db = -np.inf
        gain_db = min(max(gain_db, -2 * MAX_GAIN_DB), MAX_GAIN_DB) * m.glide[WET]
        gains[band + 1] = math.exp(np.float32(gain_db * _DB))
    # What the bank cannot measure is never amplified.
    gains[0], gains[bands + 1] = min(gains[1], 1), min(gains[bands], 1)
    overall_db = m.glide[SMOOTH_GAIN_DB] + m.panel[FULL_SCALE_DB] - m.panel[OUTPUT_FULL_SCALE_DB]
    overall = np.float32(math.exp(overall_db * _DB))
    for band in range(bands + 2):
        gains[band] *= overall
    combine(m.basis, gains, taps)


@helper
def _glide(m: Machine, which: int, target: float) -> None:
    gap = target - m.glide[which]
    m.glide[which] = m.glide[which] + GLIDE * gap if m.cursor[NOW] and abs(gap) > 1e-4 else target


@helper
def _step(m: Machine, ears: int, parity: int) -> None:
    _glide(m, WET, 0.0 if m.panel[BYPASS] else 1.0)
    _glide(m, SMOOTH_GAIN_DB, m.panel[OUTPUT_GAIN_DB])
    for ear in range(ears):
        _measure_bands(m, ear)
    if m.linked and ears == 2:
        for band in range(len(m.centres)):
            m.levels_db[0, band] = m.levels_db[1, band] = max(m.levels_db[0, band], m.levels_db[1, band])
    for ear in range(ears):
        _apply_rules(m, ear)
        _design_taps(m, ear, m.taps[ear][parity])


@kernel
def process(
    address: int,
    left_in: int,
    right_in: int,
    in_stride: int,
    left_out: int,
    right_out: int,
    out_stride: int,
    length: int,
) -> None:
    """Run the machine at `address` on `length` float32 samples. The output may be the input."""
    m = unpack(address)
    ears, done = int(m.panel[CHANNELS]), 0
    # Just under the ceiling, so that rounding to float32 cannot cross it.
    ceiling = math.exp((m.max_output_db - m.panel[OUTPUT_FULL_SCALE_DB]) * _DB) * (1 - 2e-7)
    while done < length:
        now = m.cursor[NOW]
        phase, parity = now % m.step_samples, now // m.step_samples % 2
        frame_end = frame_start(m.cursor[FRAME] + 1, m.frame_samples)
        count = min(length - done, m.step_samples - phase, frame_end - now)
        if phase == 0:
            _make_room(m)
            _step(m, ears, parity)

        centre = now - m.cursor[ORIGIN] - m.half
        for ear in range(ears):
            _take(m, ear, float32s_at(right_in if ear else left_in, (length * in_stride,)), done, in_stride, count)
            old, new = m.taps[ear][1 - parity], m.taps[ear][parity]
            cross_fade(old, new, m.half, m.history[ear], centre, m.ramp[phase:], m.filtered[ear][:count])
        peaks = m.filtered[2]
        for ear in range(ears):
            samples, other = m.filtered[ear][:count], m.filtered[ears - 1 if m.linked else ear]
            if ear == 0 or not m.linked:
                for i in range(count):
                    peaks[i] = max(abs(samples[i]), abs(other[i]))
            limit(m.limiter, ear, now, samples, peaks, ceiling)
            out = float32s_at(right_out if ear else left_out, (length * out_stride,))
            for i in range(count):
                out[(done + i) * out_stride] = samples[i]

        done += count
        m.cursor[NOW] += count
        if now + count == frame_end:
            _end_frame(m, ears)


@kernel
def process_array(address: int, block: np.ndarray, out: np.ndarray) -> None:
    """`process` on C-ordered `(samples, ears)` arrays."""
    source, target, stride = types.int64(block.ctypes.data), types.int64(out.ctypes.data), block.shape[1]
    process(address, source, source + 4, stride, target, target + 4, stride, len(block))
