"""The exported LV2 plugin at 48 kHz in 64-sample blocks."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from adaptive_frontend_apps.plugin.export import export, uri_for

from adaptive_frontend.hearing.fitting import Fitting

from .hearing import BLOCK, N3, RATE
from .measure import SECONDS, best_time, heading, recording, report, yardstick


def lv2bench(folder, uri):
    command = ["lv2bench", "-b", str(BLOCK), "-n", str(SECONDS * RATE), uri]
    return min(
        float(subprocess.check_output(command, env=os.environ | {"LV2_PATH": folder}).split()[0]) for _ in range(7)
    )


def through_c(library, samples):
    """lv2bench feeds only silence, so sound is timed through the same library's C interface."""
    library.af_create.restype = ctypes.c_void_p
    handle, out = ctypes.c_void_p(library.af_create(ctypes.c_double(RATE), 1, None)), np.empty_like(samples)
    source, target = (ctypes.byref(ctypes.c_void_p(array.ctypes.data)) for array in (samples, out))
    return best_time(
        lambda: library.af_process(handle, source, target, ctypes.c_size_t(1), ctypes.c_size_t(len(out))), 15
    )


def main():
    heading()
    with tempfile.TemporaryDirectory() as folder:
        for name, native in ("default", False), ("native", True):
            bundle = export(Fitting(N3), "lv2", Path(folder), name=name, rates=[RATE], native=native)
            for layout, ears in ("mono", 1), ("stereo", 2):
                ratio = ears * yardstick(RATE) / lv2bench(folder, f"{uri_for(name)}#{layout}")
                report(f"`lv2bench`, {name} build, {layout}, for each ear", ratio, at_least=4)
        library, speech = ctypes.CDLL(str(bundle.parent / "default.lv2/default.so")), recording(RATE)
        silence = np.concatenate([speech[: RATE // 10], np.zeros(len(speech) - RATE // 10, np.float32)])
        report("Time on silence against speech", through_c(library, silence) / through_c(library, speech), at_most=1)
