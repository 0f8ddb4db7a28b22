"""How each tuning changes with level, beside the dynamic compressive gammachirp (Irino and Patterson 2006).

That model is fitted to listeners' masking. The reference values are those of gammachirpy 2.11 at 48 kHz, with no outer
or middle ear filter; the widths are those of its equations.
"""

from typing import Any, NamedTuple

import numpy as np

from ..analysis.band_signals import SubbandStream
from ..analysis.rows import decibels
from ..model.audiogram import Audiogram

RATE = 48_000
BANK: dict[str, Any] = {"bands": 64, "low": 83.0, "high": 6635.0}  # the reference's centres
TUNINGS: dict[str, dict[str, Any]] = {
    "paper": {},  # as a stream has it, with its curve's 0 dB at 76 dB SPL
    "erb": {"tuning": "erb", "shape": "gammatone"},
    "human": {"tuning": "human"},
}
LEVELS_DB = 30, 50, 70, 90
PROBE_HZ, PROBE_DB = 1000, 40
SUPPRESSORS = (1300, 60), (1300, 70), (1300, 80), (700, 70)  # Hz and dB SPL
# The tones are multiples of 100 Hz, so the measured stretch holds whole periods of each, and of their beats.
SETTLING_SECONDS, MEASURED_SECONDS = 0.1, 0.08


class Measure(NamedTuple):
    name: str
    unit: str
    conditions: tuple[str, ...]
    reference: tuple[float, ...]


_AT_LEVELS = tuple(f"{level} dB SPL" for level in LEVELS_DB)
LOW_WIDTH = Measure("width at 945 Hz", "Hz", _AT_LEVELS, (191, 190, 241, 263))
HIGH_WIDTH = Measure("width at 4 kHz", "Hz", _AT_LEVELS, (699, 680, 895, 950))
LOW_GROWTH = Measure("output at 1 kHz", "dB", _AT_LEVELS, (39.6, 51.1, 56.0, 67.9))
HIGH_GROWTH = Measure("output at 4 kHz", "dB", _AT_LEVELS, (39.5, 48.9, 51.3, 63.7))
SPREAD = Measure("spread from 1 to 1.6 kHz", "dB", _AT_LEVELS, (-18.3, -22.2, -12.7, -9.8))
SUPPRESSION = Measure(
    "suppression of 1 kHz", "dB", tuple(f"{hz} Hz at {db} dB SPL" for hz, db in SUPPRESSORS), (3.9, 8.1, 14.4, 12.9)
)
MEASURES = LOW_WIDTH, HIGH_WIDTH, LOW_GROWTH, HIGH_GROWTH, SPREAD, SUPPRESSION


class Masking(NamedTuple):
    """Of one tuning."""

    values: dict[Measure, np.ndarray]  # one for each of the measure's conditions
    frequencies: np.ndarray
    patterns_db: np.ndarray  # (levels, bands): each band's output for a 1 kHz tone at each of LEVELS_DB


def study_masking(audiogram: Audiogram | None = None, ear: str | None = None) -> dict[str, Masking]:
    """Each of `TUNINGS` and, with an audiogram, the impaired ear too."""
    impaired = {"impaired": TUNINGS["human"] | {"audiogram": audiogram, "ear": ear}} if audiogram or ear else {}
    return {name: _measure(SubbandStream(RATE, **BANK, **each)) for name, each in (TUNINGS | impaired).items()}


def _measure(stream: SubbandStream) -> Masking:
    def band(frequency_hz: float) -> int:
        return int(np.abs(stream.frequencies - frequency_hz).argmin())

    low_patterns, high_patterns = _patterns_db(stream, 1000), _patterns_db(stream, 4000)
    alone_db = _probe_db(stream, band(945), [])
    values = {
        LOW_WIDTH: _widths_hz(stream, band(945)),
        HIGH_WIDTH: _widths_hz(stream, band(4000)),
        LOW_GROWTH: low_patterns[:, band(1000)],
        HIGH_GROWTH: high_patterns[:, band(4000)],
        SPREAD: low_patterns[:, band(1600)] - low_patterns[:, band(1000)],
        SUPPRESSION: np.array([alone_db - _probe_db(stream, band(945), [tone]) for tone in SUPPRESSORS]),
    }
    return Masking(values, stream.frequencies, low_patterns)


def _widths_hz(stream: SubbandStream, band: int) -> np.ndarray:
    """Equivalent rectangular bandwidths: those of flat filters with the same peak that pass as much white noise."""
    grid_hz, step_hz = np.linspace(0, 3 * stream.frequencies[band], 600, retstep=True)
    gains = np.abs([stream.frequency_response(grid_hz, level_db=level)[:, band] for level in LEVELS_DB]) ** 2
    return step_hz * gains.sum(axis=1) / gains.max(axis=1)


def _steady_signals(stream: SubbandStream, tones: list[tuple[int, int]]) -> np.ndarray:
    """The band signals once they have settled, for tones given in Hz and dB SPL."""
    start, length = round(SETTLING_SECONDS * RATE) + stream.delay_samples, round(MEASURED_SECONDS * RATE)
    time = np.arange(start + length) / RATE
    sound = np.zeros_like(time)
    for frequency_hz, level_db in tones:
        rms = 10 ** ((level_db - stream.settings.full_scale_db) / 20)
        sound += np.sqrt(2) * rms * np.sin(2 * np.pi * frequency_hz * time)
    stream.reset()
    return stream.process(sound)[start:]


def _patterns_db(stream: SubbandStream, frequency_hz: int) -> np.ndarray:
    amplitudes = np.abs([_steady_signals(stream, [(frequency_hz, level)]) for level in LEVELS_DB])
    return decibels((amplitudes**2).mean(axis=1, dtype=float) / 2, stream.settings.full_scale_db)


def _probe_db(stream: SubbandStream, band: int, others: list[tuple[int, int]]) -> float:
    """The level of the probe's own component in a band, while the other tones sound too."""
    signal = _steady_signals(stream, [(PROBE_HZ, PROBE_DB), *others])[:, band]
    amplitude = abs(np.mean(signal * np.exp(-2j * np.pi * PROBE_HZ * np.arange(len(signal)) / RATE)))
    return float(decibels(amplitude**2 / 2, stream.settings.full_scale_db))
