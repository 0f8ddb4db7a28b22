"""The fast kernel against the plain float64 definition."""

import numpy as np
import pytest
from scipy.ndimage import maximum_filter1d
from scipy.signal import chirp
from scipy.signal.windows import tukey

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


@pytest.mark.parametrize("sample_rate", [16000, 44100])
def test_beside_a_click_the_error_is_a_small_share_of_the_click(sample_rate):
    """A click at the very edge of a row's window gives it a sliver of power, which a coarse grid gets wrong."""
    clicks = np.zeros(sample_rate // 2)
    clicks[np.arange(12) * sample_rate // 23] = 1
    results = [af.analyze(clicks, sample_rate, hop=hop) for hop in HOPS]
    expected = definition.gabor_cochleagrams(clicks, sample_rate, results[0].frequencies, results[0].beta, HOPS)
    for result, plain in zip(results, expected, strict=True):
        loudest_nearby = maximum_filter1d(plain, 3, axis=0)
        error, heard = np.abs(result.power - plain), plain > 1e-6 * plain.max()
        assert (error < 0.015 * loudest_nearby)[heard].all(), result.settings.hop
        assert result.power[plain < 1e-10 * plain.max()].max(initial=0) < 1e-8 * plain.max()


@pytest.mark.parametrize("sample_rate", [16000, 48000, 192000])
def test_a_sweep_leaves_no_alias(sample_rate):
    """It passes every frequency that halving the rate or a short transform could fold into a band."""
    time = np.arange(sample_rate) / sample_rate
    sweep = chirp(time, 20, 1, sample_rate / 2, "logarithmic") * tukey(sample_rate, 0.02)
    result = af.analyze(sweep, sample_rate, beta=0.8)
    (plain,) = definition.gabor_cochleagrams(sweep, sample_rate, result.frequencies[::7], result.beta, [0.004])
    assert result.power[:, ::7][plain < 1e-8].max() < 1e-7
    assert definition.error_db(result.power[:, ::7], plain) < 0.2


@pytest.mark.parametrize("seed", range(6))
def test_band_signals_with_random_settings(seed):
    """Very wide bands reach past DC and Nyquist."""
    rng = np.random.default_rng(seed)
    sample_rate = int(rng.choice([8000, 11025, 22050, 48000]))
    samples, centres = rng.normal(size=3000), np.sort(rng.uniform(0.002, 0.499, rng.integers(1, 20))) * sample_rate
    law, beta = {"q0": 0.5 * 10 ** rng.uniform(0, 1), "min_bandwidth": rng.uniform(30, 400)}, rng.uniform(0.3, 1.6)
    result = af.subbands(samples, sample_rate, frequencies=centres, beta=beta, **law)
    for signal, centre in zip(result.signals.T, centres, strict=True):
        expected = 2 * definition.gabor_band(samples, sample_rate, centre, result.beta, **law)
        assert np.linalg.norm(signal - expected) < 10 ** (-60 / 20) * np.linalg.norm(expected)
