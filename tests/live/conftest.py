import os
import subprocess
import sys

import pytest

from ..conftest import QT_MISSING
from ..rig import start_x_server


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
