import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.signal import lfilter

import adaptive_frontend as af

from .. import definition
from ..conftest import speech_at, tone


def scipy_band(samples, sample_rate, centre, width):
    def gain_at_edge_db(r):
        return 80 * np.log10(abs((1 - r) / (1 - r * np.exp(1j * np.pi * width / sample_rate))))

    radius = brentq(lambda r: gain_at_edge_db(r) + 10, 0.01, 0.99999, xtol=1e-14)
    dc_pole = np.exp(-2 * np.pi * 5 / sample_rate)
    band = lfilter([1 + dc_pole, -1 - dc_pole], [1, -dc_pole], samples.astype(float))
    for _ in range(4):
        band = lfilter([1 - radius], [1, -radius * np.exp(2j * np.pi * centre / sample_rate)], band)
    return band


@pytest.mark.parametrize("sample_rate", [8000, 16000, 48000, 192000])
def test_each_band_agrees_with_scipy(sample_rate):
    samples = speech_at(sample_rate)[sample_rate // 4 : sample_rate]
    result = af.subbands(samples, sample_rate, shape="gammatone", beta=0.8, bands=37, max_dip_db=None)
    for band, centre in enumerate(result.frequencies):
        expected = scipy_band(samples, sample_rate, centre, definition.bandwidth(centre, 0.8))
        assert np.linalg.norm(result.signals[:, band] - expected) < 1e-4 * np.linalg.norm(expected)


@pytest.mark.parametrize("hop", [0.001, 0.0073, 0.032])
def test_rows_are_the_pooled_band_signals(hop):
    samples, margin = speech_at(44100)[10000:40000], 1500
    signals = af.subbands(np.pad(samples, (0, margin)), 44100, shape="gammatone", beta=0.7).signals
    power = np.pad(np.abs(signals) ** 2 / 2, ((margin, 0), (0, 0)))
    expected = definition.pooled(power, len(samples), 44100, hop, margin)
    assert (
        definition.error_db(af.analyze(samples, 44100, shape="gammatone", beta=0.7, hop=hop).power, expected, 100)
        < 0.01
    )


def test_beta_comes_from_the_last_complete_frame(speech):
    gabor, gammatone = af.analyze(speech, 16000), af.analyze(speech, 16000, shape="gammatone")
    np.testing.assert_array_equal(gammatone.beta, [0.87, *gabor.beta[:-1]])


def test_no_sample_depends_on_later_input(speech):
    changed = np.concatenate([speech[:9001], 30 * speech[9001:]])
    a, b = (af.SubbandStream(16000, shape="gammatone").process(x) for x in (speech, changed))
    np.testing.assert_array_equal(a[:9001], b[:9001])
    assert (a[9001] != b[9001]).any()


def test_a_centred_tone_passes_changes_of_beta_untouched():
    stream = af.SubbandStream(48000, shape="gammatone")
    levels = []
    for i, block in enumerate(np.split(tone(stream.frequencies[55], 48000, 1), 10)):
        stream.reference_db = 60 if i % 2 else 110
        levels.append(20 * np.log10(np.abs(stream.process(block)[:, 55]) / np.sqrt(2)) + 94)
    np.testing.assert_allclose(np.concatenate(levels[1:]), 65, atol=0.05)  # the ripple is the negative frequency


@pytest.mark.parametrize("sample_rate", [8000, 192000])
def test_a_burst_dies_away_without_denormals(sample_rate):
    stream = af.SubbandStream(sample_rate, shape="gammatone", bands=16)
    stream.process(np.random.default_rng(0).normal(size=2000))
    for _ in range(4):
        parts = np.abs(stream.process(np.zeros(sample_rate)).view(np.float32))
        assert not ((parts > 0) & (parts < np.finfo(np.float32).tiny)).any()
    assert parts.max() < 1e-12
