"""The tables designed from settings, and the state that runs on them."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from .bands import bandwidths_hz, centres_hz, level_rule
from .gabor_design import gabor_tables, plan_groups, reach_samples
from .kernels.gabor import POINTS, GaborTables
from .kernels.level import LevelRule
from .kernels.octaves import SLACK, Octaves
from .kernels.pooling import OPEN_ROWS, Pool
from .kernels.stream import Channel, Timing
from .kernels.vectors import LANES, aligned_zeros
from .settings import FRAME_SECONDS, Settings


@dataclass(frozen=True, eq=False)
class Bank:
    """All that is designed once for a sample rate; any number of streams can share it."""

    frequencies: np.ndarray
    timing: Timing
    rule: LevelRule
    first_band: np.ndarray  # of each group, and then the number of bands
    atoms: GaborTables

    def new_channel(self) -> Channel:
        """The state of one channel that has heard nothing but silence."""
        timing, depth = self.timing, np.arange(self.atoms.octave.max() + 1)
        frame = math.ceil(timing.frame)
        # Four frames at least between moves of the history; a last set of points may overrun its frame.
        overrun = POINTS * int((self.atoms.step << self.atoms.octave).max())
        capacity = _whole_vectors(2 * timing.history + timing.lookahead + 4 * frame)
        end = -(timing.lead_in + timing.lookahead) >> depth
        end[0] = 0
        octaves = Octaves(
            samples=aligned_zeros(len(depth) * (capacity + SLACK) + overrun)[:-overrun].reshape(len(depth), -1),
            origin=-timing.history >> depth,
            end=end,
            odd=aligned_zeros(capacity),
        )
        ring = OPEN_ROWS, len(self.first_band) - 1, LANES
        scratch = aligned_zeros(2 * POINTS, _whole_vectors(self.atoms.lags.max()))
        return Channel(octaves, Pool(aligned_zeros(*ring), aligned_zeros(*ring)), np.zeros(3, np.int64), scratch)


def _whole_vectors(count: int) -> int:
    return math.ceil(count / LANES) * LANES


def design_bank(settings: Settings, sample_rate: float) -> Bank:
    """The bank for these settings, designed once however many files and streams use it."""
    return _design(replace(settings, reference_db=None, full_scale_db=0), sample_rate)


@lru_cache(maxsize=8)
def _design(settings: Settings, sample_rate: float) -> Bank:
    centres, rule = centres_hz(settings, sample_rate), level_rule(settings)
    centres.flags.writeable = False
    bandwidths = bandwidths_hz(centres, rule.betas, settings)
    groups = plan_groups(centres, bandwidths, sample_rate, settings.hop)
    # A complex band passes half a sine's amplitude; √2 makes its power A²/2.
    atoms = gabor_tables(centres, bandwidths, sample_rate, groups, gain=math.sqrt(2))
    frame, hop, reach = FRAME_SECONDS * sample_rate, settings.hop * sample_rate, reach_samples(atoms)
    lead_in = math.ceil(hop) + 1
    padding = (2 * LANES + SLACK) << int(atoms.octave.max())  # vector loads start before their data, too
    timing = Timing(
        frame=frame,
        hop=hop,
        lookahead=reach,
        history=2 * reach + math.ceil(frame) + lead_in + padding,
        lead_in=lead_in,
        settling=float((atoms.step << atoms.octave).max() / 2 + 0.5),
    )
    return Bank(centres, timing, rule, np.array([group.first for group in groups] + [len(centres)]), atoms)
