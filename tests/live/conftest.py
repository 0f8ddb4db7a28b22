import os
import subprocess
import sys

import pytest

from ..conftest import QT_MISSING
from .rig import sound_server, start_x_server


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A sound server of this test's own, which this process and its children use."""
    with sound_server() as running:
        monkeypatch.setenv("PULSE_SERVER", running.environment["PULSE_SERVER"])
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
        from adaptive_frontend_apps.live import portaudio

        try:
            portaudio.rescan()
            portaudio.find_device("input", "pulse")
        except OSError as error:
            pytest.skip(f"needs PortAudio and ALSA's PulseAudio plugin: {error}")
        yield running


@pytest.fixture(scope="session")
def display():
    if QT_MISSING:
        pytest.skip(QT_MISSING)
    os.environ.update(DISPLAY=start_x_server(), QT_QPA_PLATFORM="xcb")
    probe = [sys.executable, "-c", "from PySide6.QtWidgets import QApplication; QApplication([])"]
    if subprocess.run(probe, capture_output=True).returncode:  # in this process, Qt would abort the whole run
        pytest.skip("needs Qt's X11 libraries, which .ci/run lists")


@pytest.fixture(scope="session")
def qapp_args(display):
    return ["adaptive-frontend"]
