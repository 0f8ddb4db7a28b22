"""Whole commands on folders, against the scripts that they replace."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import adaptive_frontend as af

from ..conftest import COMMAND, SHARED
from .measure import best_time, command, heading, recording, report

SCRIPT = """import pathlib, sys, numpy, soundfile
{}
for i, path in enumerate(sorted(pathlib.Path(sys.argv[1]).rglob("*.flac"))):
    x, rate = soundfile.read(path, dtype="float32")
    numpy.savez(f"{{sys.argv[2]}}/{{i}}.npz", power=({}).astype("float32"))"""
MEL = SCRIPT.format(
    "import librosa",
    "librosa.feature.melspectrogram(y=x, sr=rate, n_mels=64, n_fft=512 << (rate > 16000), hop_length=rate // 250)",
)
GTGRAM = SCRIPT.format("from gammatone.gtgram import gtgram", "gtgram(x, rate, 0.008, 0.004, 64, 100)")


def timed(folder, *arguments, repeats=3):
    """`arguments` end where the output folder goes."""
    runs = []
    for _ in range(repeats):
        (folder / "out").mkdir()
        runs.append(command(*arguments, folder / "out"))
        shutil.rmtree(folder / "out")
    return min(runs)


def ours(folder, source, workers, *options):
    return timed(folder, *COMMAND, "analyze", folder / source, "-j", workers, *options, "-o")


def two_hours(folder):
    for copy in range(4):  # 33 minutes each
        shutil.copytree(SHARED / "audio/speech", folder / f"speech/{copy}", copy_function=shutil.copyfile)
    one, two = ours(folder, "speech", 1)[0], ours(folder, "speech", 2)[0]
    mel = timed(folder, sys.executable, "-c", MEL, folder / "speech")[0]
    gammatone = timed(folder, sys.executable, "-c", GTGRAM, folder / "speech", repeats=1)[0]
    report(
        "2.2 h of FLAC, one core: speed against a `gtgram` script", gammatone / one, at_least=25, note=f"{one:.1f} s"
    )
    report("The same: time against a librosa mel script", one / mel, at_most=2)
    report("The same: two cores against one", one / two, at_least=1.6)
    human = "--tuning", "human", "--input-level-db", 65
    one, two = ours(folder, "speech/0", 1, *human)[0], ours(folder, "speech/0", 2, *human)[0]
    report("33 min with the human ear: two cores against one", one / two, note=f"{one:.1f} s on one")


def small_files(folder):
    soundfile.write(folder / "second.flac", recording(16000)[16000:32000], 16000)
    runs = {}
    for count in 1000, 10_000:
        (folder / str(count)).mkdir()
        for i in range(count):
            shutil.copyfile(folder / "second.flac", folder / f"{count}/{i}.flac")
        runs[count] = np.array(ours(folder, str(count), 1))
    work = best_time(lambda: [af.analyze_file(path).duration for path in (folder / "1000").iterdir()], 3) / 1000
    each = runs[10_000][0] / 10_000
    note = f"{1000 * each:.2f} ms a file in all"
    report("10,000 one-second files: overhead against decoding and analysis", each / work - 1, at_most=1, note=note)
    time_ratio, memory_ratio = runs[10_000] / runs[1000]
    report("Ten times the files: time", time_ratio, at_most=11)
    report("Ten times the files: memory", memory_ratio, at_most=1.1)


def long_files(folder):
    runs = []
    for repeats in 120, 1200:
        (folder / f"long{repeats}").mkdir()
        with soundfile.SoundFile(folder / f"long{repeats}/a.flac", "w", 16000, 1) as file:
            for _ in range(repeats):
                file.write(recording(16000))
        runs.append(np.array(ours(folder, f"long{repeats}", 1)))
    report("Ten times the length (20 to 200 minutes): time", runs[1][0] / runs[0][0], at_most=11)
    report("Ten times the length: memory", runs[1][1] / runs[0][1], at_most=1.1)


def main():
    heading()
    for section in two_hours, small_files, long_files:
        with tempfile.TemporaryDirectory() as name:
            section(Path(name))
