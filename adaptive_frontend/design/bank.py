"""The tables designed from settings, and the state that runs on them."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..kernels.filterbank import KEPT_BETAS, Channel, Timing
from ..kernels.gabor_bank import GaborBank
from ..kernels.gammachirp import GammachirpTables
from ..kernels.gammatone import GammatoneState, GammatoneTables
from ..kernels.level import LevelRule
from ..kernels.octaves import SLACK, Octaves
from ..kernels.pooling import OPEN_ROWS, Pool
from ..kernels.sparsest import Dictionary
from ..kernels.vectors import LANES, WIDTH, aligned_zeros
from ..model.frame_laws import FrameLaw, constant_rule
from ..model.human_law import HumanLaw
from ..model.law import TuningLaw
from ..model.settings import FRAME_SECONDS
from ..model.shapes import Gabor
from . import gabor_bank
from .gabor_plan import frame_samples
from .gammachirp import gammachirp_tables, new_gammachirp
from .gammatone import gammatone_tables
from .octaves import new_octaves
from .sparsest import design_dictionary, new_search


class Bank(NamedTuple):
    """All that is designed once for a sample rate, in the order that the stream kernels take it."""

    timing: Timing
    rule: LevelRule
    first_band: np.ndarray  # of each vector, and then the number of bands
    atoms: GaborBank | None = None
    poles: GammatoneTables | None = None
    chirps: GammachirpTables | None = None
    dictionary: Dictionary | None = None


def design_bank(law: TuningLaw, full_rate: bool) -> Bank:
    """The bank for rows, or for `full_rate` band signals."""
    if isinstance(law, HumanLaw):  # its bands read their own levels, so a frame's level has nothing to pick
        chirps = gammachirp_tables(law)
        return Bank(timing=_timing(law), rule=constant_rule(0.0), first_band=_in_vectors(law), chirps=chirps)
    assert isinstance(law, FrameLaw)
    dictionary = None if law.follows_level else design_dictionary(law.settings.q0, law.sample_rate)
    if isinstance(law.shape, Gabor):
        return _gabor_bank(law, full_rate)._replace(dictionary=dictionary)
    poles = gammatone_tables(law.centres, law.table_bandwidths, law.sample_rate)
    return Bank(timing=_timing(law), rule=law.rule, first_band=_in_vectors(law), poles=poles, dictionary=dictionary)


def _gabor_bank(law: FrameLaw, full_rate: bool) -> Bank:
    if full_rate:
        design = gabor_bank.for_signals(law.centres, law.table_bandwidths, law.sample_rate)
        lookahead = design.lookahead + frame_samples(law.sample_rate)  # a frame's β is known at its end
    else:
        design = gabor_bank.for_rows(law.centres, law.table_bandwidths, law.sample_rate, law.settings.hop)
        lookahead = design.lookahead
    timing = _timing(law, lookahead, design.history, design.settling, depth=len(design.bank.halvers.pairs))
    return Bank(timing=timing, rule=law.rule, first_band=design.bank.first_band, atoms=design.bank)


def _in_vectors(law: TuningLaw) -> np.ndarray:
    """`first_band` for vectors of WIDTH consecutive bands."""
    return np.append(np.arange(0, len(law.centres), WIDTH), len(law.centres))


def _timing(law: TuningLaw, lookahead: int = 0, look_back: int = 0, settling: float = 0.0, depth: int = 0) -> Timing:
    """The defaults are those of causal filters, which halve the sample rate no times."""
    frame, hop = FRAME_SECONDS * law.sample_rate, law.settings.hop * law.sample_rate
    lead_in = math.ceil(hop) + 1
    padding = (2 * LANES + SLACK) << depth  # vector loads start before their data
    history = lookahead + look_back + 2 * math.ceil(frame) + lead_in + padding
    return Timing(frame=frame, hop=hop, lookahead=lookahead, history=history, lead_in=lead_in, settling=settling)


def new_channel(bank: Bank, ear: int = 0, full_rate: bool = False) -> Channel:
    """The state of one channel that has heard nothing but silence."""
    timing, vectors, depth = bank.timing, len(bank.first_band) - 1, 0
    longest_span = math.ceil(timing.frame) + timing.lead_in
    filters: Any
    if bank.atoms:
        filters = gabor_bank.new_gabor_state(bank.atoms, math.ceil(timing.frame) if full_rate else 0)
        depth = len(bank.atoms.halvers.pairs)
    elif bank.chirps:
        filters = new_gammachirp(bank.chirps, ear)
    else:
        filters = GammatoneState(
            stages=aligned_zeros(vectors, 8, WIDTH),
            gains=np.ones((vectors, WIDTH), np.float32),
            offset=np.zeros(1),
            work=aligned_zeros(3, longest_span),
        )
    return Channel(
        octaves=_new_octaves(timing, depth),
        cursor=np.zeros(2, np.int64),
        betas=np.full(KEPT_BETAS, bank.rule.first, np.int64),
        pool=Pool(aligned_zeros(OPEN_ROWS, vectors, WIDTH), aligned_zeros(OPEN_ROWS, vectors, WIDTH)),
        filters=filters,
        search=bank.dictionary and new_search(bank.dictionary),
    )


def _new_octaves(timing: Timing, depth: int) -> Octaves:
    capacity = 2 * timing.history + timing.lookahead + 4 * timing.frame  # history moves rarely
    return new_octaves(depth, timing.history, capacity, first_needed=-(timing.lead_in + timing.lookahead))
