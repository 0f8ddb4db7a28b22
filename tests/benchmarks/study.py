"""The study commands on the open corpora."""

import tempfile

from ..conftest import COMMAND, SHARED
from .measure import command, heading, report

SECONDS = {"librispeech": 24.0 * 60, "emodb": 3.1 * 60}
RUNS = (
    ("fit-curve", "librispeech"),
    ("phones", "librispeech"),
    ("compare", "librispeech"),
    ("structure", "librispeech"),
    ("information-rate", "emodb"),
)


def main():
    heading()
    with tempfile.TemporaryDirectory() as folder:
        for name, corpus in RUNS:
            out = f"{folder}/a.json" if name == "fit-curve" else f"{folder}/a.png"
            seconds, memory = command(*COMMAND, "study", name, SHARED / "audio/speech" / corpus, "-o", out, repeats=2)
            target = 100 if name == "fit-curve" else None
            note = f"{seconds:.1f} s, {memory:.0f} MB"
            report(f"`study {name}` on {corpus}", SECONDS[corpus] / seconds, "× real time", at_least=target, note=note)
        seconds, _ = command(*COMMAND, "study", "masking", "-o", f"{folder}/masking.png", repeats=2)
        report("`study masking`", seconds, " s")
