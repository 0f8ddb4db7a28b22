"""Applies gains that change with time and frequency to sound.

The sound is split into zero-phase bands that sum to it, each band is multiplied by its gain, and the bands are added
up. A band is narrow, so it is multiplied on a coarse grid of times, between two short Fourier transforms.
"""

import math
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import fft

SIDEBAND_RATES = 2  # a changing gain widens a band by this many times the rate of rows, to each side
RINGING_CYCLES = 5  # a band has died away after this many periods of the spacing between centres
LONGEST_MARGIN_SECONDS = 2.0
BLOCK_MARGINS = 10  # a block is this many margins long, and its two outer ones are thrown away
SHORTEST_BLOCK_SECONDS = 2.0
BATCH_POINTS = 1 << 16  # bands are transformed together up to this size, which stays in the cache


class _Band(NamedTuple):
    number: int
    first_bin: int
    weights: np.ndarray  # its share of each bin from there on
    points: int  # on its grid of times


def _transform_size(least: float) -> int:
    """Few different sizes, so that bands share them: 2, 3 or 5 times a power of two, and even."""
    return min(factor << max(math.ceil(math.log2(least / factor)), 1) for factor in (2, 3, 5))


def _crossfade(share: np.ndarray) -> np.ndarray:
    return (np.sin(np.pi / 2 * share) ** 2).astype(np.float32)


@lru_cache(maxsize=8)
def _split(centres_cycles: tuple[float, ...], size: int, hop_samples: float) -> list[_Band]:
    """Each band fades into its neighbours between their centres. The outer two reach to DC and to Nyquist."""
    centres_bins, sideband_bins = np.array(centres_cycles) * size, SIDEBAND_RATES * size / hop_samples
    place = np.interp(np.arange(size // 2 + 1), centres_bins, np.arange(len(centres_bins)))
    bands = []
    for index in range(len(centres_bins)):
        first, end = np.searchsorted(place, index - 1, "right"), np.searchsorted(place, index + 1)
        if first < end:
            points = min(_transform_size(end - first + 2 * sideband_bins), size)
            bands.append(_Band(index, int(first), _crossfade(1 - np.abs(place[first:end] - index)), points))
    return sorted(bands, key=lambda band: band.points)


class Resynthesis:
    """A stream that takes sound and rows of amplitude gains, and gives the sound back aligned, some seconds later.

    Row i holds the gains at `i·hop − delays`, one delay for each band, in seconds. The first and last rows hold
    for all earlier and later times.
    """

    def __init__(self, centres: np.ndarray, delays: np.ndarray, sample_rate: float, hop: float, channels: int) -> None:
        self._centres_cycles = tuple(centres / sample_rate)
        self._delays, self._hop = delays * sample_rate, hop * sample_rate
        ringing = RINGING_CYCLES / np.diff(centres).min(initial=math.inf)
        self._margin = math.ceil(min(ringing + 4 * hop, LONGEST_MARGIN_SECONDS) * sample_rate)
        self._size = _transform_size(max(BLOCK_MARGINS * self._margin, SHORTEST_BLOCK_SECONDS * sample_rate))
        self._samples, self._start = np.zeros((self._margin, channels), np.float32), -self._margin
        self._gains, self._first_row = np.empty((0, channels, len(centres)), np.float32), 0
        self._waiting: list[tuple[np.ndarray, np.ndarray]] = []  # not yet joined to those two
        self._sample_count = self._row_count = 0

    def process(self, samples: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Take the next `(samples, channels)` and the next `(rows, channels, bands)`. Either may run ahead."""
        self._waiting.append((samples, gains))
        self._sample_count += len(samples)
        self._row_count += len(gains)
        known_until = min(self._sample_count, (self._row_count - 2) * self._hop - self._delays.max())
        blocks = [self._samples[:0]]
        while self._start + self._size <= known_until:
            blocks.append(self._next_block(self._size))
        return np.concatenate(blocks)

    def flush(self) -> np.ndarray:
        """The rest of the sound."""
        blocks = [self._samples[:0]]
        while (left := self._sample_count - self._start) > self._margin:
            blocks.append(self._next_block(min(_transform_size(left + self._margin), self._size)))
        return np.concatenate(blocks)

    def _next_block(self, size: int) -> np.ndarray:
        if self._waiting:
            samples, gains = zip(*self._waiting, strict=True)
            self._samples = np.concatenate([self._samples, *samples])
            self._gains = np.concatenate([self._gains, *gains], dtype=np.float32)
            self._waiting = []
        count = min(size - 2 * self._margin, len(self._samples) - self._margin)
        out = np.empty((count, self._samples.shape[1]), np.float32)
        for channel in range(out.shape[1]):
            out[:, channel] = self._masked(channel, size)[self._margin : self._margin + count]
        self._samples, self._start = self._samples[count:], self._start + count
        spent = min(max(int(self._start / self._hop) - self._first_row, 0), len(self._gains) - 1)
        self._gains, self._first_row = self._gains[spent:], self._first_row + spent
        return out

    def _masked(self, channel: int, size: int) -> np.ndarray:
        """One channel's next `size` samples, as if they went round in a circle."""
        spectrum = fft.rfft(self._samples[:size, channel], size)
        spectrum[[0, -1]] /= 2  # only positive frequencies are worked on, and these two are their own mirror images
        summed = np.zeros(3 * size, np.complex64)  # sidebands may pass DC and Nyquist
        for points, alike in groupby(_split(self._centres_cycles, size, self._hop), key=lambda band: band.points):
            bands, most = list(alike), max(BATCH_POINTS // points, 1)
            for batch in (bands[first : first + most] for first in range(0, len(bands), most)):
                padding = [(points - len(band.weights)) // 2 for band in batch]
                spectra = np.zeros((len(batch), points), np.complex64)
                for row, band, before in zip(spectra, batch, padding, strict=True):
                    own = spectrum[band.first_bin : band.first_bin + len(band.weights)]
                    np.multiply(own, band.weights, out=row[before : before + len(own)])
                signals = fft.ifft(spectra, overwrite_x=True)
                self._multiply(signals, [band.number for band in batch], channel, spacing=size / points)
                for row, band, before in zip(fft.fft(signals, overwrite_x=True), batch, padding, strict=True):
                    summed[size + band.first_bin - before :][:points] += row
        circle = summed.reshape(3, size).sum(axis=0)
        mirrored = np.concatenate([circle[:1], circle[: size // 2 - 1 : -1]])
        return fft.irfft(circle[: size // 2 + 1] + mirrored.conj(), size)

    def _multiply(self, signals: np.ndarray, bands: list[int], channel: int, spacing: float) -> None:
        """`signals` is `(bands, points)`, with points `spacing` samples apart from the block's start."""
        points, shifts = signals.shape[1], np.round(self._delays[bands] / spacing).astype(int)
        times = self._start + spacing * np.arange(points + shifts.max())
        place = np.clip(times / self._hop - self._first_row, 0, len(self._gains) - 1)
        row = place.astype(int)
        rows = self._gains[: row[-1] + 2, channel, bands].T
        steps = np.diff(rows, append=rows[:, -1:])
        gains = rows.take(row, axis=1) + steps.take(row, axis=1) * _crossfade((place - row).astype(np.float32))
        for signal, band_gains, shift in zip(signals, gains, shifts, strict=True):
            signal *= band_gains[shift : shift + points]
