"""The exported LV2 plugin at 48 kHz in 64-sample blocks."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from adaptive_frontend_apps.plugin.description import uri_for
from adaptive_frontend_apps.plugin.export import export

from adaptive_frontend.hearing.fitting import Fitting

from .hearing import BLOCK, N3, RATE
from .measure import SECONDS, best_time, heading, recording, report, yardstick


def lv2bench(folder, uri):
    command = ["lv2bench", "-b", str(BLOCK), "-n", str(SECONDS * RATE), uri]
    return min(
        float(subprocess.check_output(command, env=os.environ | {"LV2_PATH": folder}).split()[0]) for _ in range(7)
    )


def c_process(path, samples, rate):
    """Runs `(samples, channels)` through a library's C interface."""
    library, out, (length, channels) = ctypes.CDLL(str(path)), np.empty_like(samples), samples.shape
    library.af_create.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(library.af_create(ctypes.c_double(rate), channels, None))

    def work():
        source, target = ((ctypes.c_void_p * 2)(each.ctypes.data, each.ctypes.data + 4) for each in (samples, out))
        library.af_process(handle, source, target, ctypes.c_size_t(channels), ctypes.c_size_t(length))

    return work


def main():
    heading()
    with tempfile.TemporaryDirectory() as folder:
        for name, native in ("default", False), ("native", True):
            bundle = export(Fitting(N3), "lv2", Path(folder), name=name, rates=[RATE], native=native).folder
            for layout, ears in ("mono", 1), ("stereo", 2):
                ratio = ears * yardstick(RATE) / lv2bench(folder, f"{uri_for(name)}#{layout}")
                report(f"`lv2bench`, {name} build, {layout}, for each ear", ratio, at_least=4)
        # lv2bench feeds only silence, so sound is timed through the same library's C interface.
        library, speech = bundle.parent / "default.lv2/default.so", recording(RATE)[:, None]
        silence = speech * (np.arange(len(speech)) < RATE // 10)[:, None]
        quiet, loud = (best_time(c_process(library, samples, RATE), 25) for samples in (silence, speech))
        report("Time on silence against speech", round(quiet / loud, 2), at_most=1)
