"""A hearing aid between a microphone and headphones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from adaptive_frontend.hearing.fitting import Fitting
from adaptive_frontend.kernels import duplex, processor
from adaptive_frontend.kernels.capture import Ring
from adaptive_frontend.kernels.packing import pack
from adaptive_frontend.processing.processor import RULE_FAILED

from .portaudio import compiled_stream, find_device
from .sources import Source

HEADPHONES = "Loudspeakers would howl. Are you wearing headphones, with their volume low?"
BLOCK_SECONDS = 0.002
UNCALIBRATED_DB, QUIETEST_DB = -20.0, -60.0


@dataclass(frozen=True)
class AidSetup:
    fitting: Fitting
    input_device: str | None = None
    output_device: str | None = None
    binaural: bool = False
    output_full_scale_db: float | None = None


def linked(aid: Any, ring: Ring) -> tuple[np.ndarray, duplex.Link]:
    """The callback's user data for this processor, which must outlive it."""
    status = np.zeros(duplex.ROUND_TRIP + 1)
    status[duplex.VOLUME] = 1
    return pack(duplex.Link(aid.block.ctypes.data, 1 / aid.sample_rate, status, np.zeros(4), ring))


class Duplex(Source):
    """Makes no sound until `start`. As a `Source`, it gives what the microphone hears."""

    def __init__(self, setup: AidSetup) -> None:
        if not all(rule.compiled for rule in setup.fitting.rules):
            raise ValueError("a Python-only rule cannot run live; make it one that numba compiles")
        microphone, headphones = find_device("input", setup.input_device), find_device("output", setup.output_device)
        super().__init__(microphone.name, microphone.sample_rate)
        inputs, ears = 1 + setup.binaural, min(headphones.outputs, 2)
        if inputs > min(microphone.inputs, ears):
            raise ValueError("--binaural needs two input channels and two output channels")
        # The ceiling is never above digital full scale, so nothing can clip.
        full_scale_db = setup.output_full_scale_db or setup.fitting.max_output_db
        ceiling_db = min(setup.fitting.max_output_db, full_scale_db)
        self.processor = setup.fitting.build(
            self.sample_rate, channels=ears, max_output_db=ceiling_db, output_full_scale_db=full_scale_db
        )
        block, self._link = linked(self.processor, self.ring._replace(channels=inputs))
        self.ring = self._link.ring
        if setup.output_full_scale_db:
            self.volume_db = 0.0
            self.calibration = f"Output with RMS 1 is {full_scale_db:g} dB SPL; peaks are limited to {ceiling_db:g}."
        else:
            self.volume_db = UNCALIBRATED_DB
            self.calibration = (
                f"The level at the ear is unknown without --output-full-scale-db, so the output starts "
                f"{-UNCALIBRATED_DB:g} dB down."
            )
        self._stream = compiled_stream(
            [microphone, headphones], [inputs, ears], BLOCK_SECONDS, duplex.exchange, block, self.processor
        )

    @property
    def volume_db(self) -> float:
        """Applied after the limiter, so it lowers the ceiling too. Never above 0 dB."""
        return float(20 * np.log10(self._link.status[duplex.VOLUME]))

    @volume_db.setter
    def volume_db(self, volume_db: float) -> None:
        self._link.status[duplex.VOLUME] = 10 ** (min(max(volume_db, QUIETEST_DB), 0) / 20)

    @property
    def muted(self) -> bool:
        return bool(self._link.status[duplex.MUTED])

    @muted.setter
    def muted(self, muted: bool) -> None:
        self._link.status[[duplex.MUTED, duplex.HOWLED]] = muted, False

    def problem(self) -> str | None:
        problem = super().problem()
        if self.processor.machine.panel[processor.RULE_ERRORS]:
            self.failed = self.muted = True
            return RULE_FAILED
        if self._link.status[duplex.HOWLED] and not self.failed:
            return "Muted: that sounded like howl. Move the microphone away or turn down, then unmute."
        return problem

    def report(self) -> str:
        round_trip = self._link.status[duplex.ROUND_TRIP]
        buffering = f"{1000 * round_trip:.1f} ms" if round_trip else "not reported by the device"
        state = "muted" if self.muted else "bypassed" if self.processor.bypass else "aided"
        nans = int(self.processor.machine.panel[processor.BAD_SAMPLES]) + self.processor.bad_gains
        return (
            f"{state}, {self.volume_db:.0f} dB; delay {1000 * self.processor.delay_samples / self.sample_rate:.1f} ms, "
            f"buffering {buffering}; {self.dropouts} dropouts, {1000 * self.lost_seconds:.0f} ms lost, {nans} NaN"
        )
