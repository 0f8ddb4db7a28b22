"""The menus, the toolbar and the sliders. Every command has a key."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLabel, QMenu, QPushButton

from adaptive_frontend import LevelCurve
from adaptive_frontend.checks import MAX_BETA, MIN_BETA
from adaptive_frontend.model.settings import SPARSEST

from ..audio.portaudio import list_devices
from ..audio.sources import Playback
from .widgets import LabelledSlider

if TYPE_CHECKING:
    from .window import Window

_FIXED = "fixed"


class Controls:
    def __init__(self, window: "Window") -> None:
        self._window, session, commands = window, window.session, window.commands
        self.actions: dict[str, QAction] = {}
        self.devices, self.curves = QComboBox(placeholderText="No input"), QComboBox()
        self.devices.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.devices.setMinimumContentsLength(14)
        self.devices.activated.connect(lambda i: self.devices.itemData(i) and commands.listen(self.devices.itemData(i)))
        for name, key in ("The paper's curve", "paper"), ("Raw: no bursts", "no-bursts"), ("Raw: all speech", "full"):
            self.curves.addItem(name, LevelCurve.published(key))
        self.curves.addItem("Sparsest β", SPARSEST)
        self.curves.addItem("Fixed β", _FIXED)
        if isinstance(beta := session.settings["beta"], float):
            session.fixed_beta = beta
            session.configure()
        elif beta not in self._curve_choices():
            self.add_curve("The given curve", beta)
        self.curves.activated.connect(self._choose_curve)
        self.fixed_beta = QDoubleSpinBox(minimum=MIN_BETA, maximum=MAX_BETA, singleStep=0.05)
        self.fixed_beta.setKeyboardTracking(False)
        self.fixed_beta.setValue(session.fixed_beta)
        self.fixed_beta.valueChanged.connect(self._set_fixed_beta)
        self.fixed_beta.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.fixed_beta.editingFinished.connect(self.fixed_beta.clearFocus)

        self.gain, self.reference = (
            LabelledSlider("Input gain", -40, 40, "dB"),
            LabelledSlider("Reference", 30, 110, "dB"),
        )
        self.gain.changed.connect(lambda gain_db: setattr(session, "gain_db", gain_db))
        self.reference.changed.connect(session.set_reference)
        self.reference.changed.connect(lambda _: window.restyle())
        self.voice = QPushButton("Set the reference from my voice")
        self.voice.clicked.connect(commands.set_reference_from_voice)
        for control in self.devices, self.curves, self.voice:
            control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._build_menus()

        self.toolbar = bar = window.addToolBar("Controls")
        bar.setMovable(False)
        for item in (
            self.devices, "Rescan", "Open…", None, self.curves, QLabel("  Fixed β "), self.fixed_beta, "Difference",
            None, "Freeze", "Faster", "Slower", None, "Hearing aid", "Full screen",
        ):  # fmt: skip
            if isinstance(item, str):
                bar.addAction(self.actions[item])
            else:
                bar.addWidget(item) if item else bar.addSeparator()

    def _build_menus(self) -> None:
        window, commands, add = self._window, self._window.commands, self._add
        menu = window.menuBar().addMenu("&File")
        add(menu, "Open…", "Ctrl+O", commands.open_file)
        add(menu, "Play the bundled speech", "P", commands.play_demo)
        add(menu, "Next input device", "I", self._next_device)
        add(menu, "Rescan", "F5", commands.rescan)
        add(menu, "Save the picture…", "Ctrl+S", commands.save_picture)
        add(menu, "Save the last minute…", "Ctrl+Shift+S", commands.save_minute)
        add(menu, "Quit", "Ctrl+Q", window.close)
        menu = window.menuBar().addMenu("Fil&ters")
        add(menu, "Next curve", "C", lambda: self._choose_curve((self.curves.currentIndex() + 1) % self.curves.count()))
        add(menu, "Load a curve…", "Ctrl+L", commands.load_curve)
        add(menu, "Fix β", "X", lambda on: self._choose_curve(self.curves.findData(_FIXED) if on else 0), toggle=True)
        add(menu, "Raise the fixed β", "]", self.fixed_beta.stepUp)
        add(menu, "Lower the fixed β", "[", self.fixed_beta.stepDown)
        add(menu, "Show the sparsest β", "S", lambda on: commands.configure(show_sparsest=on), toggle=True)
        add(
            menu,
            "Gammatone filters",
            "G",
            lambda on: commands.configure(shape="gammatone" if on else "gabor"),
            toggle=True,
        )
        menu = window.menuBar().addMenu("&Level")
        add(menu, "Set the reference from my voice", "V", commands.set_reference_from_voice)
        add(menu, "Raise the reference", "Right", lambda: self.reference.nudge(1))
        add(menu, "Lower the reference", "Left", lambda: self.reference.nudge(-1))
        add(menu, "Calibrate in dB SPL…", "K", commands.calibrate)
        add(menu, "Raise the input gain", "Up", lambda: self.gain.nudge(2))
        add(menu, "Lower the input gain", "Down", lambda: self.gain.nudge(-2))
        add(menu, "Reset the input gain", "0", lambda: self.gain.slider.setValue(0))
        menu = window.menuBar().addMenu("&View")
        add(menu, "Freeze", "Space", window.set_frozen, toggle=True)
        add(menu, "Faster", "+", lambda: window.change_span(-1)).setShortcuts(["+", "="])  # type: ignore[list-item]
        add(menu, "Slower", "-", lambda: window.change_span(1))
        add(menu, "Difference", "D", window.set_difference, toggle=True)
        add(menu, "Light colours", "L", lambda on: window.restyle(dark=not on), toggle=True)
        add(menu, "Full screen", "F", window.set_full_screen, toggle=True).setShortcuts(["F", "F11"])  # type: ignore[list-item]
        add(None, "Leave full screen", "Esc", lambda: window.set_full_screen(False))
        menu = window.menuBar().addMenu("&Aid")
        add(menu, "Hearing aid", "H", window.show_aid, toggle=True)
        add(menu, "Bypass", "B", window.aid_panel.bypass.click)
        add(menu, "Mute", "M", window.aid_panel.mute.click)

    def _add(
        self, menu: QMenu | None, text: str, key: str, run: Callable[..., Any], *, toggle: bool = False
    ) -> QAction:
        self.actions[text] = action = QAction(text, self._window)
        action.setShortcut(key)
        action.setCheckable(toggle)
        action.setToolTip(f"{text} ({key})")
        action.triggered.connect(lambda on=False: run(on) if toggle else run())
        self._window.addAction(action)  # the keys work in full screen too, where the menus are hidden
        if menu:
            menu.addAction(action)
        return action

    def add_curve(self, name: str, curve: LevelCurve) -> None:
        self.curves.addItem(name, curve)

    def _curve_choices(self) -> list[Any]:
        return [self.curves.itemData(i) for i in range(self.curves.count())]

    def _choose_curve(self, index: int) -> None:
        beta = self.curves.itemData(index)
        self._window.commands.configure(beta=self._window.session.fixed_beta if beta == _FIXED else beta)

    def _set_fixed_beta(self, beta: float) -> None:
        beta, in_use = round(beta, 2), isinstance(self._window.session.settings["beta"], float)
        self._window.commands.configure(fixed_beta=beta, **{"beta": beta} if in_use else {})

    def _next_device(self) -> None:
        names = [name for i in range(self.devices.count()) if (name := self.devices.itemData(i))]
        current = self.devices.currentData()
        self._window.commands.listen(names[(names.index(current) + 1) % len(names)] if current else None)

    def show_state(self) -> None:
        """Make every control say what the session is doing."""
        window, session = self._window, self._window.session
        beta, source = session.settings["beta"], session.source
        self.curves.setCurrentIndex(self._curve_choices().index(_FIXED if isinstance(beta, float) else beta))
        self.reference.set_quietly(session.levels.reference_db)
        with QSignalBlocker(self.devices):
            self.devices.clear()
            with suppress(OSError):
                for device in list_devices():
                    if device.inputs:
                        self.devices.addItem(device.name, device.name)
            if isinstance(source, Playback):
                self.devices.addItem(source.name)
            self.devices.setCurrentIndex(self.devices.findText(source.name) if source else -1)
        for name, on in {
            "Fix β": isinstance(beta, float),
            "Show the sparsest β": session.show_sparsest,
            "Gammatone filters": session.settings["shape"] == "gammatone",
            "Freeze": window.timeline.frozen is not None,
            "Full screen": window.theme.projector,
            "Hearing aid": not window.aid_panel.isHidden(),
        }.items():
            self.actions[name].setChecked(on)
