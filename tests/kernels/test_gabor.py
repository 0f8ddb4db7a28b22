"""The fast kernel against the plain float64 definition."""

import numpy as np
import pytest

import adaptive_frontend as af

from .. import definition
from ..conftest import speech_at

HOPS = 0.001, 0.002, 0.004, 0.010, 0.016, 0.032


def assert_near_definition(samples, sample_rate, hops=HOPS, law=None, **settings):
    results = [af.analyze(samples, sample_rate, hop=hop, max_dip_db=None, **(law or {}), **settings) for hop in hops]
    first = results[0]
    expected = definition.gabor_cochleagrams(samples, sample_rate, first.frequencies, first.beta, hops, **(law or {}))
    for result, plain in zip(results, expected, strict=True):
        assert definition.error_db(result.power, plain) < 0.2, result.settings


@pytest.mark.parametrize("sample_rate", [8000, 16000, 44100, 48000])
def test_bundled_speech(sample_rate):
    assert_near_definition(speech_at(sample_rate)[: 2 * sample_rate], sample_rate)


@pytest.mark.parametrize("name", ["speech/vctk/p227/p227_002", "speech/emodb/03/03a01Nc", "music/solo_trumpet"])
def test_other_recordings(shared, name):
    samples, sample_rate = af.read_audio(shared / f"audio/{name}.flac")
    assert_near_definition(samples[: 2 * sample_rate], sample_rate)


@pytest.mark.parametrize("seed", range(12))
def test_random_settings(seed):
    rng = np.random.default_rng(seed)
    sample_rate = int(rng.choice([8000, 11025, 16000, 22050, 32000, 96000]))
    samples = speech_at(sample_rate)[int(0.4 * sample_rate) : int(rng.uniform(0.9, 1.3) * sample_rate)]
    assert_near_definition(
        samples,
        sample_rate,
        hops=[rng.uniform(0.001, 0.032)],
        law={"q0": rng.uniform(1, 6), "min_bandwidth": rng.uniform(40, 400)},
        bands=int(rng.integers(3, 50)),
        low=rng.uniform(50, 400),
        high=rng.uniform(0.2, 0.49) * sample_rate,
        beta=af.LevelCurve([-30, -5], rng.uniform(0.3, 1.6, 2)),
    )


@pytest.mark.parametrize("sample_rate", [16000, 44100])
def test_band_signals_match_the_definition(sample_rate):
    samples = speech_at(sample_rate)[sample_rate // 4 : sample_rate + 13]
    result, betas = af.subbands(samples, sample_rate, bands=21, max_dip_db=None), af.analyze(samples, sample_rate).beta
    expected = np.stack([2 * definition.gabor_band(samples, sample_rate, f, betas) for f in result.frequencies], 1)
    assert result.signals.dtype == np.complex64
    assert np.linalg.norm(result.signals - expected) < 10 ** (-60 / 20) * np.linalg.norm(expected)
