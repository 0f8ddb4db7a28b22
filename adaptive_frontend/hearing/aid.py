"""A multiband compressor fitted to an audiogram."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from ..checks import checked_rate, number
from ..kernels.chain.compressor import HIGHEST_DB, LOWEST_DB, REFIT_RISE_DB
from ..model.audiogram import Audiogram
from ..model.bands import TOP_SHARE
from ..processing.processor import Processor
from . import dynamics
from .prescriptions import DEFAULT
from .targets import DEFAULT_MAX_GAIN_DB, Prescription, Targets

TABLE_LEVELS_DB = np.arange(LOWEST_DB, HIGHEST_DB + 1.0)
BASS_HZ = 100, 250  # the filter, which never amplifies DC, falls short of its gain below the second
SPARE_STEPS = 100  # after a refit, gains move slowly for this much longer than they need


class Defaults(NamedTuple):
    """The settings that go with a prescription, unless the user gives others."""

    attack: float = 0.005
    release: float = 0.05
    high: float | None = None  # None is the filterbank's own default
    noise_reduction_db: float = 0.0
    headroom_db: float = 8.0  # the jump in level that the fast stage leaves alone. Noise seldom peaks higher.
    jump_db: float = HIGHEST_DB  # the slow stage takes a greater rise for one of this size
    coupling: float = 0.0  # from 0, where each band follows its own level, to 1, where all follow their mean
    bass_db: float = 0.0  # asked of the lowest band on top of its gain, of which the short filter gives only part


_DEFAULTS = {
    "balanced": Defaults(
        attack=0.15,
        release=2.0,
        high=9000.0,
        noise_reduction_db=6.0,
        headroom_db=12.0,
        jump_db=6.0,
        coupling=1.0,
        bass_db=6.0,
    ),
    "nal-r": Defaults(high=9000.0, bass_db=6.0),
}


def defaults_for(prescription: Prescription) -> Defaults:
    return _DEFAULTS.get(prescription, Defaults()) if isinstance(prescription, str) else Defaults()


class HearingAid(Processor):
    """A `Processor` whose first rule is a prescription. A research tool, not a medical device.

    `prescription` is "balanced", "camfit", "camfit-linear", "nal-r", "half-gain", "fig6", a `GainTable` (which needs
    no audiogram), or a function from an audiogram and an ear to a `GainTable`. It never gives more than
    `max_gain_db`, and gives none to an ear that the audiogram shows to have no loss. `gain_rule` adds to it.

    `attack` and `release` are ANSI S3.22 times, in seconds: 0.15 and 2 for "balanced", and otherwise 0.005 and 0.05.
    `noise_reduction_db` is 6 for "balanced", and otherwise 0, which is off.
    Gain is withdrawn from sound that is softer than speech at `expansion_db` dB SPL; None turns that off.
    One channel is fitted for `ear`, which is needed if the ears differ; two are left and right.
    """

    def __init__(
        self,
        sample_rate: float,
        audiogram: Audiogram | None,
        prescription: Prescription = DEFAULT,
        *,
        attack: float | None = None,
        release: float | None = None,
        expansion_db: float | None = dynamics.USUAL_EXPANSION_DB,
        max_gain_db: float = DEFAULT_MAX_GAIN_DB,
        noise_reduction_db: float | None = None,
        ear: str | None = None,
        gain_rule: Any = None,
        **settings: Any,
    ) -> None:
        targets = Targets(audiogram, prescription, ear, max_gain_db)
        self._attack = None if attack is None else number("attack", attack, 0.001, 5, "seconds")
        self._release = None if release is None else number("release", release, 0.005, 20, "seconds")
        self._expansion_db = None if expansion_db is None else number("expansion_db", expansion_db, 10, 70, "dB SPL")
        self._noise_reduction_given, defaults = noise_reduction_db is not None, defaults_for(prescription)
        settings["noise_reduction_db"] = (
            defaults.noise_reduction_db if noise_reduction_db is None else noise_reduction_db
        )
        if defaults.high and settings.get("high") is None and settings.get("frequencies") is None:
            settings["high"] = min(defaults.high, TOP_SHARE * checked_rate(sample_rate))
        super().__init__(sample_rate, gain_rule, **settings)
        self._refitting = threading.Lock()
        self._fit(targets)
        if self._declared_ears:
            self._ears_for(self._declared_ears * self.microphones)

    @property
    def audiogram(self) -> Audiogram | None:
        return self._targets.audiogram

    @property
    def prescription(self) -> Prescription:
        return self._targets.prescription

    @property
    def max_gain_db(self) -> float:
        return self._targets.max_gain_db

    @property
    def fitted_ears(self) -> tuple[str, str]:
        """The ear for which each of two channels is fitted."""
        return self._targets.channels

    @property
    def ears_differ(self) -> bool:
        return self._targets.ears_differ

    def target_gains_db(self, level_db: float, ear: str | None = None) -> np.ndarray:
        """The prescription's gain in each band for speech at this broadband level, without expansion."""
        return self._prescribed(self._targets, ear or self._targets.channels[0], np.array([level_db], float))[0]

    def refit(self, audiogram: Audiogram | None = None, prescription: Prescription | None = None) -> None:
        """Change the audiogram, the prescription or both, from any thread, while the sound goes on.

        Gains rise to the new ones at 100 dB a second, and fall ten times as fast. The bands stay as they are.
        """
        with self._refitting:
            old = self._targets
            new = Targets(
                old.audiogram if audiogram is None else audiogram,
                old.prescription if prescription is None else prescription,
                old.ear,
                old.max_gain_db,
            )
            if self.machine.layout.ears == 1 and new.ears_differ:
                raise ValueError('the ears differ, and this aid has one channel: build it with ear="left" or "right"')
            self._fit(new)
            was_usual = self.get("noise_reduction_db") == defaults_for(old.prescription).noise_reduction_db
            if was_usual and not self._noise_reduction_given:
                self.set("noise_reduction_db", defaults_for(new.prescription).noise_reduction_db)

    def _prescribed(self, targets: Targets, ear: str, levels_db: np.ndarray) -> np.ndarray:
        bands = self.machine.bands
        offsets_db = bands.speech_offsets_db.mean(axis=0)  # one fitting for every β, so that gains do not flutter
        return targets.gains_db(ear, levels_db, bands.centres_hz, offsets_db)

    def _fit(self, targets: Targets) -> None:
        """Fill in the compressor's tables. All that can fail comes before the first change."""
        defaults, gains_db = defaults_for(targets.prescription), self._table(targets)
        timing = dynamics.timing(
            self, self._attack or defaults.attack, self._release or defaults.release, defaults.jump_db
        )
        expands = int(self._expansion_db is not None)
        timing = replace(timing, headroom_db=defaults.headroom_db, coupling=defaults.coupling, expands=expands)
        reduces_noise = [self._noise_reduction_given or not targets.has_no_loss(ear) for ear in targets.channels]
        with self._gains_moving_slowly(towards_db=gains_db.max()):
            for machine in self.machine, self._machine_at_rest:
                machine.noise_reducer.shares[:] = reduces_noise
                machine.compressor.gains_db[:] = gains_db
                machine.compressor.spread_db[:] = dynamics.spread_db(self)
                machine.compressor.expander.knee_db[:] = dynamics.knees_db(self, self._expansion_db or 0)
                for name, value in asdict(timing).items():
                    if name != "refit_until":
                        setattr(machine.compressor.timing, name, value)
        self._targets = targets

    def _table(self, targets: Targets) -> np.ndarray:
        """The gains that the compressor asks of the filter, shaped `(ears, bands, levels)`."""
        gains_db = np.array([self._prescribed(targets, ear, TABLE_LEVELS_DB).T for ear in targets.channels])
        gains_db = dynamics.without_cliffs(self, gains_db)
        bass_db = np.interp(self.frequencies, BASS_HZ, [defaults_for(targets.prescription).bass_db, 0])[:, None]
        return np.where(gains_db > 0, np.minimum(gains_db + bass_db, targets.max_gain_db), gains_db)

    @contextmanager
    def _gains_moving_slowly(self, towards_db: float) -> Iterator[None]:
        """While they do, it does no harm if the audio thread reads a table that is half written."""
        compressor, clock = self.machine.compressor, self.machine.clock
        compressor.timing.refit_until = sys.maxsize
        try:
            yield
        finally:
            rise_db = max(towards_db, 0) - min(compressor.last_gains_db.min(), 0)
            steps = SPARE_STEPS + int(rise_db / REFIT_RISE_DB)
            compressor.timing.refit_until = clock.now + steps * self.step_samples if clock.now else 0
