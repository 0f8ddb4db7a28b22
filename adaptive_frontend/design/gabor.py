"""Plans the Gabor kernel's work: which bands share a group, at what rate, and how often."""

import math
from typing import NamedTuple

import numpy as np

from ..checks import MAX_TABLE_BYTES
from ..kernels.gabor import POINTS, GaborTables
from ..kernels.octaves import HALFBAND_REACH, PASSBAND
from ..kernels.vectors import LANES, aligned_zeros
from ..model.bands import gabor_atoms, sigma_seconds
from ..model.settings import FRAME_SECONDS

SPAN_SIGMAS = 5.25  # atoms are cut here, 60 dB down
SKIRT_BANDWIDTHS = 1.3  # a band's response this far from its centre is 68 dB down
LOWEST_RATE = 4000  # halving further would add look-ahead and save next to nothing
POINT_OVERHEAD_LAGS = 10  # folding and pooling a point cost about as much as this many lags
SPARE_POINTS_PER_SECOND = POINTS / FRAME_SECONDS  # each frame's points are rounded up to a whole set


class Group(NamedTuple):
    """Bands `first` to `end`, evaluated at every `step`th sample of an octave."""

    first: int
    end: int
    octave: int
    step: int


def _step_seconds(sigma: float, hop: float) -> float:
    """The grid must resolve a band's power (which varies over σ) times the pooling window."""
    return min(1 / (1 / (2.0 * sigma) + 1.4 / hop), hop / 2.5)


def plan_groups(centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float, hop: float | None) -> list[Group]:
    """The cheapest split into groups, given `bandwidths` of shape `(betas, bands)`; with no `hop`, at every sample.

    A group pays for its longest atom at the pace of its shortest, so unlike bands are kept apart.
    """
    widest = bandwidths.max(axis=0)
    tops = (centres + SKIRT_BANDWIDTHS * widest).tolist()
    shortest, longest = sigma_seconds(widest).tolist(), sigma_seconds(bandwidths.min(axis=0)).tolist()
    steps = [_step_seconds(sigma, hop) if hop else 1 / sample_rate for sigma in shortest]
    best: list[tuple[float, list[Group]]] = [(0.0, [])]
    for end in range(1, len(centres) + 1):
        top, step_seconds, sigma = 0.0, math.inf, 0.0
        options = []
        for first in range(end - 1, max(end - LANES, 0) - 1, -1):
            top, sigma = max(top, tops[first]), max(sigma, longest[first])
            step_seconds = min(step_seconds, steps[first])
            slowest = max(top / PASSBAND, LOWEST_RATE, 1 / step_seconds)
            octave = max(0, math.floor(math.log2(sample_rate / slowest)))
            rate = sample_rate / 2**octave
            step = max(1, math.floor(step_seconds * rate))
            cost = (SPAN_SIGMAS * sigma * rate + POINT_OVERHEAD_LAGS) * (rate / step + SPARE_POINTS_PER_SECOND)
            options.append((best[first][0] + cost, Group(first, end, octave, step)))
        cost, group = min(options)
        best.append((cost, [*best[group.first][1], group]))
    return best[-1][1]


def gabor_tables(
    centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float, groups: list[Group], gain: float
) -> GaborTables:
    """Folded atoms for each row of `bandwidths`; a group that β does not affect is stored once."""
    offset = np.zeros((len(bandwidths), len(groups)), np.int64)
    lags = np.zeros_like(offset)
    size, distinct = 0, []
    for g, (first, end, octave, _) in enumerate(groups):
        widths = bandwidths[:, first:end]
        reach = SPAN_SIGMAS * sigma_seconds(widths.min(axis=1)) * sample_rate / 2**octave
        lags[:, g] = np.ceil(reach) + 1
        distinct.append(1 if (widths == widths[0]).all() else len(widths))
        sizes = 2 * LANES * lags[: distinct[g], g]
        offset[:, g] = size + np.cumsum(sizes) - sizes
        size += sizes.sum()
    if 4 * size > MAX_TABLE_BYTES:
        raise ValueError(
            f"these settings need {4 * size >> 20} MB of filter tables, and the limit is {MAX_TABLE_BYTES >> 20} MB: "
            "use fewer bands, a lower q0, a higher min_bandwidth or a narrower range of beta"
        )

    taps = aligned_zeros(size)
    for g, (first, end, octave, _) in enumerate(groups):
        for beta in range(distinct[g]):
            half, at = lags[beta, g] - 1, offset[beta, g]
            atoms = gabor_atoms(centres[first:end], bandwidths[beta, first:end], sample_rate / 2**octave, half)
            atoms = gain * atoms[half:]
            atoms[0] /= 2  # folding counts the centre sample twice
            table = taps[at : at + 2 * LANES * (half + 1)].reshape(-1, 2, LANES)
            table[:, 0, : end - first], table[:, 1, : end - first] = atoms.real, atoms.imag
    return GaborTables(taps, offset, lags, np.array([g.octave for g in groups]), np.array([g.step for g in groups]))


def reach_samples(tables: GaborTables) -> int:
    """How many input samples to each side of a span its evaluation depends on."""
    scale = 2**tables.octave
    own_samples = tables.lags.max(axis=0) + tables.step / 2 + 1
    return math.ceil((own_samples * scale + HALFBAND_REACH * (scale - 1)).max())
