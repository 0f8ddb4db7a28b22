"""The human ear's tuning law: each band follows its own level."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import gammachirp as model
from . import gammachirp_filters as filters
from . import outer_ear
from .audiogram import EARS
from .bands import TOP_SHARE, erb_rate, frequency_at
from .cochlear_loss import damage
from .law import TuningLaw
from .settings import MAX_LEVEL_DB, Settings

LOWEST_CENTRE_HZ = 50.0  # below this, the model's passive filter would peak at a negative frequency
LEAST_NEIGHBOURLY_BANDS, LISTENING_TOLERANCE_ERBS = 32, 0.3
WIDTH_STEP_DB = 5.0  # bandwidths are measured this far apart in level, and interpolated


class HumanLaw(TuningLaw):
    """A control is one level in dB SPL, or one for each band. Where two ears differ, results have an axis of ears."""

    control_name, per_band = "band level", True

    def __init__(self, settings: Settings, sample_rate: float) -> None:
        super().__init__(settings, sample_rate)
        if self.centres[0] < LOWEST_CENTRE_HZ:
            name = "frequencies" if settings.frequencies else "low"
            raise ValueError(f'{name} must be at least {LOWEST_CENTRE_HZ:g} Hz with tuning="human"')
        held = settings.fixed_level_db
        self.control_range = (0.0, MAX_LEVEL_DB) if held is None else (held, held)
        self.losses_db = _losses_db(settings, self.centres)
        #: How many bands higher each band reads its level; None if each needs a filter of its own for that.
        self.listening_shift = _listening_shift(self.centres)

    def ears_of(self, channels: int) -> list[int]:
        if len(self.losses_db) == 1:
            return super().ears_of(channels)
        if channels != 2:
            raise ValueError(
                f"the audiogram's ears differ, and the sound has {channels} channel(s), not a left and a right one: "
                'choose an ear with ear="left" or ear="right" (--ear)'
            )
        return [0, 1]

    @cached_property
    def fr(self) -> np.ndarray:
        return model.asymptotic_frequencies(self.centres)

    @cached_property
    def listener_centres(self) -> np.ndarray:
        """Where each band's level is read. Past the end of a full bank that is its top band, as in the model."""
        centres = self.centres
        if self.listening_shift is not None:
            return centres[np.minimum(np.arange(len(centres)) + self.listening_shift, len(centres) - 1)]
        above = frequency_at(erb_rate(centres) + model.LISTENING_ERBS)
        return np.minimum(above, np.maximum(centres, TOP_SHARE * self.sample_rate))

    @cached_property
    def listener_fr(self) -> np.ndarray:
        return model.asymptotic_frequencies(self.listener_centres)

    @cached_property
    def passive(self) -> filters.Passive:
        return filters.passive_filters(self.fr, self.sample_rate)

    @cached_property
    def active(self) -> np.ndarray:
        """`filters.active_polynomials`, with an axis of ears after the first."""
        scale, ears = model.nominal_scale(self.centres, self.fr), []
        for loss_db in self.losses_db:
            health, lost = damage(self.centres, self.fr, self.listener_fr, loss_db)
            ears.append(filters.active_polynomials(self.centres, self.fr, health, scale * lost, self.sample_rate))
        return np.stack(ears, axis=1)

    @cached_property
    def input_taps(self) -> np.ndarray:
        """Of the outer and middle ear."""
        return outer_ear.taps(self.sample_rate) if self.settings.outer_ear else np.ones(1)

    def bandwidths(self, control: ArrayLike) -> np.ndarray:
        """Of the cochlea's filters alone, without the outer and middle ear."""
        table = self._width_table.reshape(len(self._width_table), -1)
        position = self._levels_db(control) / WIDTH_STEP_DB
        below = np.minimum(position.astype(int), len(table) - 2)
        columns = np.arange(table.shape[1]).reshape(self._bank_shape)
        lower, upper = table[below, columns], table[below + 1, columns]
        return lower + (position - below) * (upper - lower)

    def delays(self, control: ArrayLike) -> np.ndarray:
        step_hz = 0.5
        above, below = (self._band_signal(self.centres + side * step_hz, control) for side in (1, -1))
        return -np.angle(above / below) / (2 * np.pi * 2 * step_hz)

    def frequency_response(self, frequencies_hz: ArrayLike, control: ArrayLike) -> np.ndarray:
        """Of the band signal's real part. Its magnitude is also the gain that rows show."""
        frequencies = self._against_bank(frequencies_hz)
        delay = filters.unit_delay(frequencies, self.sample_rate)
        real = filters.all_pass_response(filters.quadrature_pair(self.centres, self.sample_rate)[0], delay)
        return self._input(delay) * self._cochlea(delay, control) * real

    def _complex_response(self, frequencies_hz: np.ndarray, control: ArrayLike) -> np.ndarray:
        return self._band_signal(self._against_bank(frequencies_hz), control)

    @property
    def _bank_shape(self) -> tuple[int, ...]:
        return self.centres.shape if len(self.losses_db) == 1 else self.losses_db.shape

    def _against_bank(self, frequencies_hz: ArrayLike) -> np.ndarray:
        frequencies = np.asarray(frequencies_hz, float)
        return frequencies.reshape(*frequencies.shape, *(1 for _ in self._bank_shape))

    def _levels_db(self, control: ArrayLike) -> np.ndarray:
        levels = np.asarray(control)
        if levels.ndim and levels.shape[-1] not in (1, len(self.centres)):
            raise ValueError(f"level_db must be one level, or one for each of the {len(self.centres)} bands")
        return np.clip(levels, *self.control_range)

    def _input(self, delay: np.ndarray) -> np.ndarray:
        return np.polynomial.polynomial.polyval(delay, self.input_taps)

    def _cochlea(self, delay: np.ndarray, control: ArrayLike) -> np.ndarray:
        polynomials = self.active.reshape(len(self.active), *self._bank_shape, -1)
        return self.passive.response(delay) * filters.active_response(polynomials, self._levels_db(control), delay)

    def _band_signal(self, frequencies_hz: np.ndarray, control: ArrayLike) -> np.ndarray:
        delay = filters.unit_delay(frequencies_hz, self.sample_rate)
        pair = filters.quadrature_pair(self.centres, self.sample_rate)
        real, imaginary = (filters.all_pass_response(coefficient, delay) for coefficient in pair)
        return self._input(delay) * self._cochlea(delay, control) * (real + 1j * imaginary) / 2

    @cached_property
    def _width_table(self) -> np.ndarray:
        """−10 dB bandwidths, as `(levels, ears, bands)`."""
        offsets = np.linspace(-5, 6, 177)[:, None, None] * model.passive_width_hz(self.fr)
        grid = np.clip(self.fr + offsets, 0, self.sample_rate / 2)
        delay = filters.unit_delay(grid, self.sample_rate)
        passive = self.passive.response(delay)
        levels_db = np.clip(np.arange(0, MAX_LEVEL_DB + 1, WIDTH_STEP_DB), *self.control_range)
        gains = (np.abs(passive * filters.active_response(self.active, level, delay)) for level in levels_db)
        return np.array([_width_at_10_db(grid, 20 * np.log10(gain + 1e-30)) for gain in gains])


def _width_at_10_db(grid: np.ndarray, gains_db: np.ndarray) -> np.ndarray:
    """How much of the first axis lies within 10 dB of the peak, counting a share of each step that crosses."""
    margin = gains_db - gains_db.max(axis=0) + 10
    higher, lower = np.maximum(margin[1:], margin[:-1]), np.minimum(margin[1:], margin[:-1])
    share = np.clip(higher / np.maximum(higher - lower, 1e-9), 0, 1)
    return (share * np.diff(grid, axis=0)).sum(axis=0)


def _losses_db(settings: Settings, centres: np.ndarray) -> np.ndarray:
    """In dB HL, as `(ears, bands)`. There are two ears only if they differ and none was chosen."""
    audiogram = settings.audiogram
    if audiogram is None:
        return np.zeros((1, len(centres)))
    ears = EARS[:1] if audiogram.left == audiogram.right else [settings.ear] if settings.ear else EARS
    return np.array([audiogram.thresholds(centres, ear) for ear in ears])


def _listening_shift(centres: np.ndarray) -> int | None:
    if len(centres) < LEAST_NEIGHBOURLY_BANDS:
        return None
    numbers = erb_rate(centres)
    shift = round(model.LISTENING_ERBS / np.diff(numbers).mean())
    if not 0 < shift <= len(centres) // 4:
        return None
    misses = np.abs(numbers[shift:] - numbers[:-shift] - model.LISTENING_ERBS)
    return shift if misses.max() <= LISTENING_TOLERANCE_ERBS else None
