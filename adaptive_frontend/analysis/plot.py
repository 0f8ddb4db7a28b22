"""The picture of an analysis: waveform, cochleagram, level and β on one time axis."""

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from ..io.figures import BLUE, GREY, ORANGE, new_figure, save_figure, tidy
from ..io.samples import as_columns, as_float32
from ..model.bands import frequency_ticks
from ..model.settings import FRAME_SECONDS
from .overview import Overview, Thinned
from .rows import Rows, decibels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RANGE_DB = 70


def plot_analysis(analysis: Rows, path: str | PathLike[str] | None, samples: Any, ax: Any) -> "Figure":
    overview = Overview()
    overview.add_part(analysis)
    if samples is not None:
        columns = as_columns(samples, "samples")
        if columns.shape != (analysis.sample_count, analysis.channels):
            raise ValueError(f"samples has shape {np.shape(samples)}, so it is not the audio that was analysed")
        overview.add_samples(as_float32(columns, "samples", analysis.sample_rate))
    figure = draw(overview)
    if path is not None:
        save_figure(figure, path)
    return figure


def draw(overview: Overview) -> "Figure":
    if not overview.power.count or not overview.beta.count:
        raise ValueError("there is nothing to plot: this part holds no row or no frame")
    first, last = overview.parts[0], overview.parts[-1]
    bands_db = decibels(overview.power.means, last.settings.full_scale_db)
    shown = bands_db.shape[1]
    heights = [1, 3.4, 1.15, 1.15][not overview.lowest.count :]
    figure = new_figure(7.2 if shown == 1 else 1.5 + 4.5 * shown, 0.5 + 0.8 * sum(heights))
    grid = figure.subplots(len(heights), shown, sharex=True, sharey="row", squeeze=False, height_ratios=heights)
    top_db = 5 * np.ceil(bands_db.max() / 5)
    rows = (first.first_row - 0.5 + np.array([0, len(bands_db) * overview.power.factor])) * last.settings.hop
    edges = (first.first_frame + overview.beta.edges) * FRAME_SECONDS
    references = np.atleast_1d(last.reference_db)

    for channel, (*waveform, cochleagram, level, beta) in enumerate(grid.T):
        if waveform:
            _draw_waveform(waveform[0], overview.lowest, overview.highest, channel, last.sample_rate)
        image = cochleagram.imshow(
            bands_db[:, channel].T, origin="lower", aspect="auto", cmap="magma", vmin=top_db - RANGE_DB, vmax=top_db,
            extent=(*rows, -0.5, len(last.frequencies) - 0.5),
        )  # fmt: skip
        positions, ticks_hz = frequency_ticks(last.frequencies)
        cochleagram.set_yticks(positions, [f"{tick:g}" for tick in ticks_hz])
        level.stairs(overview.level_db.means[:, channel], edges, baseline=None, color=BLUE, linewidth=1)
        level.axhline(references[channel], color=GREY, linestyle="--", linewidth=0.8)
        level.annotate(
            f"reference {references[channel]:.1f} dB", (1, references[channel]), (0, 2), ha="right", fontsize=8,
            xycoords=("axes fraction", "data"), textcoords="offset points", color=GREY,
        )  # fmt: skip
        beta.stairs(overview.beta.means[:, channel], edges, baseline=None, color=ORANGE, linewidth=1)
        beta.set(xlabel="Time (s)", xlim=(edges[0], min(edges[-1], last.duration)))
        tidy(*waveform, level, beta)
        if last.channels > 1:
            more = f" ({last.channels} in all)" if last.channels > shown else ""
            grid[0, channel].set_title(f"Channel {channel}{more}", fontsize=10)

    levels = np.append(overview.level_db.means, references[:shown])
    level.set_ylim(max(levels.min(), levels.max() - RANGE_DB) - 3, levels.max() + 14)
    beta.set_ylim(overview.beta.means.min() - 0.04, overview.beta.means.max() + 0.04)
    tracks = ["Mean level\n(dB SPL)", "Mean β"] if overview.beta.factor > 1 else ["Level\n(dB SPL)", "β"]
    labels = ["Amplitude", "Frequency (Hz)", *tracks]
    for axes, label in zip(grid[:, 0], labels[-len(heights) :], strict=True):
        axes.set_ylabel(label)
    figure.colorbar(image, ax=cochleagram, label="Band level (dB SPL)", pad=0.015)
    figure.align_ylabels()
    return figure


def _draw_waveform(axes: Any, lowest: Thinned, highest: Thinned, channel: int, sample_rate: float) -> None:
    times = lowest.edges[:-1] / sample_rate
    axes.fill_between(times, lowest.values[:, channel], highest.values[:, channel], color="0.15", linewidth=0.3)
