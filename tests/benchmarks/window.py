"""The live window at 1280×800 under Xvfb, which has no GPU, listening to speech through PulseAudio."""

import gc
import os
import tempfile
import threading
import time
from contextlib import contextmanager

import numba
import numpy as np
from adaptive_frontend_apps.audio import portaudio
from adaptive_frontend_apps.live.history import HOP
from adaptive_frontend_apps.live.session import Session
from adaptive_frontend_apps.live.window import Window
from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from ..rig import sound_server, start_x_server
from .measure import clock_gettime, heading, recording, report, usleep


@contextmanager
def listening(seconds):
    if not QApplication.instance():
        os.environ.update(DISPLAY=start_x_server(), QT_QPA_PLATFORM="xcb")
        QApplication([]).setStyle("Fusion")
    with sound_server() as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(server.environment)
        portaudio.rescan()
        window = Window(Session({}, QSettings(f"{folder}/live.ini", QSettings.Format.IniFormat)))
        window.show()
        gc.freeze()
        speaker = server.say(np.resize(recording(48000), (seconds + 30) * 48000))
        window.commands.listen()
        yield window
        window.close()
        speaker.kill()


def run_for(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


@numba.njit("void(int64[:], int64[:], int64[:, :])", nogil=True)
def _watch(written, counts, stamps):
    """Notes how many samples have arrived, every half millisecond, without the interpreter."""
    for i in range(len(counts)):
        clock_gettime(time.CLOCK_MONOTONIC, stamps[i].ctypes.data)
        usleep(500)
        counts[i] = written[0]


def frames(window, seconds):
    """For each frame: how long it took to the pixels, and how long ago the oldest newly drawn sound had arrived."""
    source, history, timer = window.session.source, window.session.history, window.timers[0]
    redraws, counts, arrived = [], np.zeros(int(2000 * seconds), np.int64), np.zeros((int(2000 * seconds), 2), np.int64)
    watcher = threading.Thread(target=_watch, args=(source.ring.counts, counts, arrived))

    def timed_redraw():
        start = time.monotonic()
        if not window.redraw():
            return
        rows = history.rows
        for _ in range(2):  # the scene's update, and then the paint
            QApplication.processEvents()
        QApplication.sync()
        redraws.append((start, time.monotonic(), rows))

    watcher.start()
    timer.timeout.disconnect()
    timer.timeout.connect(timed_redraw)
    run_for(seconds)
    watcher.join()
    starts, ends, rows = np.transpose(redraws)
    arrived = arrived @ [1, 1e-9]
    drawn = np.arange(rows[10], rows[-1])
    ages = (
        ends[np.searchsorted(rows, drawn, "right")]
        - arrived[np.searchsorted(counts, drawn * HOP * source.sample_rate, "right")]
    )
    return (len(starts) - 1) / (starts[-1] - starts[0]), ends - starts, ages


def main():
    heading()
    with listening(60) as window:
        for look, keys in (
            ("Desk", []),
            ("Projector", ["Full screen", "Light colours"]),
            ("Projector, 16 s shown", ["Slower"] * 2),
        ):
            for key in keys:
                window.controls.actions[key].trigger()
            run_for(window.timeline.span if not keys else 6)
            rate, redraws, ages = frames(window, 8)
            report(f"{look}: frames a second", rate, "", at_least=60)
            report(f"{look}: median redraw", 1000 * np.median(redraws), " ms", at_most=8.3)
            note = f"median {1000 * np.median(ages):.0f} ms"
            report(
                f"{look}: sound to pixel, 99th percentile", 1000 * np.percentile(ages, 99), " ms", at_most=60, note=note
            )
