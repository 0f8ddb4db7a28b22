"""Designs the processor's `Machine`."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..design.gabor import Group, gabor_tables
from ..design.synthesis import resynthesis_basis
from ..kernels.compressor import Compressor
from ..kernels.gabor import POINTS
from ..kernels.jit import interpreted
from ..kernels.level import nearest_beta
from ..kernels.limiter import Limiter
from ..kernels.processor import BETA_INDEX, ORIGIN, PANEL, RESULT, Machine
from ..kernels.vectors import LANES, whole_vectors
from ..model.bands import bandwidths_hz, centres_hz, level_rule
from ..model.settings import FRAME_SECONDS, Settings
from ..model.speech import speech_offsets_db

STEP_SECONDS = 0.001
MAX_LOOKAHEAD_SECONDS, LOOKAHEAD_SHARE = 0.0005, 1 / 8  # of the delay; the filter needs the rest
LIMITER_RELEASE_SECONDS = 0.1


@lru_cache(maxsize=8)
def design_machine(settings: Settings, sample_rate: float, delay_samples: int) -> Machine:
    """A machine in silence, with no rule and no fitting. Its arrays are shared: `pack` copies them."""
    centres, rule = centres_hz(settings, sample_rate), level_rule(settings)
    bandwidths, bands = bandwidths_hz(centres, rule.betas, settings), len(centres)
    step, frame = round(STEP_SECONDS * sample_rate), FRAME_SECONDS * sample_rate
    # At the full rate, because halving it would make the levels later.
    groups = [Group(first, min(first + LANES, bands), 0, step // POINTS) for first in range(0, bands, LANES)]
    atoms = gabor_tables(centres, bandwidths, sample_rate, groups, gain=math.sqrt(2))
    level_lag = atoms.lags.max(axis=0) + (POINTS - 1) * atoms.step

    lookahead = int(min(MAX_LOOKAHEAD_SECONDS * sample_rate, LOOKAHEAD_SHARE * delay_samples))
    half, release = delay_samples - lookahead, math.exp(-1 / (LIMITER_RELEASE_SECONDS * sample_rate))
    basis = resynthesis_basis(centres, sample_rate, half)
    history = whole_vectors(max(2 * half, 2 * level_lag.max(), frame) + 2 * LANES)
    cursor = np.zeros(BETA_INDEX + 2, np.int64)
    cursor[ORIGIN], cursor[BETA_INDEX:] = -history, interpreted(nearest_beta)(rule, rule.curve_betas[0])
    return Machine(
        panel=np.zeros(len(PANEL)),
        rules=np.zeros((0, 3), np.int64),
        step_samples=step,
        step_seconds=step / sample_rate,
        frame_samples=frame,
        history_samples=history,
        half=half,
        linked=False,
        max_output_db=0.0,
        rule=rule,
        atoms=atoms,
        first_band=np.array([*(group.first for group in groups), bands]),
        level_lag=level_lag,
        centres=centres,
        bandwidths=bandwidths,
        speech_offsets_db=speech_offsets_db(centres, bandwidths, sample_rate),
        basis=basis,
        ramp=np.arange(1, step + LANES + 1) / step,
        compressor=Compressor(0.0, 0.0, 0.0, np.zeros(0), np.zeros((2, bands, 0)), np.zeros((2, bands))),
        limiter=Limiter(release, release**lookahead, np.zeros((2, lookahead + 1, 2)), np.zeros(4)),
        cursor=cursor,
        glide=np.zeros(2),
        history=np.zeros((2, 4 * history)),
        levels_db=np.zeros((2, bands)),
        gains_db=np.zeros((2, bands)),
        rule_states=np.zeros((2, 0, bands)),
        taps=np.zeros((2, 2, basis.shape[1])),
        exchange=np.zeros((RESULT + 1, bands)),
        folded=np.zeros((2 * POINTS, whole_vectors(atoms.lags.max()))),
        amplitudes=np.zeros(bands + 2),
        filtered=np.zeros((3, whole_vectors(step))),
    )


def with_rules(machine: Machine, addresses: Sequence[int], state_rows: Sequence[int]) -> Machine:
    rows = np.cumsum([0, *state_rows])
    return machine._replace(
        rules=np.column_stack([np.array(addresses, np.int64), rows[:-1], rows[1:]]),
        rule_states=np.zeros((2, rows[-1], len(machine.centres))),
    )


def level_lag_samples(machine: Machine) -> np.ndarray:
    """How old each band's level is when a rule sees it."""
    return np.repeat(machine.level_lag - (POINTS - 1) / 2 * machine.atoms.step, np.diff(machine.first_band))
