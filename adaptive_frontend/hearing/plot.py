"""What a fitting really does, measured by running sound through it."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.signal import welch

from ..analysis.result import decibels
from ..io.figures import BLUE, GREEN, GREY, ORANGE, PURPLE, new_figure, tidy
from ..model.audiogram import EARS
from ..model.speech import speech_shaped_noise
from ..processing.processor import Processor
from .aid import HearingAid
from .fitting import Fitting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOISE_LEVELS_DB = 50, 65, 80
TONES_HZ = 500, 1000, 2000, 4000
OCTAVES_HZ = 125, 250, 500, 1000, 2000, 4000, 8000


def _through(processor: Processor, sound: np.ndarray, level_db: Any) -> tuple[np.ndarray, np.ndarray]:
    """Input and aligned output for both ears, for a `sound` of RMS 1 brought to `level_db`."""
    both = np.tile(sound * 10 ** ((level_db - processor.settings.full_scale_db) / 20), (2, 1))
    return both, processor.process_whole(both.T).T


def noise_gains_db(processor: Processor, level_db: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and each ear's gain at them for speech-shaped noise."""
    rate = round(processor.sample_rate)
    signals = np.array(_through(processor, speech_shaped_noise(4 * rate, rate), level_db))[..., 2 * rate :]
    frequencies, (before, after) = welch(signals, rate, nperseg=rate // 40)
    return frequencies, 10 * np.log10(np.maximum(after, 1e-30) / before)


def tone_outputs_db(processor: Processor, frequency: float, levels_db: np.ndarray) -> np.ndarray:
    """Each ear's output level at the end of each step of a rising tone."""
    step = round(0.25 * processor.sample_rate)
    tone = np.sqrt(2) * np.sin(2 * np.pi * frequency / processor.sample_rate * np.arange(step * len(levels_db)))
    out = _through(processor, tone, levels_db.repeat(step))[1].reshape(2, -1, step)[..., step // 2 : -step // 10]
    return decibels(np.mean(out**2, axis=-1), processor.settings.full_scale_db)


def plot_fitting(fitting: Fitting, sample_rate: float) -> "Figure":
    processor = fitting.build(sample_rate, channels=2, linked=False)
    ears = EARS if fitting.ears_differ else [fitting.aid_keywords.get("ear", "left")]
    figure = new_figure(11.5, 3.7 * len(ears))
    grid = figure.subplots(len(ears), 3, squeeze=False, sharey="col")
    for level_db, colour in zip(NOISE_LEVELS_DB, (BLUE, GREEN, ORANGE), strict=True):
        frequencies, gains_db = noise_gains_db(processor, level_db)
        shown = (frequencies >= 100) & (frequencies < min(9000, 0.49 * sample_rate))
        for i, ear in enumerate(ears):
            grid[i, 1].plot(frequencies[shown], gains_db[i, shown], color=colour, label=f"{level_db} dB SPL")
            if isinstance(processor, HearingAid):
                grid[i, 1].plot(processor.frequencies, processor.target_gains_db(level_db, ear), ".", color=colour)
    levels_db = np.arange(10, 111, 5)
    for frequency, colour in zip(TONES_HZ, (BLUE, GREEN, ORANGE, PURPLE), strict=True):
        if frequency <= processor.frequencies[-1]:
            for axes, outputs_db in zip(grid[:, 2], tone_outputs_db(processor, frequency, levels_db), strict=False):
                axes.plot(levels_db, outputs_db, color=colour, label=f"{frequency} Hz")

    for ear, (audiogram, gain, curves) in zip(ears, grid, strict=True):
        if fitting.audiogram:
            style = {"marker": "x", "color": BLUE} if ear == "left" else {"marker": "o", "color": ORANGE}
            audiogram.plot(fitting.audiogram.frequencies_hz, getattr(fitting.audiogram, ear), **style)
        title = "No audiogram" if not fitting.audiogram else f"Audiogram, {ear} ear" if len(ears) > 1 else "Audiogram"
        audiogram.set(title=title, ylabel="Threshold (dB HL)", ylim=(125, -10))
        gain.set(title="Speech noise (dots: target)", ylabel="Gain (dB)")
        for axes in audiogram, gain:
            axes.set(xscale="log", xlim=(90, 9500), xlabel="Frequency (Hz)")
            axes.set_xticks(OCTAVES_HZ, map(str, OCTAVES_HZ))
            axes.minorticks_off()
        curves.plot(levels_db, levels_db, color=GREY, linewidth=0.8, linestyle=":")
        curves.axhline(processor.max_output_db, color=GREY, linewidth=0.8, linestyle="--", label="Peak limit")
        curves.set(title="Tones", xlabel="Input (dB SPL)", ylabel="Output (dB SPL)")
        gain.legend(frameon=False)
        curves.legend(frameon=False)
        tidy(audiogram, gain, curves)
    return figure
