"""A multiband compressor fitted to an audiogram."""

import math
from typing import Any

import numpy as np

from ..checks import number
from ..kernels.chain.compressor import HIGHEST_DB, LOWEST_DB
from ..kernels.chain.levels import SPEECH_LEVEL_DB
from ..kernels.chain.machine import Machine, process_array
from ..kernels.packing import pack
from ..model.audiogram import EARS, Audiogram
from ..model.speech import speech_shaped_noise
from ..processing.design import level_lag_samples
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
        self._fit()
        if self._declared_ears:
            self._ears_for(self._declared_ears * self.microphones)

    @property
    def ears_differ(self) -> bool:
        return not np.array_equal(*self.machine.compressor.gains_db)

    def target_gains_db(self, level_db: float, ear: str | None = None) -> np.ndarray:
        """The prescription's gain in each band for speech at this broadband level, without expansion."""
        levels_db = np.array([level_db], float)
        return self._prescribed(ear or self._ears[0], levels_db)[0]

    def _prescribed(self, ear: str, levels_db: np.ndarray) -> np.ndarray:
        bands = self.machine.bands
        offsets_db = bands.speech_offsets_db.mean(axis=0)  # one fitting for every β, so that gains do not flutter
        return prescribe(self._prescription, self._audiogram, ear, levels_db, bands.centres_hz, offsets_db)

    def _fit(self) -> None:
        """Fill in the compressor's tables."""
        bands, half, step = self.machine.bands, self.machine.fir.half, self.step_samples
        gains_db = np.array([self._prescribed(ear, TABLE_LEVELS_DB).T for ear in self._ears])
        if self._expansion_db is not None:
            hiss_db = np.minimum(MICROPHONE_NOISE_DB - bands.speech_offsets_db.mean(axis=0), SOFT_SPEECH_DB)
            knee_db = np.maximum(self._expansion_db, hiss_db)
            kept = np.clip(1 + (TABLE_LEVELS_DB - knee_db[:, None]) / EXPANSION_RANGE_DB, 0, 1)
            gains_db = np.minimum(gains_db, kept * gains_db)
        band = np.abs(bands.centres_hz - _TEST_HZ).argmin()
        # Gains trail the sound by the level's lag less the filter's delay; a fall waits for the atom's tail too.
        lag_steps, step_seconds = (level_lag_samples(bands)[band] - half) / step, step / self.sample_rate
        attack = _share_per_step("attack", self._attack, _ATTACK_REST_DB, lag_steps, step_seconds)
        release = _share_per_step("release", self._release, _RELEASE_REST_DB, lag_steps + 1, step_seconds)
        bias_db = _noise_bias_db(self._machine_at_rest, attack, release)
        for compressor in self.machine.compressor, self._machine_at_rest.compressor:
            compressor.gains_db[:] = gains_db
            compressor.spread_db[:] = SPREAD_DB * np.diff(bands.centres_hz) * half / self.sample_rate
            compressor.smoothing.attack, compressor.smoothing.release = attack, release
            compressor.smoothing.noise_bias_db = bias_db


def _share_per_step(name: str, seconds: float, rest_db: float, lag_steps: float, step_seconds: float) -> float:
    steps = seconds / step_seconds - lag_steps
    if steps < 0:
        raise ValueError(
            f"{name} must be at least {math.ceil(1e4 * lag_steps * step_seconds) / 1e4:g} seconds, "
            "the time by which levels trail the sound at this delay and min_bandwidth"
        )
    return 1 - (rest_db / _STEP_DB) ** (1 / max(steps, 0.25))


def _noise_bias_db(machine: Machine, attack: float, release: float) -> float:
    """A fast attack and a slow release ride the peaks of noise. This measures by how much."""
    # The bias depends only on the ratio of the two, so both are sped up to settle within the second of noise.
    quicker = max(1, min(0.01 / min(attack, release), 1 / max(attack, release)))
    no_calls = machine.rules._replace(offsets=np.zeros(0))
    no_path = machine.path._replace(taps=np.zeros((0, 0)))
    block, running = pack(machine._replace(before=no_calls, rules=no_calls, after=no_calls, path=no_path))
    running.layout.ears = running.layout.microphones = 1
    running.panel.full_scale_db, running.panel.reference_db = SPEECH_LEVEL_DB, 0
    running.compressor.smoothing.attack, running.compressor.smoothing.release = attack * quicker, release * quicker
    running.compressor.smoothed_db[:] = SPEECH_LEVEL_DB
    noise = speech_shaped_noise(1000 * machine.clock.step_samples, machine.clock.sample_rate).astype(np.float32)
    readings = []
    for piece in noise.reshape(100, -1, 1):
        process_array(block.ctypes.data, piece, piece)
        readings.append(np.median(running.compressor.smoothed_db[0]))
    return round(float(np.mean(readings[25:])) - SPEECH_LEVEL_DB, 2)
