"""The vector layer, and the tables that are laid out for its width."""

import os
import subprocess
import sys

import numba
import numpy as np

import adaptive_frontend as af
from adaptive_frontend.kernels.vector_math import log2
from adaptive_frontend.kernels.vectors import WIDTH, load, store

SETTINGS = [{"bands": 45}, {"hop": 0.01}]
ANALYSE = f"""
import sys, numpy as np, adaptive_frontend as af
np.savez(sys.argv[2], *(af.analyze(np.load(sys.argv[1]), 16000, **each).power for each in {SETTINGS}))
"""


def test_a_processor_with_narrower_vectors_gives_the_same_rows(speech, tmp_path):
    np.save(tmp_path / "in.npy", speech[:16000])
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", ANALYSE, tmp_path / "in.npy", tmp_path / "out.npz"], env=generic, check=True)
    with np.load(tmp_path / "out.npz") as narrow:
        for power, settings in zip(narrow.values(), SETTINGS, strict=True):
            expected = af.analyze(speech[:16000], 16000, **settings).power
            np.testing.assert_allclose(power, expected, rtol=1e-3, atol=1e-9 * expected.max())


def test_log2_is_within_its_stated_error():
    @numba.njit
    def take_logarithms(values):
        for i in range(0, len(values), WIDTH):
            store(values, i, log2(load(values, i)))

    values = np.geomspace(2**-4, 2**4, 4096, dtype=np.float32)
    expected = np.log2(values, dtype=float)
    take_logarithms(values)
    np.testing.assert_allclose(values, expected, rtol=0, atol=3e-6)
