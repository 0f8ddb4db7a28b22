"""`python -m tests.plugin.wine PYTHON.EXE` runs the Windows VST3 in pedalboard under wine, and compares it with Python.

PYTHON.EXE is a Windows Python that has pedalboard. docs/plugins.md says how to get one.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from adaptive_frontend_apps.plugin.export import export

from .chains import AWKWARD_NAME, CHAIN, DEFAULT_AID, EVERYTHING, error_db, in_python, speech

RATE, DELAY = 48000, 192
IN_WINE = """
import sys, numpy, pedalboard
plugin = pedalboard.load_plugin(sys.argv[1])
if "depth2_db" in plugin.parameters:
    plugin.parameters["depth2_db"].raw_value = 0.75
sound = numpy.load("in.npy")
plugin(sound, 48000)
reopened = pedalboard.load_plugin(sys.argv[1])
reopened.raw_state = plugin.raw_state
numpy.savez("out.npz", sound=reopened(sound, 48000), name=reopened.name)
"""


def main(python):
    worst_db = -np.inf
    for label, fitting in ("the default aid", DEFAULT_AID), ("a rule and a stage", CHAIN), ("everything", EVERYTHING):
        with tempfile.TemporaryDirectory() as folder:
            exported = export(fitting, "vst3", Path(folder), name=AWKWARD_NAME, target="windows-x64")
            sound = speech(RATE, 2 * fitting.microphones) / 6
            np.save(Path(folder, "in.npy"), np.ascontiguousarray(sound.T))
            # wine 8's own C library lacks functions that numpy needs, and its Python wants pipes for all three streams.
            done = subprocess.run(
                ["wine", python, "-c", IN_WINE, f"Z:{exported.library}".replace("/", "\\")],
                cwd=folder,
                env=os.environ | {"WINEDLLOVERRIDES": "ucrtbase=n,b", "WINEDEBUG": "-all"},
                input=b"",
                capture_output=True,
            )
            if done.returncode:
                return done.stderr.decode(errors="replace")
            out = dict(np.load(Path(folder, "out.npz")))
        controls = {"depth2_db": 15} if fitting.rules else {}
        expected = in_python(fitting, np.pad(sound, ((0, DELAY), (0, 0))), RATE, controls, full_scale_db=110)[DELAY:]
        difference_db = error_db(out["sound"].T[:, :2], expected)
        assert out["name"] == AWKWARD_NAME
        print(f"{label}: {difference_db:.0f} dB")
        worst_db = max(worst_db, difference_db)
    return 0 if worst_db < -90 else "over -90 dB"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
