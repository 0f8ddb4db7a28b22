"""Start-up time and memory of `adaptive-frontend analyze`."""

import sys
import tempfile
from pathlib import Path

import soundfile

import adaptive_frontend as af

from ..conftest import COMMAND
from .measure import SECONDS, command, heading, recording, report

TRIVIAL_KERNEL = "import numba\n@numba.njit(cache=True)\ndef one(x): return x + 1\none(0)\n"


def write_hours(path, hours):
    with soundfile.SoundFile(path, "w", 48000, 1, "PCM_16", format="RF64") as file:
        for _ in range(hours * 3600 // SECONDS):
            file.write(recording(48000))


def main():
    heading()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "trivial.py").write_text(TRIVIAL_KERNEL)
        baseline, _ = command(sys.executable, folder / "trivial.py", repeats=7)
        seconds, _ = command(*COMMAND, "analyze", af.DEMO_SPEECH, "-o", folder / "a.npz", repeats=7)
        report("Warm start, against a trivial cached kernel", seconds / baseline, at_most=2, note=f"{seconds:.2f} s")
        for hours in 1, 10:
            write_hours(folder / "long.wav", hours)
            seconds, memory = command(*COMMAND, "analyze", folder / "long.wav", "-o", folder / "a.npz")
            report(f"Memory for {hours} h at 48 kHz", memory, " MB", at_most=500, note=f"in {seconds:.1f} s")
