import numpy as np
import pytest
from adaptive_frontend_apps.live.measuring import steady_level_dbfs
from scipy.signal import lfilter

from ..conftest import tone


def test_a_tone_or_a_steady_noise_can_calibrate():
    assert steady_level_dbfs(tone(1000, 48000, 2, 74), 48000) == pytest.approx(-20, abs=0.01)
    for seed in range(20):
        rumbling = lfilter([1], [1, -0.95], np.random.default_rng(seed).normal(size=96000))
        assert steady_level_dbfs(rumbling, 48000) == pytest.approx(-10 * np.log10(1 - 0.95**2), abs=0.3)


def test_no_two_seconds_of_speech_can(speech):
    for start in range(0, len(speech) - 32000, 2000):
        with pytest.raises(ValueError, match="not speech"):
            steady_level_dbfs(speech[start : start + 32000], 16000)
