"""Lets a normal ear hear a sound at the band levels that an impaired ear gets from it.

Both ears are `tuning="human"`. A normal ear compresses, so its output falls by less than the sound is turned down.
Each band's gain is therefore read off the normal ear's growth curve. That curve depends a little on the sound, so
the result is put through the normal ear once, and the gains are corrected by what is still amiss.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ..analysis.front_end import FrontEnd
from ..analysis.masks import resynthesis_for
from ..analysis.result import Analysis
from ..checks import checked_rate
from ..io.samples import ArrayBlocks
from ..model.audiogram import Audiogram
from ..model.bands import TOP_SHARE
from ..model.human_law import HumanLaw
from ..model.settings import Settings

TOP_HZ = 12_000.0  # of the bands; the top one's gain holds above it
CURVE_LEVELS_DB = np.arange(-20.0, 131, 10)
SILENCE_DB = -20.0  # a band with less sound than this gets the gain that it would have at threshold
HOP_SECONDS = 0.008  # gains that change faster match the impaired ear no better


def _ear(sample_rate: float, **settings: Any) -> FrontEnd:
    return FrontEnd(sample_rate, tuning="human", hop=HOP_SECONDS, high=min(TOP_HZ, TOP_SHARE * sample_rate), **settings)


@lru_cache(maxsize=4)
def _growth_curves(sample_rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Levels of pink noise, and `(bands, levels)` of the normal ear's output for them. Far out, growth is linear."""
    white = np.fft.rfft(np.random.default_rng(0).normal(size=2 * round(sample_rate / 8)))
    frequencies = np.linspace(0, sample_rate / 2, len(white))
    pink = np.fft.irfft(white / np.sqrt(np.maximum(frequencies, 100)))
    noises = pink[:, None] / pink.std() * 10 ** ((CURVE_LEVELS_DB - Settings.full_scale_db) / 20)
    rows = _ear(sample_rate).process(noises)
    outputs_db = 10 * np.log10(rows.power[rows.times > 0.04].mean(axis=0).T) + Settings.full_scale_db
    far = 1000
    return (
        np.concatenate([CURVE_LEVELS_DB[:1] - far, CURVE_LEVELS_DB, CURVE_LEVELS_DB[-1:] + far]),
        np.concatenate([outputs_db[:, :1] - far, outputs_db, outputs_db[:, -1:] + far], axis=1),
    )


class LossSimulation:
    """Sound in, sound out, aligned and in the same units. A mono sound gives two channels if the ears differ."""

    def __init__(
        self, sample_rate: float, audiogram: Audiogram, channels: int, *, ear: str | None, full_scale_db: float
    ) -> None:
        if audiogram is None:
            raise ValueError('audiogram must be an Audiogram, as Audiogram.standard("N3"), not None')
        sample_rate = checked_rate(sample_rate)
        self._impaired = _ear(sample_rate, full_scale_db=full_scale_db, audiogram=audiogram, ear=ear)
        self._normal, self._listener = (_ear(sample_rate, full_scale_db=full_scale_db) for _ in range(2))
        law = self._impaired.law
        assert isinstance(law, HumanLaw)
        self.channels = len(law.losses_db) if channels == 1 else channels
        law.ears_of(self.channels)  # refuses more channels than ears
        self._trial, self._final = (resynthesis_for(self._normal.law, self.channels) for _ in range(2))
        self._curves = _growth_curves(sample_rate)
        self._quietest_db = SILENCE_DB - law.losses_db
        # Of the rows that the listener has yet to hear.
        self._wanted_db = self._gains_db = np.empty((0, self.channels, len(self._normal.frequencies)), np.float32)

    def run(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """A whole recording, from and to `(samples, channels)` blocks."""
        for block in blocks:
            block = np.repeat(block, self.channels // block.shape[1], axis=1)
            gains = self._first_gains(self._normal.process(block), self._impaired.process(block))
            heard = self._listener.process(self._trial.process(block, gains))
            yield self._final.process(block, self._corrected_gains(heard))
        nothing = np.empty((0, self.channels), np.float32)
        gains = self._first_gains(self._normal.flush(), self._impaired.flush())
        trial = np.concatenate([self._trial.process(nothing, gains), self._trial.flush()])
        heard = Analysis.concatenate([self._listener.process(trial), self._listener.flush()])
        yield self._final.process(nothing, self._corrected_gains(heard))
        yield self._final.flush()

    def _input_db(self, rows: Analysis, least_db: Any) -> np.ndarray:
        """The level of sound that would give a normal ear each of these outputs, as `(rows, channels, bands)`."""
        levels_db, curves_db = self._curves
        cells = rows.spl_db.reshape(len(rows.power), self.channels, len(curves_db))
        for band, curve_db in enumerate(curves_db):
            cells[..., band] = np.interp(cells[..., band], curve_db, levels_db)
        return np.maximum(cells, least_db, dtype=np.float32)

    def _first_gains(self, normal: Analysis, impaired: Analysis) -> np.ndarray:
        wanted_db = self._input_db(impaired, self._quietest_db)
        gains_db = np.minimum(wanted_db - self._input_db(normal, SILENCE_DB), 0)
        self._wanted_db = np.concatenate([self._wanted_db, wanted_db])
        self._gains_db = np.concatenate([self._gains_db, gains_db])
        return 10 ** (gains_db / 20)

    def _corrected_gains(self, heard: Analysis) -> np.ndarray:
        count = len(heard.power)
        wanted_db, self._wanted_db = self._wanted_db[:count], self._wanted_db[count:]
        gains_db, self._gains_db = self._gains_db[:count], self._gains_db[count:]
        amiss_db = wanted_db - self._input_db(heard, self._quietest_db)
        return 10 ** (np.minimum(gains_db + amiss_db, 0) / 20)


def simulate_loss(
    samples: Any,
    sample_rate: float,
    audiogram: Audiogram,
    *,
    ear: str | None = None,
    full_scale_db: float = Settings.full_scale_db,
) -> np.ndarray:
    """The sound as someone with this audiogram hears it: float32, aligned, in the same units, and never louder.

    An RMS of 1 is `full_scale_db` dB SPL. If the ears differ, mono gives `(samples, 2)`, unless `ear` picks one.
    """
    read = ArrayBlocks(samples, checked_rate(sample_rate))
    simulation = LossSimulation(sample_rate, audiogram, read.channels, ear=ear, full_scale_db=full_scale_db)
    out = np.concatenate(list(simulation.run(read())))
    return out.reshape(np.shape(samples)) if simulation.channels == read.channels else out
