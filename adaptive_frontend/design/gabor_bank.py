"""The tables of the Gabor bank, for a cochleagram or for band signals."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.fourier import POINT
from ..kernels.gabor_bank import OCTAVE, SIZE, GaborBank, GaborState
from ..kernels.octaves import Halvers
from ..kernels.vectors import LANES, WIDTH, aligned_zeros
from .fourier import bit_reversed, spectrum_places, twiddles, unit_roots
from .gabor import refuse_large_tables
from .gabor_plan import Group, Segment, frame_samples, plan_groups, shared_segments, with_margin
from .octaves import halvers, halving_delay

CUT_BANDWIDTHS = 1.4  # a band's response this far from its centre is 78 dB down, and further bins are left out
LEAST_GAIN = 1e-9  # smaller gains are stored as zero, so that they make no denormals


class GaborDesign(NamedTuple):
    """A bank, and what a stream must allow for it, in input samples."""

    bank: GaborBank
    lookahead: int  # input is read this far past a frame's end
    history: int  # and this far before it
    settling: float  # a frame adds to rows this far before its start


def for_rows(centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float, hop: float) -> GaborDesign:
    """`bandwidths` is `(betas, bands)`. A sine of amplitude A at a band's centre has the power A²/2."""
    frame = frame_samples(sample_rate)
    segments = shared_segments(plan_groups(centres, bandwidths, sample_rate, hop), frame)
    passbands = [
        max(group.top_hz for s in segments if s.octave >= octave for group in s.groups) * 2**octave / sample_rate
        for octave in range(1, max(segment.octave for segment in segments) + 1)
    ]
    return _design(centres, bandwidths, sample_rate, segments, halvers(passbands), gain=math.sqrt(2))


def for_signals(centres: np.ndarray, bandwidths: np.ndarray, sample_rate: float) -> GaborDesign:
    """A sine of amplitude A at a band's centre has the magnitude A: a complex band alone would pass half of it."""
    segments = [Segment([group], ahead=group.reach) for group in plan_groups(centres, bandwidths, sample_rate, None)]
    return _design(centres, bandwidths, sample_rate, segments, halvers([]), gain=2)


def _design(
    centres: np.ndarray, bandwidths: np.ndarray, rate: float, segments: list[Segment], filters: Halvers, gain: float
) -> GaborDesign:
    lookahead = max(segment.ahead + halving_delay(filters, segment.octave) for segment in segments)
    segments = [  # those that need less look-ahead may as well use it
        with_margin(segment, frame_samples(rate), lookahead - halving_delay(filters, segment.octave) - segment.ahead)
        for segment in segments
    ]
    return GaborDesign(
        bank=gabor_bank(centres / rate, bandwidths / rate, segments, filters, gain),
        lookahead=lookahead,
        history=max(segment.size + segment.alignment - segment.ahead for segment in segments),
        settling=max(segment.alignment for segment in segments) / 2 + 0.5,
    )


def _responses(frequencies: np.ndarray, centres: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
    """The spectra of `model.bands.gabor_atoms`, `(frequencies, bands)`. All three are in cycles a sample."""

    def envelope(offsets: np.ndarray) -> np.ndarray:
        """The Gaussian's spectrum, which sampling repeats at every whole number."""
        nearest, images = offsets - np.round(offsets), math.ceil(2 * bandwidths.max() - 0.5)  # the rest: −160 dB
        exponents = [-2 * math.log(10) * ((nearest + image) / bandwidths) ** 2 for image in range(-images, images + 1)]
        return np.exp(np.maximum(exponents, -80)).sum(axis=0)

    peak, frequencies = envelope(np.zeros(1)), frequencies[:, None]
    kappa = envelope(centres) / peak
    responses = (envelope(frequencies - centres) - kappa * envelope(frequencies)) / (peak * (1 - kappa**2))
    return np.where(np.abs(responses) > LEAST_GAIN, responses, 0)


class _Filters(NamedTuple):
    """One vector of bands at one β. Frequencies are in cycles a sample of its segment."""

    centres: np.ndarray
    bandwidths: np.ndarray
    samples: int  # of the segment
    points: int  # of the inverse transform

    def bin_range(self) -> tuple[int, int]:
        """The first bin that they read, and how many layers of `points` bins."""
        centres, skirts = self.centres, CUT_BANDWIDTHS * self.bandwidths
        # A skirt that crosses zero is lengthened by the term that removes DC.
        low = np.where(centres > skirts, centres - skirts, -np.sqrt(np.abs(skirts**2 - centres**2))).min()
        high = (centres + skirts).max()
        layers = min(math.ceil((high - low) * self.samples / self.points), self.samples // self.points)
        return round(((low + high) * self.samples - layers * self.points) / 2), layers

    def bins(self) -> np.ndarray:
        """In the order that the kernel reads them: four bins of the inverse transform, through all their layers."""
        low, layers = self.bin_range()
        first_layer = low + (bit_reversed(self.points) - low) % self.points
        return (first_layer.reshape(-1, 1, 4) + self.points * np.arange(layers)[:, None]).ravel()


def _in_vectors(segment: Segment) -> list[Group]:
    """Its groups, cut into as many bands as this processor's vectors hold."""
    return [
        group._replace(first=first, end=min(first + WIDTH, group.end))
        for group in segment.groups
        for first in range(group.first, group.end, WIDTH)
    ]


def gabor_bank(
    centres: np.ndarray, bandwidths: np.ndarray, segments: list[Segment], filters: Halvers, gain: float
) -> GaborBank:
    """From frequencies in cycles an input sample. A vector that a step of β leaves alone is stored once."""
    members: list[tuple[Segment, Group]] = []
    segment_rows = []
    for s in segments:
        first_vector = len(members)
        members += [(s, group) for group in _in_vectors(s)]
        segment_rows.append((s.octave, s.size, s.ahead, s.alignment, first_vector, len(members)))
    first_term = np.zeros((len(bandwidths), len(members)), np.int64)
    layers = np.zeros_like(first_term)
    stored: list[_Filters] = []
    terms = 0
    for index, (segment, group) in enumerate(members):
        own, scale = slice(group.first, group.end), 2**segment.octave
        for beta, widths in enumerate(bandwidths[:, own]):
            if beta == 0 or (widths != bandwidths[beta - 1, own]).any():
                points = group.size // group.cell
                stored.append(_Filters(centres[own] * scale, widths * scale, group.size // scale, points))
                start, count = terms, stored[-1].bin_range()[1]
                terms += count * points
            first_term[beta, index], layers[beta, index] = start, count
    refuse_large_tables((4 * WIDTH + 8) * terms)

    gains, places, start = aligned_zeros(terms, WIDTH), np.zeros(terms, np.int64), 0
    for one in stored:
        bins = one.bins()
        responses = _responses((bins + 0.5) / one.samples, one.centres, one.bandwidths)
        gains[start : start + len(bins), : len(one.centres)] = responses * (gain / one.samples)
        places[start : start + len(bins)] = spectrum_places(bins, one.samples // 2)
        start += len(bins)
    return GaborBank(
        segments=np.array(segment_rows),
        first_band=np.array([*(group.first for _, group in members), len(centres)]),
        cells=np.array([group.cell for _, group in members]),
        gains=gains,
        places=places,
        first_term=first_term,
        layers=layers,
        twiddles=twiddles(max(one.samples for one in stored) // 2, max(one.points for one in stored)),
        roots=unit_roots(2 * max(one.points for one in stored)),
        halvers=filters,
    )


def new_gabor_state(bank: GaborBank, signal_samples: int = 0) -> GaborState:
    """Band signals are computed `signal_samples` at a time."""
    return GaborState(
        spectrum=aligned_zeros((bank.segments[:, SIZE] >> bank.segments[:, OCTAVE]).max()),
        points=aligned_zeros(len(bank.roots) // 2 * POINT),  # there are two roots for each point
        signals=aligned_zeros(signal_samples + LANES, 2 * bank.first_band[-1]),
        held=np.full(2, np.iinfo(np.int64).min),
    )
