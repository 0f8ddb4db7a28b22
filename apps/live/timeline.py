"""The scrolling part: two spectrograms, the level and β, on one time axis."""

from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal

from adaptive_frontend import LevelCurve
from adaptive_frontend.analysis.result import decibels
from adaptive_frontend.checks import MAX_BETA, MIN_BETA
from adaptive_frontend.model.bands import frequency_ticks, level_rule

from .history import HOP, MAX_COLUMNS, SPANS_SECONDS
from .session import Session
from .theme import Theme, add_line, set_ticks, still_plot

RANGE_DB, DIFFERENCE_DB = 65, 3
ROWS_PER_FRAME = 16


class Frozen(NamedTuple):
    """All of the kept past, at full resolution. Levels are in dB re full scale."""

    adaptive_db: np.ndarray
    fixed_db: np.ndarray
    track: np.ndarray
    sparsest: np.ndarray


class Timeline(pg.GraphicsLayoutWidget):
    pointed = Signal(str)  # what lies under the cursor

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.span, self.difference = session, 4.0, False
        self.frozen: Frozen | None = None
        self.plots = self.upper, self.lower, self.level, self.beta = [still_plot(self, row) for row in range(4)]
        for row, share in enumerate([20, 20, 9, 17]):
            self.ci.layout.setRowStretchFactor(row, share)
            self.plots[row].showAxis("bottom", row == 3)
            self.plots[row].setPreferredHeight(10)
            self.plots[row].sigXRangeChanged.connect(self._share_zoom)
        self.images, self._bars = [pg.ImageItem(), pg.ImageItem()], [still_plot(self, row, 1) for row in range(2)]
        for plot, image, bar in zip(self.plots, self.images, self._bars, strict=False):
            plot.addItem(image)
            bar.addItem(pg.ImageItem(np.arange(256, dtype=np.uint8)[None]))
            bar.showAxes((False, False, True, False), showValues=(False, False, True, False))
            bar.setPreferredHeight(10)
        self._reference = pg.InfiniteLine(angle=0)
        self.level.addItem(self._reference)
        self.lines = {"level": add_line(self.level), "sparsest": add_line(self.beta), "beta": add_line(self.beta)}
        self.scene().sigMouseMoved.connect(self._point)
        self._shown_row = -1

    def restyle(self, theme: Theme) -> None:
        """Bring all that does not scroll up to date."""
        session, levels, size = self._session, self._session.levels, theme.font().pixelSize()
        beta, frequencies = session.settings["beta"], session.history.stream.frequencies
        self.setBackground(theme.colour("paper"))
        fixed = f"fixed β = {session.fixed_beta:g}"
        chosen = (
            "Adaptive β" if isinstance(beta, LevelCurve) else "Sparsest β" if isinstance(beta, str) else f"β = {beta:g}"
        )
        theme.style_title(self.upper, chosen, "beta")
        theme.style_title(self.lower, f"{chosen} minus {fixed}" if self.difference else f"For comparison: {fixed}")
        theme.style_title(self.level, f"Level ({levels.unit})", "level")
        green = f' <span style="color: {theme.colour("sparsest").name()}">and the sparsest β of each frame</span>'
        theme.style_title(self.beta, "Selected β" + green * session.show_sparsest, "beta")

        top = levels.reference_db + 3
        self._ranges_db = [
            (top - RANGE_DB, top),
            (-DIFFERENCE_DB, DIFFERENCE_DB) if self.difference else (top - RANGE_DB, top),
        ]
        maps = "magma", (("CET-D4" if theme.dark else "CET-D1A") if self.difference else "magma")
        positions, ticks_hz = frequency_ticks(frequencies)
        for plot, image, bar, name, (low, high) in zip(
            self.plots, self.images, self._bars, maps, self._ranges_db, strict=False
        ):
            theme.style_axis(plot.getAxis("left"), "Hz")
            set_ticks(plot.getAxis("left"), positions[ticks_hz != 250] + 0.5, ticks_hz[ticks_hz != 250])
            plot.setLimits(yMin=0, yMax=len(frequencies))
            plot.setYRange(0, len(frequencies), padding=0)
            colours = pg.colormap.get(name).getLookupTable(nPts=256)
            image.setLookupTable(colours)
            bar.items[0].setLookupTable(colours)
            bar.items[0].setRect(QRectF(0, low, 1, high - low))
            bar.setRange(xRange=(0, 1), yRange=(low, high), padding=0)
            theme.style_title(bar, "dB")
            theme.style_axis(bar.getAxis("right"))
            step = 20 if high - low > 40 else 1
            set_ticks(bar.getAxis("right"), np.arange(np.ceil(low / step) * step, high + 0.1, step) + 0.0)
            bar.getAxis("right").setWidth(2.6 * size)
            bar.setFixedWidth(3.9 * size)

        self.level.setYRange(top - 55, top + 12, padding=0)
        set_ticks(self.level.getAxis("left"), 20 * np.arange(np.ceil((top - 53) / 20), (top + 10) / 20) + 0.0)
        self._reference.setPos(levels.reference_db)
        self._reference.setPen(theme.pen("faint", thin=True, style=Qt.PenStyle.DashLine))
        betas = level_rule(session.history.stream.settings).betas
        low, high = (MIN_BETA, MAX_BETA) if session.show_sparsest else (min(betas[0], 0.64), max(betas[-1], 0.87))
        self.beta.setYRange(low, high, padding=0.12)
        set_ticks(self.beta.getAxis("left"), np.round([low, high], 2))
        for plot in self.level, self.beta:
            theme.style_axis(plot.getAxis("left"))
        for plot in self.plots:
            plot.getAxis("left").setWidth(4.6 * size)
        theme.style_axis(self.beta.getAxis("bottom"), "Time (s)")
        self.beta.getAxis("bottom").setHeight(3 * size)
        for role, line in self.lines.items():
            line.setPen(theme.pen(role, thin=role == "sparsest" and not theme.projector))
        self.lines["sparsest"].setVisible(session.show_sparsest)
        self.upper.setXRange(-self.span, 0, padding=0)
        self._shown_row = -1
        self.refresh()

    def freeze(self, frozen: bool) -> None:
        history, self.frozen = self._session.history, None
        if frozen:
            rows = history.rows - round(SPANS_SECONDS[-1] / HOP), history.rows
            upper, lower = (decibels(lane.power.between(*rows)) for lane in (history.adaptive, history.fixed))
            tracks = history.adaptive.track.between(*rows).copy(), history.sparsest.track.between(*rows)[:, 1].copy()
            self.frozen = Frozen(upper, lower, *tracks)
        for plot in self.plots:
            plot.setMouseEnabled(frozen, False)
            plot.setLimits(xMin=-SPANS_SECONDS[-1], xMax=0, minXRange=0.02)
        for image in self.images:
            image.setAutoDownsample(frozen)

    def refresh(self) -> None:
        """Draw what has been analysed since the last call."""
        history, rows = self._session.history, round(self.span / HOP)
        if self._shown_row == history.rows or (self.frozen and self._shown_row >= 0):
            return
        self._shown_row = history.rows
        if self.frozen:
            self._draw(SPANS_SECONDS[-1], *self.frozen, row=0)
            return
        per_column = -(-rows // MAX_COLUMNS)
        end = history.rows // per_column
        upper, lower = (
            lane.columns_db(end, rows // per_column, per_column) for lane in (history.adaptive, history.fixed)
        )
        shown = end * per_column - rows, end * per_column
        track, sparsest = history.adaptive.track.between(*shown), history.sparsest.track.between(*shown)[:, 1]
        self._draw(self.span, upper, lower, track, sparsest, row=shown[0])

    def _draw(
        self, seconds: float, upper: np.ndarray, lower: np.ndarray, track: np.ndarray, sparsest: np.ndarray, row: int
    ) -> None:
        full_scale_db = self._session.levels.full_scale_db
        pictures = (upper, full_scale_db), (upper - lower, 0) if self.difference else (lower, full_scale_db)
        for image, (values, offset), (low, high) in zip(self.images, pictures, self._ranges_db, strict=True):
            image.setImage(values, autoLevels=False, levels=(low - offset, high - offset))
            image.setRect(QRectF(-seconds, 0, seconds, values.shape[1]))
        # One point for each frame, always from the same place in it, so that the lines do not shimmer.
        step = ROWS_PER_FRAME if seconds > 0.5 and not self.frozen else 1
        picked = np.arange(-row % step, len(track), step)
        times = (picked + 0.5) * HOP - seconds
        self.lines["level"].setData(times, np.maximum(track[picked, 0] + full_scale_db, self._ranges_db[0][0]))
        self.lines["beta"].setData(times, track[picked, 1])
        if self._session.show_sparsest:
            self.lines["sparsest"].setData(times, sparsest[picked])

    def _share_zoom(self, source: pg.ViewBox, seconds: tuple[float, float]) -> None:
        for plot in self.plots:
            if plot.vb is not source and tuple(plot.viewRange()[0]) != tuple(seconds):
                plot.setXRange(*seconds, padding=0)

    def _point(self, position: QPointF) -> None:
        plot = next((plot for plot in self.plots if plot.vb.sceneBoundingRect().contains(position)), None)
        if not self.frozen or not plot:
            return
        point, levels = plot.vb.mapSceneToView(position), self._session.levels
        row = int(np.clip(len(self.frozen.track) + np.floor(point.x() / HOP), 0, len(self.frozen.track) - 1))
        level_dbfs, beta = self.frozen.track[row]
        parts = [f"{point.x():.3f} s"]
        if plot in (self.upper, self.lower):
            band = int(np.clip(point.y(), 0, self.frozen.adaptive_db.shape[1] - 1))
            adaptive, fixed = (image[row, band] + levels.full_scale_db for image in self.frozen[:2])
            parts.append(
                f"{self._session.history.stream.frequencies[band]:.0f} Hz: {adaptive:.1f} dB (fixed β: {fixed:.1f})"
            )
        if np.isfinite(beta):
            parts += [f"level {level_dbfs + levels.full_scale_db:.1f} {levels.unit}", f"β {beta:.2f}"]
        self.pointed.emit("   ·   ".join(parts))
