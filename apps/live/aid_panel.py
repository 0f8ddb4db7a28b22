"""The hearing-aid panel: the audiogram, the live band gains, and A/B."""

from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QLabel, QPushButton, QWidget

from adaptive_frontend import Audiogram
from adaptive_frontend.hearing.fitting import Fitting
from adaptive_frontend.model.audiogram import EARS, STANDARD

from ..audio.duplex import QUIETEST_DB, UNCALIBRATED_DB, AidSetup, Duplex
from .theme import Theme, add_line, set_ticks, still_plot
from .widgets import LabelledSlider

_EAR_ROLES = "level", "alarm"  # by convention, left is blue and right is red


class AidPanel(QWidget):
    wants_file = Signal()
    wants_running = Signal(bool)

    def __init__(self, setup: AidSetup | None) -> None:
        super().__init__()
        self.setup = setup or AidSetup(Fitting(Audiogram.standard("N3")))
        self.duplex: Duplex | None = None
        self.choice = QComboBox()
        for name in STANDARD:
            self.choice.addItem(f"Audiogram {name}", Audiogram.standard(name))
        self.choice.addItem("Load an audiogram…")
        self.run, self.bypass, self.mute = map(QPushButton, ("Listen", "Bypass", "Mute"))
        self.volume = LabelledSlider("Volume", int(QUIETEST_DB), 0, "dB")
        self.volume.set_quietly(0 if self.setup.output_full_scale_db else UNCALIBRATED_DB)
        self._note = QLabel("A research tool, not a medical device.", wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._views = pg.GraphicsLayoutWidget(), pg.GraphicsLayoutWidget()
        self._plots = self._audiogram, self._gains = [still_plot(view, 0) for view in self._views]
        self._thresholds, self.gain_lines = ([add_line(plot) for _ in EARS] for plot in self._plots)

        layout = QGridLayout(self)
        layout.addWidget(self.choice, 0, 0, 1, 3)
        for column, button in enumerate([self.run, self.bypass, self.mute]):
            button.setCheckable(True)
            layout.addWidget(button, 1, column)
        for row, widget in enumerate([self.volume, *self._views, self._note], 2):
            layout.addWidget(widget, row, 0, 1, 3)
        for control in self.choice, self.run, self.bypass, self.mute:
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choice.activated.connect(self._choose)
        self.run.clicked.connect(self.wants_running)
        self.bypass.toggled.connect(lambda on: self.duplex and setattr(self.duplex.processor, "bypass", on))
        self.mute.clicked.connect(lambda on: self.duplex and setattr(self.duplex, "muted", on))
        self.volume.changed.connect(lambda volume_db: self.duplex and setattr(self.duplex, "volume_db", volume_db))
        self._show_audiogram("As given")
        self.attach(None)

    def _choose(self, index: int) -> None:
        if audiogram := self.choice.itemData(index):
            self.fit(audiogram, "")
        else:
            self._show_audiogram("As given")
            self.wants_file.emit()

    def fit(self, audiogram: Audiogram, name: str) -> None:
        """A new fitting may be far louder, so the sound stops until the user starts it again."""
        self.setup = replace(self.setup, fitting=replace(self.setup.fitting, audiogram=audiogram))
        self._show_audiogram(name)
        if self.duplex:
            self.wants_running.emit(False)

    def _show_audiogram(self, name: str) -> None:
        audiogram = self.setup.fitting.audiogram
        known = [self.choice.itemData(i) for i in range(self.choice.count() - 1)]
        if audiogram not in known:
            self.choice.insertItem(len(known), name, audiogram)
        self.choice.setCurrentIndex([*known, audiogram].index(audiogram))
        for ear, line in zip(EARS, self._thresholds, strict=True):
            line.setData(
                np.log2(audiogram.frequencies_hz), np.array(getattr(audiogram, ear))
            ) if audiogram else line.clear()

    def attach(self, duplex: Duplex | None) -> None:
        self.duplex = duplex
        self.run.setChecked(bool(duplex))
        for control in self.bypass, self.mute:
            control.setChecked(False)
        for each in self.bypass, self.mute, self.volume:
            each.setEnabled(bool(duplex))
        for line in self.gain_lines:
            line.clear()
        if duplex:
            self.volume.set_quietly(duplex.volume_db)

    def restyle(self, theme: Theme) -> None:
        size, octaves = theme.font().pixelSize(), np.array([0.25, 1, 4])
        self.setStyleSheet(f"QPushButton:checked {{ background: {theme.colour('level').name()}; color: black }}")
        self.setFixedWidth(21 * size)
        self._note.setFixedHeight(8 * size)
        titles = "Audiogram (dB HL)", "Band gains now (dB)"
        for view, plot, title, lines in zip(
            self._views, self._plots, titles, (self._thresholds, self.gain_lines), strict=True
        ):
            view.setBackground(theme.colour("paper"))
            theme.style_title(plot, title)
            theme.style_axis(plot.getAxis("left"))
            theme.style_axis(plot.getAxis("bottom"), "kHz")
            set_ticks(plot.getAxis("bottom"), np.log2(1000 * octaves), octaves)
            set_ticks(plot.getAxis("left"), range(0, 121 if plot is self._audiogram else 81, 20))
            plot.getAxis("left").setWidth(3.2 * size)
            plot.setXRange(np.log2(100), np.log2(8000))
            for line, role, style in zip(lines, _EAR_ROLES, (Qt.PenStyle.SolidLine, Qt.PenStyle.DotLine), strict=True):
                line.setPen(theme.pen(role, style=style))
        self._audiogram.invertY()
        self._audiogram.setYRange(-10, 120)
        self._gains.setYRange(-15, 80)

    def refresh(self) -> None:
        if duplex := self.duplex:
            gains_db = np.atleast_2d(duplex.processor.gains_db).clip(-20, 120) * (not duplex.processor.bypass)
            for line, ear_db in zip(self.gain_lines, gains_db, strict=False):
                line.setData(np.log2(duplex.processor.frequencies), ear_db)

    def refresh_status(self) -> None:
        if self.duplex:
            self.mute.setChecked(self.duplex.muted)
            self._note.setText(f"{self.duplex.report()}\n{self.duplex.calibration}")
