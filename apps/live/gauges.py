"""The present moment: β in large type, the dot on the curve, the filter shapes and the level meter."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from adaptive_frontend import LevelCurve
from adaptive_frontend.model.bands import bandwidths_hz, responses_db

from .session import Session
from .theme import Theme, add_line, set_ticks, still_plot

CURVE_RANGE_DB = -45, 5
SHAPES_DB = 24  # how far down the filters are drawn
METER_RANGE_DB, METER_FALL_DB = 70, 1.0  # the fall is for each redraw


class Meter(QWidget):
    """The input's level against full scale, and the clip light."""

    def __init__(self) -> None:
        super().__init__()
        self.theme, self.level_dbfs, self.clipping, self.text = Theme(), -np.inf, False, ""

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, height = self.theme, self.height()
        bar, light = (
            QRectF(0, 0, self.width() - 2.4 * height, height),
            QRectF(self.width() - 2.2 * height, 0, 2.2 * height, height),
        )
        share = float(np.clip(1 + self.level_dbfs / METER_RANGE_DB, 0, 1))
        with QPainter(self) as painter:
            painter.setFont(theme.font())
            painter.fillRect(bar, theme.colour("well"))
            painter.fillRect(QRectF(0, 0.72 * height, share * bar.width(), 0.28 * height), theme.colour("level"))
            painter.fillRect(light, theme.colour("alarm" if self.clipping else "well"))
            painter.setPen(theme.colour("ink"))
            painter.drawText(bar.adjusted(6, 0, 0, -0.25 * height), Qt.AlignmentFlag.AlignVCenter, self.text)
            painter.setPen(theme.colour("paper" if self.clipping else "faint"))
            painter.drawText(light, Qt.AlignmentFlag.AlignCenter, "CLIP")


class Gauges(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._shown_beta = session, np.nan
        self.beta_label, self.meter = QLabel(alignment=Qt.AlignmentFlag.AlignCenter), Meter()
        self._views = pg.GraphicsLayoutWidget(), pg.GraphicsLayoutWidget()
        self._curve_plot, self._shapes_plot = (still_plot(view, 0) for view in self._views)
        self._curve, self._fixed_shapes = add_line(self._curve_plot), add_line(self._shapes_plot)
        self.shapes, self.dot = add_line(self._shapes_plot), pg.ScatterPlotItem([0], [0], pen=None)
        self._curve_plot.addItem(self.dot, ignoreBounds=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget, stretch in (self.beta_label, 0), (self._views[0], 1), (self._views[1], 1), (self.meter, 0):
            layout.addWidget(widget, stretch)

    def restyle(self, theme: Theme) -> None:
        session, size = self._session, theme.font().pixelSize()
        self.beta_label.setFont(theme.font(3.8, bold=True))
        self.beta_label.setStyleSheet(f"color: {theme.colour('beta').name()}")
        self.beta_label.setFixedSize(21 * size, round(4.4 * size))  # so that new text never moves the layout
        self.meter.theme = theme
        self.meter.setFixedHeight(round(2.1 * size))
        for view, plot in zip(self._views, (self._curve_plot, self._shapes_plot), strict=True):
            view.setBackground(theme.colour("paper"))
            theme.style_axis(plot.getAxis("left"))
            plot.getAxis("left").setWidth(3.4 * size)
            plot.getAxis("bottom").setHeight(3 * size)

        beta, relative_db = session.settings["beta"], np.linspace(*CURVE_RANGE_DB, 101)
        betas = (
            beta(relative_db)
            if isinstance(beta, LevelCurve)
            else np.full(101, np.nan if isinstance(beta, str) else beta)
        )
        low, high = (0.3, 1.6) if isinstance(beta, str) else (min(betas.min(), 0.64), max(betas.max(), 0.87))
        theme.style_title(self._curve_plot, "β against level")
        theme.style_axis(self._curve_plot.getAxis("bottom"), "dB re the reference")
        self._curve_plot.setRange(xRange=CURVE_RANGE_DB, yRange=(low - 0.03, high + 0.03), padding=0.04)
        set_ticks(self._curve_plot.getAxis("left"), np.round([low, (low + high) / 2, high], 2))
        set_ticks(self._curve_plot.getAxis("bottom"), range(-40, 1, 10))
        self._curve.setData(relative_db, betas, pen=theme.pen("ink"), antialias=True)
        self.dot.setData([0], [0], size=1.4 * size, brush=theme.colour("beta"), pen=None)

        top_khz = session.history.stream.frequencies[-1] / 1000
        self._centres = 1000 * top_khz * np.array([1, 3, 6]) / 7
        theme.style_title(self._shapes_plot, "Filters (dB); grey: fixed β")
        theme.style_axis(self._shapes_plot.getAxis("bottom"), "kHz")
        self._shapes_plot.setRange(xRange=(0.03 * top_khz, 1.03 * top_khz), yRange=(-SHAPES_DB, 1), padding=0)
        set_ticks(self._shapes_plot.getAxis("left"), [0, -10, -20])
        self._fixed_shapes.setData(*self._outline(session.fixed_beta), pen=None)
        self._fixed_shapes.setFillLevel(-SHAPES_DB - 1)
        self._fixed_shapes.setBrush(theme.colour("ghost"))
        self.shapes.setPen(theme.pen("beta"))
        self._shown_beta = np.nan

    def _outline(self, beta: float) -> tuple[np.ndarray, np.ndarray]:
        settings = self._session.history.stream.settings
        widths = bandwidths_hz(self._centres, beta, settings)[:, None]
        offsets = widths * np.append(np.linspace(-1.05, 1.05, 23), np.nan)
        return ((self._centres[:, None] + offsets) / 1000).ravel(), responses_db(
            offsets, widths, settings.shape
        ).ravel()

    def refresh(self) -> None:
        session, rows = self._session, self._session.history.rows
        level_dbfs, beta = session.history.adaptive.track.between(rows - 1, rows)[0].tolist()
        self.meter.clipping = session.clipping
        self.meter.update()
        if np.isnan(beta):
            self.beta_label.setText("β = –")
            self.dot.hide()
            return
        self.meter.level_dbfs = max(level_dbfs, self.meter.level_dbfs - METER_FALL_DB)
        self.meter.text = f"{max(self.meter.level_dbfs + session.levels.full_scale_db, 0):.0f} {session.levels.unit}"
        self.dot.show()
        self.dot.setPos(float(np.clip(level_dbfs - session.levels.reference_dbfs, *CURVE_RANGE_DB)), beta)
        if beta != self._shown_beta:
            self._shown_beta = beta
            self.beta_label.setText(f"β = {beta:.2f}")
            self.shapes.setData(*self._outline(beta))
