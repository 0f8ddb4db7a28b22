"""The tables designed from settings, and the state that runs on them."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..kernels.filterbank import KEPT_BETAS, Channel, Timing
from ..kernels.gabor import POINTS, GaborTables
from ..kernels.gammatone import GammatoneState, GammatoneTables
from ..kernels.jit import interpreted
from ..kernels.level import LevelRule, nearest_beta
from ..kernels.octaves import SLACK, Octaves
from ..kernels.pooling import OPEN_ROWS, Pool
from ..kernels.sparsest import Dictionary
from ..kernels.vectors import LANES, aligned_zeros, whole_vectors
from ..model.bands import bandwidths_hz, centres_hz, level_rule
from ..model.criterion import WHOLE_SPEECH_BETA
from ..model.settings import FRAME_SECONDS, SPARSEST, Settings
from .gabor import gabor_tables, plan_groups, reach_samples
from .gammatone import gammatone_tables
from .sparsest import design_dictionary, new_search


class Bank(NamedTuple):
    """All that is designed once for a sample rate, in the order that the stream kernels take it."""

    timing: Timing
    rule: LevelRule
    first_band: np.ndarray  # of each group, and then the number of bands
    atoms: GaborTables | None
    poles: GammatoneTables | None
    dictionary: Dictionary | None


def design_bank(settings: Settings, sample_rate: float, *, full_rate: bool = False) -> Bank:
    """The bank for rows, or for `full_rate` band signals; designed once however many streams use it."""
    return _design(settings.referred_to(None), sample_rate, full_rate)


@lru_cache(maxsize=8)
def _design(settings: Settings, sample_rate: float, full_rate: bool) -> Bank:
    centres, rule = centres_hz(settings, sample_rate), level_rule(settings)
    bandwidths = bandwidths_hz(centres, rule.betas, settings)
    frame, hop = FRAME_SECONDS * sample_rate, settings.hop * sample_rate
    atoms, poles, lookahead, settling, depth = None, None, 0, 0.0, 0
    if settings.shape == "gabor":
        groups = plan_groups(centres, bandwidths, sample_rate, None if full_rate else settings.hop)
        # A complex band passes half a sine's amplitude A: these gains make its magnitude A, or its power A²/2.
        atoms = gabor_tables(centres, bandwidths, sample_rate, groups, gain=2 if full_rate else math.sqrt(2))
        firsts, depth = [group.first for group in groups], int(atoms.octave.max())
        lookahead = reach_samples(atoms) + full_rate * math.ceil(frame)
        settling = float((atoms.step << atoms.octave).max() / 2 + 0.5)
    else:
        poles, firsts = gammatone_tables(centres, bandwidths, sample_rate), list(range(0, len(centres), LANES))
    lead_in = math.ceil(hop) + 1
    padding = (2 * LANES + SLACK) << depth  # vector loads start before their data
    timing = Timing(frame, hop, lookahead, 2 * lookahead + math.ceil(frame) + lead_in + padding, lead_in, settling)
    dictionary = design_dictionary(settings.q0, sample_rate) if settings.beta == SPARSEST else None
    return Bank(timing, rule, np.array([*firsts, len(centres)]), atoms, poles, dictionary)


def new_channel(bank: Bank) -> Channel:
    """The state of one channel that has heard nothing but silence."""
    timing, groups, atoms = bank.timing, len(bank.first_band) - 1, bank.atoms
    filters: Any
    if atoms is None:
        work = aligned_zeros(3, math.ceil(timing.frame) + timing.lead_in)
        filters, octaves = (
            GammatoneState(aligned_zeros(groups, 8, LANES), np.zeros(1), work),
            _new_octaves(timing, 0),
        )
    else:
        filters = aligned_zeros(2 * POINTS, whole_vectors(atoms.lags.max()))
        octaves = _new_octaves(timing, atoms.octave.max())
    first_beta = bank.rule.curve_betas[0] if bank.dictionary is None else WHOLE_SPEECH_BETA
    return Channel(
        octaves=octaves,
        cursor=np.zeros(2, np.int64),
        betas=np.full(KEPT_BETAS, interpreted(nearest_beta)(bank.rule, first_beta), np.int64),
        pool=Pool(aligned_zeros(OPEN_ROWS, groups, LANES), aligned_zeros(OPEN_ROWS, groups, LANES)),
        filters=filters,
        search=bank.dictionary and new_search(bank.dictionary, timing.frame / FRAME_SECONDS),
    )


def _new_octaves(timing: Timing, depth: int) -> Octaves:
    octave = np.arange(depth + 1, dtype=np.int64)
    capacity = whole_vectors(2 * timing.history + timing.lookahead + 4 * timing.frame)  # history moves rarely
    end = -(timing.lead_in + timing.lookahead) >> octave
    end[0] = 0
    samples = aligned_zeros(len(octave) + 1, capacity + SLACK)  # a frame's last points may read into the next row
    return Octaves(samples, origin=-timing.history >> octave, end=end, odd=aligned_zeros(capacity))
