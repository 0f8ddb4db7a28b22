"""A multiband compressor fitted to an audiogram."""

import math
from typing import Any

import numpy as np

from ..checks import number
from ..kernels import processor as kernel
from ..kernels.compressor import HIGHEST_DB, LOWEST_DB, Compressor
from ..kernels.packing import pack
from ..model.audiogram import EARS, Audiogram
from ..model.speech import speech_shaped_noise
from ..processing.machine import level_lag_samples
from ..processing.processor import Processor
from .prescriptions import GainTable, prescribe

TABLE_LEVELS_DB = np.arange(LOWEST_DB, HIGHEST_DB + 1.0)
# High bands hold little speech, so hiss passes for it there. A band under this many dB SPL is expanded too,
# unless it is as loud as in soft speech.
MICROPHONE_NOISE_DB, SOFT_SPEECH_DB = 17.0, 47.0
EXPANSION_RANGE_DB = 10.0  # below the knee, gain falls to 0 dB over this range
SPREAD_DB = 4.0  # the steepest fall of level across bands, over the frequency step that the filter resolves
# ANSI S3.22 times a 35 dB step at 2 kHz until the output is within 3 dB (attack) or 4 dB (release). At a
# ratio of 3:1, the level is then within 1.5 times that.
_STEP_DB, _ATTACK_REST_DB, _RELEASE_REST_DB, _TEST_HZ = 35, 4.5, 6.0, 2000


class HearingAid(Processor):
    """A `Processor` whose first rule is a prescription. A research tool, not a medical device.

    `prescription` is "camfit", "camfit-linear", "nal-r", "half-gain", "fig6" or a `GainTable` (which needs no
    audiogram). `attack` and `release` are ANSI S3.22 times, in seconds. Gain is withdrawn from bands that
    are softer than in speech at `expansion_db` dB SPL; None turns that off. One channel is fitted for
    `ear`, which is needed if the ears differ; two are left and right. `gain_rule` adds to the prescription.
    """

    def __init__(
        self,
        sample_rate: float,
        audiogram: Audiogram | None,
        prescription: str | GainTable = "camfit",
        *,
        attack: float = 0.005,
        release: float = 0.05,
        expansion_db: float | None = 35.0,
        ear: str | None = None,
        gain_rule: Any = None,
        **settings: Any,
    ) -> None:
        if ear not in (None, *EARS):
            raise ValueError(f"ear must be left or right, not {ear!r}")
        self._audiogram, self._prescription, self._ears = audiogram, prescription, (ear, ear) if ear else EARS
        self._attack = number("attack", attack, 0.001, 5, "seconds")
        self._release = number("release", release, 0.005, 20, "seconds")
        self._expansion_db = None if expansion_db is None else number("expansion_db", expansion_db, 10, 70, "dB SPL")
        super().__init__(sample_rate, gain_rule, **settings)
        if self._channels:
            self._admit(self._channels)

    @property
    def ears_differ(self) -> bool:
        return not np.array_equal(*self.machine.compressor.gains_db)

    def target_gains_db(self, level_db: float, ear: str | None = None) -> np.ndarray:
        """The prescription's gain in each band for speech at this broadband level, without expansion."""
        levels_db = np.array([level_db], float)
        return self._prescribed(self.machine, ear or self._ears[0], levels_db)[0]

    def _admit(self, channels: int) -> None:
        super()._admit(channels)
        if channels == 1 and self.ears_differ:
            raise ValueError('the ears differ: pass ear="left" or ear="right" for one channel, or give two channels')

    def _prescribed(self, machine: kernel.Machine, ear: str, levels_db: np.ndarray) -> np.ndarray:
        offsets_db = machine.speech_offsets_db.mean(axis=0)  # one fitting for every β, so that gains do not flutter
        return prescribe(self._prescription, self._audiogram, ear, levels_db, machine.centres, offsets_db)

    def _fitted(self, machine: kernel.Machine) -> kernel.Machine:
        gains_db = np.array([self._prescribed(machine, ear, TABLE_LEVELS_DB).T for ear in self._ears])
        if self._expansion_db is not None:
            hiss_db = np.minimum(MICROPHONE_NOISE_DB - machine.speech_offsets_db.mean(axis=0), SOFT_SPEECH_DB)
            knee_db = np.maximum(self._expansion_db, hiss_db)
            kept = np.clip(1 + (TABLE_LEVELS_DB - knee_db[:, None]) / EXPANSION_RANGE_DB, 0, 1)
            gains_db = np.minimum(gains_db, kept * gains_db)
        band = np.abs(machine.centres - _TEST_HZ).argmin()
        # Gains trail the sound by the level's lag less the filter's delay; a fall waits for the atom's tail too.
        lag_steps = (level_lag_samples(machine)[band] - machine.half) / machine.step_samples
        attack = _share_per_step("attack", self._attack, _ATTACK_REST_DB, lag_steps, machine.step_seconds)
        release = _share_per_step("release", self._release, _RELEASE_REST_DB, lag_steps + 1, machine.step_seconds)
        spread_db = SPREAD_DB * np.diff(machine.centres) * machine.half / self._sample_rate
        compressor = Compressor(attack, release, 0.0, spread_db, gains_db, machine.compressor.smoothed_db)
        bias_db = _noise_bias_db(machine._replace(compressor=compressor, rules=machine.rules[:0]), self._sample_rate)
        return machine._replace(compressor=compressor._replace(noise_bias_db=bias_db))


def _share_per_step(name: str, seconds: float, rest_db: float, lag_steps: float, step_seconds: float) -> float:
    steps = seconds / step_seconds - lag_steps
    if steps < 0:
        raise ValueError(
            f"{name} must be at least {math.ceil(1e4 * lag_steps * step_seconds) / 1e4:g} seconds, "
            "the time by which levels trail the sound at this delay and min_bandwidth"
        )
    return 1 - (rest_db / _STEP_DB) ** (1 / max(steps, 0.25))


def _noise_bias_db(machine: kernel.Machine, sample_rate: float) -> float:
    """A fast attack and a slow release ride the peaks of noise. This measures by how much."""
    compressor = machine.compressor
    speed = min(compressor.attack, compressor.release)
    quicker = max(1, min(0.01 / speed, 1 / max(compressor.attack, compressor.release)))  # the ratio is what counts
    compressor = compressor._replace(attack=compressor.attack * quicker, release=compressor.release * quicker)
    block, running = pack(machine._replace(compressor=compressor))
    running.panel[[kernel.CHANNELS, kernel.FULL_SCALE_DB]] = 1, kernel.SPEECH_LEVEL_DB
    running.compressor.smoothed_db[:] = kernel.SPEECH_LEVEL_DB
    readings = []
    for piece in speech_shaped_noise(1000 * machine.step_samples, sample_rate).astype(np.float32).reshape(100, -1, 1):
        kernel.process_array(block.ctypes.data, piece, piece)
        readings.append(np.median(running.compressor.smoothed_db[0]))
    return round(float(np.mean(readings[25:])) - kernel.SPEECH_LEVEL_DB, 2)
