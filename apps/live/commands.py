"""What the user can ask of the window: sources, calibration and saving. Mistakes end in its banner."""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QBuffer, Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox

from adaptive_frontend import DEMO_SPEECH, Audiogram, LevelCurve
from adaptive_frontend.errors import explain
from adaptive_frontend.io.atomic import atomic_write

from ..audio import portaudio
from ..audio.duplex import HEADPHONES, Duplex
from ..audio.sources import Microphone, Playback, Source, read_clip
from .session import LEVEL_SETTINGS

if TYPE_CHECKING:
    from .window import Window

VOICE_SECONDS, CALIBRATION_SECONDS = 4.0, 2.0


def _guarded(*, offers_speech: bool = False) -> Callable[[Callable[..., None]], Callable[..., None]]:
    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def guarded(self: "Commands", *arguments: Any, **keywords: Any) -> None:
            try:
                command(self, *arguments, **keywords)
            except (ValueError, OSError) as error:
                self.window.banner.say(explain(error), self.offers if offers_speech else None)
            self.window.restyle()

        return guarded

    return decorate


class Commands:
    def __init__(self, window: "Window", device: str | None, channel: int | str | None) -> None:
        self.window, self._session, self._device, self._channel = window, window.session, device, channel
        self.offers: dict[str, Callable[[], object]] = {
            "Play the bundled speech": self.play_demo,
            "Rescan": self.rescan,
        }

    def _use(self, source: Source) -> None:
        self.window.banner.hide()
        self.window.set_frozen(False)
        self._session.use(source)

    @_guarded(offers_speech=True)
    def listen(self, device: str | None = None) -> None:
        self._session.stop()  # a device may not open twice
        self._device = device or self._device
        self._use(Microphone(self._device, self._channel))

    @_guarded(offers_speech=True)
    def rescan(self) -> None:
        self._session.stop()
        portaudio.rescan()
        if self._device not in [device.name for device in portaudio.list_devices()]:
            self._device = None
        self.listen()

    @_guarded()
    def play(self, path: Path) -> None:
        self._use(Playback(read_clip(path, None if path == DEMO_SPEECH else self._channel)))

    def play_demo(self) -> None:
        self.play(DEMO_SPEECH)

    def _ask_to_open(self, title: str, kinds: str) -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self.window, title, filter=kinds)
        return Path(name) if name else None

    def _ask_to_save(self, title: str, suffix: str) -> Path | None:
        name, _ = QFileDialog.getSaveFileName(self.window, title, f"adaptive-frontend{suffix}", f"*{suffix}")
        if not name or Path(name).suffix.lower() == suffix:
            return Path(name) if name else None
        return self._unless_refused(Path(name + suffix))

    def _unless_refused(self, path: Path) -> Path | None:
        """For a file that the dialog did not ask about."""
        if path.exists():
            box = QMessageBox(
                QMessageBox.Icon.Question, "Replace?", f"{path.name} exists. Replace it?", parent=self.window
            )
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.No)
            return path if box.exec() == QMessageBox.StandardButton.Yes else None
        return path

    def open_file(self) -> None:
        if path := self._ask_to_open("Play a recording", "All files (*)"):
            self.play(path)

    @_guarded()
    def configure(self, **changes: Any) -> None:
        self._session.configure(**changes)

    @_guarded()
    def load_curve(self, path: Path | None = None) -> None:
        if path := path or self._ask_to_open("Load a level curve", "Level curves (*.json)"):
            self.window.controls.add_curve(path.name, curve := LevelCurve.load(path))
            self._session.configure(beta=curve)

    @_guarded()
    def load_audiogram(self) -> None:
        if path := self._ask_to_open("Load an audiogram", "Audiograms (*.csv *.txt *.tsv *.json)"):
            self.window.aid_panel.fit(Audiogram.load(path), path.name)

    def set_reference_from_voice(self) -> None:
        self._after_listening(
            f"Speak as you will lecture, for {VOICE_SECONDS:g} seconds…",
            VOICE_SECONDS,
            self._session.set_reference_from_voice,
        )

    def calibrate(self) -> None:
        level_db, accepted = QInputDialog.getDouble(
            self.window,
            "Calibrate",
            "Play a steady sound of known level, from a calibrator or beside a level meter.\nIts level, in dB SPL:",
            94, 30, 140, 1,
        )  # fmt: skip
        if accepted:
            self._after_listening(
                "Measuring…", CALIBRATION_SECONDS, functools.partial(self._session.calibrate, level_db)
            )

    def _after_listening(self, prompt: str, seconds: float, measure: Callable[[float], None]) -> None:
        self.window.banner.say(prompt)
        QTimer.singleShot(round(1000 * seconds), self.window, lambda: self._measure(measure, seconds))

    @_guarded()
    def _measure(self, measure: Callable[[float], None], seconds: float) -> None:
        self.window.banner.hide()
        measure(seconds)

    @_guarded()
    def save_picture(self) -> None:
        picture, encoded = self.window.page.grab(), QBuffer()
        if path := self._ask_to_save("Save the picture", ".png"):
            picture.save(encoded, "PNG")
            with atomic_write(path) as file:
                file.write(encoded.data().data())

    @_guarded()
    def save_minute(self) -> None:
        samples = self.window.minute()
        wav = self._ask_to_save("Save the last minute, as WAV and NPZ", ".wav")
        if wav and (npz := self._unless_refused(wav.with_suffix(".npz"))):
            self._session.save(samples, wav, npz)
            self.window.statusBar().showMessage(f"Saved {wav.name} and {npz.name}", 4000)

    def run_aid(self, wanted: bool) -> None:
        if wanted:
            self.window.aid_panel.run.setChecked(False)
            self.window.banner.say(HEADPHONES, {"Yes, start": self._start_aid})
        else:
            self.listen()

    @_guarded()
    def _start_aid(self) -> None:
        setup = self.window.aid_panel.setup
        self._session.stop()
        levels = self._session.levels_for(portaudio.find_device("input", self._device).name)
        keywords = {name: getattr(levels, name) for name in LEVEL_SETTINGS} | setup.fitting.keywords
        self._use(Duplex(replace(setup, input_device=self._device, fitting=replace(setup.fitting, keywords=keywords))))
