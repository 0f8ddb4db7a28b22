import os
import subprocess
import sys

import numpy as np
import pytest
from adaptive_frontend_apps.audio import sources
from adaptive_frontend_apps.audio.portaudio import compiled_callback
from adaptive_frontend_apps.live.history import Recent

import adaptive_frontend as af
from adaptive_frontend.kernels.capture import capture
from adaptive_frontend.kernels.packing import pack

from ..conftest import random_blocks, run


def test_the_ring_takes_any_block_size_and_counts_what_it_overwrites():
    rng, source = np.random.default_rng(0), sources.Source("test", 1000)
    samples, heard = rng.normal(size=100_000).astype(np.float32), []
    for block in random_blocks(samples, rng):
        source.write(block)
        heard.append(source.read())
    np.testing.assert_array_equal(np.concatenate(heard), samples)
    for block in np.split(samples, 10):
        source.write(block)
    kept = source.read()
    np.testing.assert_array_equal(kept, samples[-len(kept) :])
    assert source.lost_seconds == pytest.approx(100 - len(kept) / 1000)


@pytest.mark.parametrize("first_channel", [0, 1])
def test_the_compiled_callback_takes_any_block_size(first_channel):
    rng, source = np.random.default_rng(0), sources.Source("test", 1000)
    user_data, source.ring = pack(source.ring._replace(channels=2, first_channel=first_channel))
    samples, heard = rng.normal(size=(100_000, 2)).astype(np.float32), []
    for i, block in enumerate(random_blocks(samples, rng)):
        compiled_callback(capture).ctypes(block.ctypes.data, 0, len(block), 0, 2 * (i == 9), user_data.ctypes.data)
        heard.append(source.read())
    np.testing.assert_array_equal(np.concatenate(heard), samples[:, first_channel:].mean(axis=1))
    assert source.dropouts == 1


def test_samples_that_never_came_are_counted_but_clock_drift_is_not(monkeypatch):
    now = 0.0
    monkeypatch.setattr(sources.time, "monotonic", lambda: now)
    source = sources.Source("test", 10_000)
    for tick in range(6000):
        now = tick * 0.010002
        if not 3000 <= tick < 3025:
            source.write(np.ones(100))
        source.read()
    assert source.lost_seconds == pytest.approx(0.25, abs=0.005)


def test_recent_rows_survive_wrapping():
    rng, recent, rows = np.random.default_rng(0), Recent(1000), np.arange(20_000.0)
    for block in random_blocks(rows, rng):
        recent.append(block)
        start = max(recent.count - 1000, 0)
        end = rng.integers(start, recent.count + 1)
        np.testing.assert_array_equal(recent.between(start, end), rows[start:end])


def test_devices_are_listed(server):
    assert "pulse" in run("devices")


@pytest.mark.skipif(sys.platform != "linux", reason="needs X11")
def test_no_display_names_the_cause(display):
    environment = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    assert "no display" in run("live", env=environment, code=1)
    assert "check DISPLAY" in run("live", env=environment | {"DISPLAY": "/nonexistent/socket"}, code=1)


def test_missing_libraries_stop_only_the_commands_that_need_them(tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    (tmp_path / "PySide6.py").write_text("raise ImportError('libEGL.so.1: cannot open shared object file')")
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path), "DISPLAY": ":0"}, "cwd": tmp_path}
    assert "libportaudio2" in run("devices", code=1, **options)
    assert "libEGL.so.1" in run("live", code=1, **options)
    assert "wrote" in run("analyze", af.DEMO_SPEECH, "-o", "a.npz", "--plot", **options)
    assert "wrote" in run("aid", af.DEMO_SPEECH, "-o", "a.wav", "--audiogram", "N2", **options)


def test_the_command_opens_its_window_and_closes_on_ctrl_c(server, display, tmp_path):
    import signal
    import time

    from ..conftest import COMMAND

    with server.overhear(tmp_path / "heard"):
        process = subprocess.Popen([*COMMAND, "live", str(af.DEMO_SPEECH)], stderr=subprocess.PIPE, text=True)
        while np.count_nonzero(np.fromfile(tmp_path / "heard", np.float32)) < 48000 and process.poll() is None:
            time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == 0
