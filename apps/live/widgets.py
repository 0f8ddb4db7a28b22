"""Small controls."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QSlider, QWidget


class LabelledSlider(QWidget):
    changed = Signal(int)

    def __init__(self, name: str, least: int, most: int, unit: str) -> None:
        super().__init__()
        self._unit, self.slider, self._value = unit, QSlider(Qt.Orientation.Horizontal), QLabel()
        self.slider.setRange(least, most)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the arrow keys are the window's
        self.slider.setAccessibleName(name)
        self.slider.valueChanged.connect(self.changed)
        self.slider.valueChanged.connect(self._show)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget, stretch in (QLabel(name), 3), (self.slider, 5), (self._value, 2):
            layout.addWidget(widget, stretch)
        self._show(0)

    def _show(self, value: float) -> None:
        self._value.setText(f"{value:.0f} {self._unit}")

    def set_quietly(self, value: float) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setRange(min(self.slider.minimum(), round(value)), max(self.slider.maximum(), round(value)))
            self.slider.setValue(round(value))
        self._show(value)

    def nudge(self, step: int) -> None:
        self.slider.setValue(self.slider.value() + step)


class Banner(QFrame):
    """A message across the window, with buttons for what can be done about it."""

    def __init__(self) -> None:
        super().__init__()
        self.label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)  # it quotes device and file names
        self.buttons: list[QPushButton] = []
        self._layout = QHBoxLayout(self)
        self._layout.addWidget(self.label, 1)
        self.setStyleSheet("Banner { background: #ffe08a } QLabel { color: black }")
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self.label.text()

    def say(self, text: str, offers: dict[str, Callable[[], object]] | None = None) -> None:
        self.label.setText(text[:1].upper() + text[1:] if text.startswith(("no ", "the ", "a ", "more ")) else text)
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self.buttons = []
        for name, action in {**(offers or {}), "Close": lambda: None}.items():
            self.buttons.append(button := QPushButton(name))
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Space must not answer a question by accident
            button.clicked.connect(self.hide)
            button.clicked.connect(lambda _=False, action=action: action())
            self._layout.addWidget(button)
        self.show()
