"""One ear at 48 kHz, the whole chain."""

import runpy
import time

import numba
import numpy as np
from adaptive_frontend_apps.audio.exchange import exchange, linked
from adaptive_frontend_apps.audio.portaudio import compiled_callback
from adaptive_frontend_apps.audio.ring import new_ring

import adaptive_frontend as af

from ..conftest import ROOT
from .measure import against_yardstick, clock_gettime, each_block, heading, recording, report

RATE, BLOCK = 48000, 64
N3 = af.Audiogram.standard("N3")


def callback_times(aid):
    """The time of each block, with the callback driven from compiled code as a device drives it."""
    block, _ = linked(aid, new_ring(RATE))
    call, samples, out = compiled_callback(exchange).ctypes, recording(RATE), np.empty(BLOCK, np.float32)
    stamps, times, monotonic = np.zeros((len(samples) // BLOCK + 1, 2), np.int64), np.zeros(3), time.CLOCK_MONOTONIC

    @numba.njit
    def drive(samples, out, times, block, stamps):
        clock_gettime(monotonic, stamps[0].ctypes.data)
        for i in range(1, len(stamps)):
            call(
                samples[BLOCK * (i - 1) :].ctypes.data, out.ctypes.data, BLOCK, times.ctypes.data, 0, block.ctypes.data
            )
            clock_gettime(monotonic, stamps[i].ctypes.data)

    def work():
        drive(samples, out, times, block, stamps)
        return np.diff(stamps @ [10**9, 1]) / 1e9

    return work


def main():
    heading()
    live = af.HearingAid(RATE, N3, channels=1)  # the callback holds only its address
    samples, work = recording(RATE), callback_times(live)
    against_yardstick("Compiled callback, 64-sample blocks", RATE, work, 3)
    worst = np.percentile(np.concatenate([work() for _ in range(10)]), 99.9)
    report(
        "Its 99.9th-percentile block",
        1e6 * worst,
        " µs",
        note=f"of the {1e6 * BLOCK / RATE:,.0f} µs that a block lasts",
    )
    aid = af.HearingAid(RATE, N3)
    against_yardstick("`HearingAid.process`, 64-sample blocks", RATE, each_block(aid.process, samples, BLOCK), 1)
    against_yardstick("`HearingAid.process`, whole", RATE, lambda: aid.process(samples), 6)
    rule = runpy.run_path(ROOT / "docs/examples/compressor.py")["compress"]
    for name, compiled in ("compiled", True), ("in Python", False):
        process = af.Processor(RATE, af.GainRule(rule, compiled=compiled)).process
        against_yardstick(f"The example compressor, {name}", RATE, lambda process=process: process(samples), repeats=3)
