"""Timing, the yardstick, and the table of figures against targets."""

import ctypes
import subprocess
import sys
import time
from functools import cache

import numpy as np
from scipy.signal import butter, resample_poly, sosfilt

import adaptive_frontend as af

from ..conftest import SHARED

SECONDS = 10
clock_gettime = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p)(("clock_gettime", ctypes.CDLL(None)))
usleep = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint)(("usleep", ctypes.CDLL(None)))
_missed = []
# A small parent, because on Linux a child's peak memory starts from its parent's.
_MEASURED = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""


@cache
def recording(sample_rate, name="speech/librispeech/26/26-495-0000.flac"):
    """Ten seconds as float32."""
    samples, rate = af.read_audio(SHARED / "audio" / name)
    return np.resize(resample_poly(samples, sample_rate, rate), SECONDS * sample_rate).astype(np.float32)


def best_time(work, repeats=7):
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def each_block(process, samples, size):
    blocks = np.split(samples, range(size, len(samples), size))

    def work():
        for block in blocks:
            process(block)

    return work


def yardstick_filters(sample_rate):
    centres = af.FrontEnd(sample_rate).frequencies
    return [butter(4, [0.9 * f, 1.1 * f], "band", fs=sample_rate, output="sos") for f in centres]


@cache
def yardstick(sample_rate):
    """Seconds for scipy's sosfilt to run 64 filters of four sections over ten seconds of float64 speech."""
    samples, filters = recording(sample_rate).astype(float), yardstick_filters(sample_rate)

    def work():
        for sos in filters:
            sosfilt(sos, samples)

    return best_time(work, 5)


def command(*arguments, repeats=1):
    """The shortest wall time in seconds, and the peak memory in MB."""
    call = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    return min(tuple(map(float, subprocess.check_output(call).split())) for _ in range(repeats))


def heading():
    print("| Measure | Result | Target |\n|---|---|---|")


def report(name, value, unit="×", *, at_least=None, at_most=None, note=""):
    target = f"≥ {at_least}{unit}" if at_least is not None else f"≤ {at_most}{unit}" if at_most is not None else ""
    if (at_least is not None and value < at_least) or (at_most is not None and value > at_most):
        _missed.append(name)
        target += " **missed**"
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"| {name} | {digits}{unit}{f' ({note})' if note else ''} | {target} |", flush=True)


def against_yardstick(name, sample_rate, work, at_least=None, repeats=7):
    seconds = best_time(work, repeats)
    note = f"{SECONDS / seconds:,.0f}× real time"
    report(f"{name}, {sample_rate / 1000:g} kHz", yardstick(sample_rate) / seconds, at_least=at_least, note=note)


def verdict():
    return f"Missed: {'; '.join(_missed)}" if _missed else 0
