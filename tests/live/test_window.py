"""The real window, on a real X server, listening to a real sound server."""

import time

import numpy as np
import pytest
import soundfile

import adaptive_frontend as af

from ..conftest import QT_MISSING, speech_at, tone

if QT_MISSING:
    pytest.skip(QT_MISSING, allow_module_level=True)

from adaptive_frontend_apps.live import commands
from adaptive_frontend_apps.live.session import Session
from adaptive_frontend_apps.live.window import Window
from PySide6.QtCore import QMimeData, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QFileDialog, QInputDialog


@pytest.fixture
def new_window(qtbot, server, tmp_path):
    windows = []

    def make():
        windows.append(window := Window(Session({}, QSettings(str(tmp_path / "live.ini"), QSettings.Format.IniFormat))))
        window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        window.commands.listen()
        return window

    yield make
    for window in windows:
        window.close()


@pytest.fixture
def window(new_window):
    return new_window()


@pytest.fixture
def until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)


def hear(window, until, seconds):
    history = window.session.history
    end = history.rows + 1000 * seconds
    until(lambda: history.rows > end)


def last_track(window, rows=1):
    history = window.session.history
    return history.adaptive.track.between(history.rows - rows, history.rows)


def test_spoken_audio_gives_the_offline_beta_track_despite_a_slow_redraw(window, server, until):
    speaking = server.say(speech_at(48000))
    hear(window, until, 1)
    time.sleep(0.5)
    until(lambda: speaking.poll() is not None)
    history = window.session.history
    captured = history.last_seconds(60)
    assert len(captured) == history.samples.count
    offline = af.FrontEnd(history.sample_rate, bands=96, hop=0.001).process(captured)
    np.testing.assert_allclose(last_track(window, history.rows)[::16, 1], offline.beta[: -(-history.rows // 16)])
    np.testing.assert_array_equal(history.adaptive.power.between(0, history.rows), offline.power[: history.rows])
    assert np.ptp(offline.beta) == pytest.approx(0.23)
    assert np.sum(captured**2) / history.sample_rate == pytest.approx(np.sum(speech_at(48000) ** 2) / 48000, rel=0.05)
    assert f"{history.sample_rate} Hz" in window.status.text()


def test_the_gain_keys_sweep_a_looped_sound_along_the_curve(window, until, qtbot, tmp_path):
    soundfile.write(tmp_path / "<b>vowel.wav", tone(3000, 16000, 1, 70), 16000)
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(tmp_path / "<b>vowel.wav")])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, mime, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    )
    until(lambda: window.gauges.beta_label.text() == "β = 0.64")
    wide = np.ptp(window.gauges.shapes.xData[48:71])
    for _ in range(15):
        qtbot.keyClick(window, Qt.Key.Key_Down)
    until(lambda: window.gauges.beta_label.text() == "β = 0.87")
    assert window.gauges.dot.pos().x() < -27
    assert np.ptp(window.gauges.shapes.xData[48:71]) / wide == pytest.approx(6**-0.23, rel=0.01)
    until(lambda: "<b>vowel.wav" in window.status.text())
    assert window.status.textFormat() == Qt.TextFormat.PlainText


def test_a_file_is_audible_and_never_past_full_scale(window, server, until, tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(1000, 16000, 0.5, 170), 16000, "FLOAT")
    with server.overhear(tmp_path / "heard"):
        window.commands.play(tmp_path / "a.wav")
        until(lambda: np.count_nonzero(np.fromfile(tmp_path / "heard", np.float32)) > 96000)
    heard = np.fromfile(tmp_path / "heard", np.float32)[::2][-9600:]
    assert heard.std() == pytest.approx(0.707, abs=0.05)
    assert np.abs(np.fft.rfft(heard)).argmax() == 200


def test_every_key_works_and_the_picture_keeps_moving(window, until, qtbot):
    qtbot.keyClick(window, "p")
    for key in "dlsgc][x+-f":
        qtbot.keyClick(window, key)
        hear(window, until, 0.1)
    session = window.session
    assert (session.settings["beta"], session.settings["shape"], window.banner.text) == (0.75, "gammatone", "")
    assert (window.isFullScreen(), window.theme.dark, window.timeline.difference) == (True, False, True)
    hear(window, until, 0.5)
    assert np.isfinite(window.timeline.lines["sparsest"].yData[-5:]).all()
    assert np.abs(window.timeline.images[1].image[-50:]).max() < 0.01  # both banks now have the same β
    assert all(action.shortcut().toString() for action in window.controls.actions.values())


def test_freeze_read_and_save(window, until, qtbot, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "in.wav", tone(2000, 16000, 1, 70), 16000)
    window.commands.play(tmp_path / "in.wav")
    hear(window, until, 1.2)
    qtbot.keyClick(window, Qt.Key.Key_Space)
    picture, length = window.timeline.images[0].image.copy(), len(window.minute())
    hear(window, until, 0.2)
    np.testing.assert_array_equal(window.timeline.images[0].image, picture)
    window.timeline.level.setXRange(-0.6, -0.4, padding=0)
    assert window.timeline.upper.viewRange()[0] == pytest.approx([-0.6, -0.4])
    band = np.abs(window.session.history.stream.frequencies - 2000).argmin()
    qtbot.wait(50)
    window.timeline.scene().sigMouseMoved.emit(window.timeline.upper.vb.mapViewToScene(QPointF(-0.5, band + 0.5)))
    for reading in "-0.500 s", "70.0 dB, uncalibrated", "β 0.64", "Hz: 70.0 dB":
        assert reading in window.readout.text()

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "kept"), ""))
    window.controls.actions["Save the picture…"].trigger()
    window.controls.actions["Save the last minute…"].trigger()
    assert QImage(str(tmp_path / "kept.png")).width() == 1280
    saved = af.load(tmp_path / "kept.npz")
    assert saved.sample_count == length
    np.testing.assert_array_equal(
        af.analyze_file(tmp_path / "kept.wav", **saved.settings.keywords()).power, saved.power
    )
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "in.wav"), ""))
    window.commands.save_minute()
    assert "is an input" in window.banner.text


def test_calibration_and_reference_are_remembered_for_the_device(new_window, server, until, monkeypatch):
    window = new_window()
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_: (80.0, True))
    monkeypatch.setattr(commands, "CALIBRATION_SECONDS", 0.5)
    monkeypatch.setattr(commands, "VOICE_SECONDS", 0.5)
    window.controls.voice.click()
    until(lambda: "Nothing was heard" in window.banner.text)
    server.say(tone(1000, 48000, 30, 64))
    until(lambda: (last_track(window, 600)[:, 0] > -31).all())
    assert "uncalibrated" in window.gauges.meter.text
    window.commands.calibrate()
    until(lambda: window.gauges.meter.text == "80 dB SPL")
    window.controls.voice.click()
    until(lambda: window.session.levels.reference_db == pytest.approx(81.4, abs=0.3))
    window.close()
    later = new_window()
    assert later.session.levels == window.session.levels
    later.commands.listen("pulse")
    assert not later.session.levels.calibrated


def test_exact_zeros_and_clipping_are_pointed_out(window, server, until):
    until(lambda: "exact zeros" in window.banner.text)
    assert "macOS" in window.banner.text
    server.say(tone(1000, 48000, 5, 94).clip(-1, 1))
    until(lambda: window.gauges.meter.clipping and not window.banner.text)


def test_the_window_outlives_the_server_and_offers_the_bundled_speech(window, server, until):
    hear(window, until, 0.3)
    server.kill()
    until(lambda: "has stopped" in window.banner.text)
    window.banner.buttons[1].click()
    assert "no audio input" in window.banner.text.lower()
    window.banner.buttons[0].click()
    until(lambda: window.gauges.beta_label.text() == "β = 0.64" and "silent" in window.status.text())
    server.start()
    window.commands.rescan()
    hear(window, until, 0.3)
    assert window.session.source.is_device


def test_the_aid_panel_asks_for_headphones_then_shows_gains(window, server, until, qtbot):
    qtbot.keyClick(window, "h")
    panel = window.aid_panel
    panel.run.click()
    assert "headphones" in window.banner.text
    assert panel.duplex is None
    window.banner.buttons[0].click()
    server.say(np.tile(speech_at(48000), 5))
    until(lambda: panel.gain_lines[0].yData is not None and panel.gain_lines[0].yData.max() > 20)
    assert panel.duplex.volume_db == pytest.approx(-20)
    qtbot.keyClick(window, "b")
    until(lambda: not panel.gain_lines[0].yData.any())
    panel.choice.activated.emit(6)
    assert panel.duplex is None
