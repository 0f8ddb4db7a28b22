"""Reading audio files, against soundfile's bare read of the same file."""

import tempfile
from functools import partial

import numpy as np
import soundfile

import adaptive_frontend as af

from .measure import SECONDS, best_time, heading, recording, report

FORMS = ("WAV", "PCM_16"), ("WAV", "PCM_24"), ("FLAC", "PCM_16")
LONG_SECONDS = 600


def main():
    heading()
    with tempfile.TemporaryDirectory() as folder:
        for form, subtype in FORMS:
            name = f"{subtype.removeprefix('PCM_')}-bit {form}"
            for seconds in SECONDS, LONG_SECONDS:
                path = f"{folder}/sound"
                soundfile.write(path, np.resize(recording(16000), seconds * 16000), 16000, subtype, format=form)
                ours = best_time(partial(af.read_audio, path))
                theirs = best_time(partial(soundfile.read, path, dtype="float32"))
                note = f"{seconds / ours:,.0f}× real time"
                report(f"`read_audio`, {seconds} s of {name}, against soundfile", theirs / ours, note=note)
            last_second = best_time(partial(af.read_audio, path, offset=LONG_SECONDS - 1))
            report(f"Its last second, against the whole {name} file", ours / last_second, at_least=10)
