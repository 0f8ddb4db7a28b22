"""What the window shows and changes, apart from how it looks."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QSettings

from adaptive_frontend import Settings, analyze
from adaptive_frontend.analysis.reference import with_reference
from adaptive_frontend.io.atomic import refuse_overwriting
from adaptive_frontend.io.samples import ArrayBlocks
from adaptive_frontend.io.sound_out import write_sound
from adaptive_frontend.model.criterion import WHOLE_SPEECH_BETA

from ..audio.sources import Playback, Source
from .history import KEPT_SECONDS, History
from .preferences import Levels, recall, remember

DEFAULT_BANDS = 96  # more than a recording's 64, for a smooth picture
CLIP_LEVEL, CLIP_LIGHT_SECONDS = 0.99, 1.0
LEAST_MEASURABLE_DBFS = -90
LEVEL_SETTINGS = "reference_db", "full_scale_db"


class Session:
    """A source, its calibration, and the analysis of what it has given."""

    def __init__(self, settings: dict[str, Any], store: QSettings) -> None:
        checked = Settings.of({"bands": DEFAULT_BANDS} | settings)
        if isinstance(checked.reference_db, str):
            raise ValueError("reference_db must be a level in dB SPL in the live window")
        self._store, self._given_levels = store, {name: settings[name] for name in LEVEL_SETTINGS if name in settings}
        self.settings = checked.keywords()
        self.fixed_beta, self.show_sparsest, self.gain_db = WHOLE_SPEECH_BETA, False, 0.0
        self.source: Source | None = None
        self.levels, self.load, self._clipped = Levels(), 0.0, -np.inf
        self.history = self._new_history(48_000)

    def _stream_settings(self) -> dict[str, Any]:
        return self.settings | {"reference_db": self.levels.reference_dbfs}

    def _new_history(self, sample_rate: int) -> History:
        if (high := self.settings["high"]) and not self.source:
            sample_rate = 192_000 if high >= sample_rate / 2 else sample_rate
        return History(sample_rate, self._stream_settings(), self.fixed_beta, self.show_sparsest)

    def use(self, source: Source) -> None:
        """Listen to `source` from now on. Kernels are compiled before it starts."""
        self.stop()
        self.source = source
        try:
            self.levels = self.levels_for(source.name if source.is_device else None)
            if isinstance(source, Playback) and "reference_db" not in self._given_levels:
                self.levels.reference_db = self._speech_reference_db(source.clip.samples, source.sample_rate)
            self.history = self._new_history(source.sample_rate)
            source.start()
        except BaseException:
            self.stop()
            raise

    def levels_for(self, device: str | None) -> Levels:
        """What is remembered of a device, unless the command line said otherwise."""
        levels = replace(recall(self._store, device) if device else Levels(), **self._given_levels)
        levels.calibrated |= "full_scale_db" in self._given_levels
        return levels

    def stop(self) -> None:
        if self.source:
            self.source.close()
        self.source = None

    def configure(self, *, fixed_beta: float | None = None, show_sparsest: bool | None = None, **settings: Any) -> None:
        fixed_beta = fixed_beta or self.fixed_beta
        show_sparsest = self.show_sparsest if show_sparsest is None else show_sparsest
        self.history.configure(self._stream_settings() | settings, fixed_beta, show_sparsest)
        self.settings, self.fixed_beta, self.show_sparsest = self.settings | settings, fixed_beta, show_sparsest

    def pull(self) -> None:
        """Analyse whatever has arrived."""
        started = time.monotonic()
        if not self.source or not len(samples := self.source.read()):
            return
        if np.abs(samples).max() >= CLIP_LEVEL:
            self._clipped = started
        self.history.add(samples * np.float32(10 ** (self.gain_db / 20)))
        seconds = len(samples) / self.source.sample_rate
        self.load += ((time.monotonic() - started) / seconds - self.load) * min(seconds, 1)

    @property
    def clipping(self) -> bool:
        return time.monotonic() < self._clipped + CLIP_LIGHT_SECONDS

    def set_reference(self, reference_db: float) -> None:
        self.levels.reference_db = float(reference_db)
        self.history.stream.reference_db = self.levels.reference_dbfs
        if self.source and self.source.is_device:
            remember(self._store, self.source.name, self.levels)

    def set_reference_from_voice(self, seconds: float) -> None:
        self.set_reference(self._speech_reference_db(self._heard(seconds), self.history.sample_rate))

    def calibrate(self, level_db: float, seconds: float) -> None:
        """The last `seconds` were at `level_db` dB SPL. The reference stays with the same sound, so β is unchanged."""
        reference_dbfs = self.levels.reference_dbfs
        self.levels.full_scale_db = level_db - 10 * float(np.log10(self._heard(seconds).var()))
        self.levels.calibrated = True
        self.set_reference(reference_dbfs + self.levels.full_scale_db)

    def _heard(self, seconds: float) -> np.ndarray:
        """Recent input, before the gain slider."""
        samples = self.history.last_seconds(seconds) / 10 ** (self.gain_db / 20)
        if not self.source or not len(samples) or samples.var() < 10 ** (LEAST_MEASURABLE_DBFS / 10):
            raise ValueError("Nothing was heard, so nothing was changed.")
        if self.source.is_device and np.abs(samples).max() >= CLIP_LEVEL:
            raise ValueError("The input clipped, so nothing was changed. Turn the microphone down and try again.")
        return samples

    def _speech_reference_db(self, samples: np.ndarray, sample_rate: int) -> float:
        settings = Settings(full_scale_db=self.levels.full_scale_db)
        return np.ravel(with_reference(settings, ArrayBlocks(samples, sample_rate), sample_rate).reference_db).item()  # type: ignore[arg-type]

    def last_minute(self) -> np.ndarray:
        return self.history.last_seconds(KEPT_SECONDS).copy()

    def save(self, samples: np.ndarray, wav: Path, npz: Path) -> None:
        """Write `samples`, and their analysis under the present settings."""
        if not len(samples):
            raise ValueError("There is no audio to save yet.")
        refuse_overwriting(
            [self.source.clip.path] if isinstance(self.source, Playback) and self.source.clip.path else [], [wav, npz]
        )
        levels = {name: getattr(self.levels, name) for name in LEVEL_SETTINGS}
        write_sound(wav, [samples], self.history.sample_rate, 1, as_float=True)
        analyze(samples, self.history.sample_rate, **self.settings | levels).save(npz)
