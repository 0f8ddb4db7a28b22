"""The live window: its layout, and the timers that redraw it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QApplication,
    QGraphicsView,
    QHBoxLayout,
    QLabel,
    QMainWindow,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ..audio.duplex import AidSetup, Duplex
from ..audio.sources import Playback
from .aid_panel import AidPanel
from .commands import Commands
from .controls import Controls
from .gauges import Gauges
from .history import SPANS_SECONDS
from .session import Session
from .theme import Theme
from .timeline import Timeline
from .widgets import Banner

# The stream gives a frame every 16 ms. Looking more often, and drawing only when one has come, shows each at once.
LOOK_MS, STATUS_MS = 3, 250
FROZEN_HINT = "Frozen: scroll to zoom, drag to pan, point to read. Space goes on."


class Window(QMainWindow):
    def __init__(
        self, session: Session, device: str | None = None, channel: int | str | None = None, aid: AidSetup | None = None
    ) -> None:
        super().__init__()
        self.session, self.theme = session, Theme()
        self.banner, self.timeline, self.gauges, self.aid_panel = (
            Banner(),
            Timeline(session),
            Gauges(session),
            AidPanel(aid),
        )
        self.commands = Commands(self, device, channel)
        self.controls = Controls(self)
        self.status, self.readout = (QLabel(textFormat=Qt.TextFormat.PlainText) for _ in range(2))
        self._frozen_minute: np.ndarray | None = None
        self._drawn_rows = 0
        self._problem: str | None = None
        self._lay_out()

        self.timeline.pointed.connect(self.readout.setText)
        self.aid_panel.wants_file.connect(self.commands.load_audiogram)
        self.aid_panel.wants_running.connect(self.commands.run_aid)
        self.timers = QTimer(self), QTimer(self)
        for timer, work, interval in zip(self.timers, (self.redraw, self._check), (LOOK_MS, STATUS_MS), strict=True):
            timer.setTimerType(Qt.TimerType.PreciseTimer)
            timer.timeout.connect(work)
            timer.start(interval)
        self.show_aid(aid is not None)

    def _lay_out(self) -> None:
        self._side = QWidget()
        side = QVBoxLayout(self._side)
        side.setContentsMargins(0, 0, 8, 4)
        side.addWidget(self.gauges, 1)
        for control in self.controls.gain, self.controls.reference, self.controls.voice:
            side.addWidget(control)
        panels = QHBoxLayout()
        for panel, stretch in (self.timeline, 1), (self._side, 0), (self.aid_panel, 0):
            panels.addWidget(panel, stretch)
        self.page = QWidget()
        self.setCentralWidget(self.page)
        page = QVBoxLayout(self.page)
        page.setContentsMargins(0, 0, 0, 0)
        page.addWidget(self.banner)
        page.addLayout(panels, 1)
        for label in self.status, self.readout:  # their text must not resize the window
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.statusBar().addWidget(self.readout, 1)
        self.statusBar().addWidget(self.status, 1)
        self.readout.hide()
        for view in self.findChildren(QGraphicsView):  # or they would keep dropped files to themselves
            view.setAcceptDrops(False)
        self.setAcceptDrops(True)
        self.setWindowTitle("adaptive-frontend")
        self.resize(1280, 800)

    def redraw(self) -> bool:
        """Draw what is new, and say whether anything was."""
        self.session.pull()
        if self.session.history.rows == self._drawn_rows:
            return False
        self._drawn_rows = self.session.history.rows
        self.timeline.refresh()
        if not self.timeline.frozen:
            self.gauges.refresh()
        self.aid_panel.refresh()
        return True

    def restyle(self, **changes: Any) -> None:
        """Bring all that does not move up to date, after any change of settings."""
        self.theme = theme = replace(self.theme, **changes)
        if changes or self.font() != theme.font():
            QApplication.setPalette(theme.palette())
            self.setFont(theme.font())
        self._side.setFixedWidth(21 * theme.font().pixelSize() + 8)
        duplex = self.session.source if isinstance(self.session.source, Duplex) else None
        if duplex is not self.aid_panel.duplex:
            self.aid_panel.attach(duplex)
        for view in self.timeline, self.gauges, self.aid_panel:
            view.restyle(theme)
        self.gauges.refresh()
        self.controls.show_state()

    def _check(self) -> None:
        self.session.pull()
        self.aid_panel.refresh_status()
        if not (source := self.session.source):
            self.status.setText("No input")
            return
        self.status.setText(
            f"{source.name}{source.note if isinstance(source, Playback) else ''}   ·   {source.sample_rate} Hz   ·   "
            f"load {self.session.load:.0%}   ·   "
            f"dropped {1000 * source.lost_seconds:.0f} ms, {source.dropouts} dropouts"
        )
        problem = source.problem()
        if problem and problem != self._problem:
            self.banner.say(problem, None if isinstance(source, Duplex) and not source.failed else self.commands.offers)
        elif self._problem and not problem and self.banner.text == self._problem:
            self.banner.hide()
        self._problem = problem
        if source.failed:
            self._problem = None
            self.session.stop()
            self.restyle()

    def minute(self) -> np.ndarray:
        """The minute up to now, or up to the freeze."""
        return self.session.last_minute() if self._frozen_minute is None else self._frozen_minute

    def set_frozen(self, frozen: bool) -> None:
        self._frozen_minute = self.session.last_minute() if frozen else None
        self.timeline.freeze(frozen)
        self.readout.setText(FROZEN_HINT)
        self.readout.setVisible(frozen)
        self.status.setVisible(not frozen)
        self.restyle()

    def change_span(self, steps: int) -> None:
        index = SPANS_SECONDS.index(self.timeline.span) + steps
        self.timeline.span = SPANS_SECONDS[min(max(index, 0), len(SPANS_SECONDS) - 1)]
        self.restyle()

    def set_difference(self, difference: bool) -> None:
        self.timeline.difference = difference
        self.restyle()

    def set_full_screen(self, full: bool) -> None:
        for bar in self.menuBar(), self.controls.toolbar:
            bar.setVisible(not full)
        self.showFullScreen() if full else self.showNormal()
        self.restyle(projector=full, screen_height=self.screen().size().height())

    def show_aid(self, shown: bool) -> None:
        self.aid_panel.setVisible(shown)
        if not shown and self.aid_panel.duplex:  # no sound without its controls in sight
            self.commands.run_aid(False)
        self.restyle()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        (self.commands.load_curve if path.suffix.lower() == ".json" else self.commands.play)(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        for timer in self.timers:
            timer.stop()
        self.session.stop()
