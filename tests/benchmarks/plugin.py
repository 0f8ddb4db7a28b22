"""Exported plugins at 48 kHz in 64-sample blocks."""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from adaptive_frontend_apps.plugin import vst3
from adaptive_frontend_apps.plugin.description import uri_for
from adaptive_frontend_apps.plugin.export import export

from adaptive_frontend.hearing.fitting import Fitting

from ..conftest import COMMAND
from .hearing import BLOCK, N3, RATE
from .measure import SECONDS, best_time, command, heading, recording, report, yardstick

LAYOUTS = ("mono", 1), ("stereo", 2)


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
    speech = recording(RATE)
    with tempfile.TemporaryDirectory() as folder:
        for name, native in ("default", False), ("native", True):
            export(Fitting(N3), "lv2", Path(folder), name=name, rates=[RATE], native=native)
            for layout, ears in LAYOUTS:
                ratio = ears * yardstick(RATE) / lv2bench(folder, f"{uri_for(name)}#{layout}")
                report(f"`lv2bench`, {name} build, {layout}, for each ear", ratio, at_least=4)

        host, source = Path(folder, "host"), Path(__file__).with_name("formats.c")
        subprocess.run(["cc", "-O2", source, f"-I{Path(vst3.__file__).parent}", "-ldl", "-lm", "-o", host], check=True)
        for format, label in ("vst3", "VST3"), ("openmha", "openMHA"), ("c", "C"):
            library = export(Fitting(N3), format, Path(folder, "others"), name="aid", rates=[RATE]).library
            for layout, ears in LAYOUTS:
                seconds = float(subprocess.check_output([host, format, library, str(ears)], input=speech.tobytes()))
                report(f"{label} on speech, {layout}, for each ear", ears * yardstick(RATE) / seconds, at_least=4)

        silence = speech * (np.arange(len(speech)) < RATE // 10)
        quiet, loud = (best_time(c_process(library, samples[:, None], RATE), 25) for samples in (silence, speech))
        report("Time on silence against speech", round(quiet / loud, 2), at_most=1)

        seconds, _ = command(
            *COMMAND, "export-plugin", "--format", "vst3", "-o", folder, "--audiogram", "N3", repeats=3
        )
        report("`export-plugin`, after the first", seconds, " s")
        size = max(file.stat().st_size for file in Path(folder, "adaptive_aid.vst3").rglob("*"))
        report("Its library, with seven rates", size / 1e6, " MB", at_most=7)
