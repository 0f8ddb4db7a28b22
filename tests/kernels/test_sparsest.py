import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import adaptive_frontend as af

from ..conftest import speech_at


@pytest.mark.parametrize("sample_rate", [8000, 16000, 44100])
def test_clicks_get_the_lowest_beta_and_a_high_tone_the_highest(sample_rate):
    clicks = np.zeros(sample_rate // 2)
    clicks[np.round((np.arange(31) + 0.5) * 0.016 * sample_rate).astype(int)] = 1
    assert np.median(af.analyze(clicks, sample_rate, beta="sparsest").beta) == 0.3
    whistle = np.sin(2 * np.pi * 2800 * np.arange(sample_rate // 2) / sample_rate)
    assert np.median(af.analyze(whistle, sample_rate, beta="sparsest").beta) == 1.6


def test_it_finds_the_minimum_of_a_plain_evaluation(speech):
    betas, time = np.arange(0.3, 1.61, 0.05), np.arange(256) / 16000
    f, tau = (
        grid.reshape(-1, 1) for grid in np.meshgrid(np.arange(1025, 6500, 50), np.arange(0.002125, 0.014, 0.00025))
    )
    frames = sosfilt(butter(8, 1500, "high", fs=16000, output="sos"), speech)[: 200 * 256].reshape(-1, 256)
    costs = []
    for beta in betas:
        sigma = np.sqrt(np.log(10) / 2) / np.pi * 2 * (f / 1000) ** beta / f
        atoms = np.exp(-((time - tau) ** 2) / (4 * sigma**2) + 2j * np.pi * f * time)
        atoms *= 10 ** (2.5 * np.log2(f / 1000) / 20) / np.linalg.norm(atoms, axis=1, keepdims=True)
        costs.append(np.abs(atoms @ frames.T).sum(axis=0))
    chosen = af.analyze(speech, 16000, beta="sparsest").beta[:200]
    excess = [
        np.interp(beta, betas, cost) / cost.min() - 1 for beta, cost in zip(chosen, np.transpose(costs), strict=True)
    ]
    assert np.mean(excess) < 0.001


def test_silence_keeps_the_previous_beta_and_gain_changes_nothing(speech):
    samples = np.concatenate([np.zeros(512), speech[10240:20480], np.zeros(2560)])
    beta = af.analyze(samples, 16000, beta="sparsest").beta
    assert (beta[:2] == 0.75).all()
    assert (beta[-10:] == beta[-11]).all()
    np.testing.assert_array_equal(af.analyze(samples / 128, 16000, beta="sparsest").beta, beta)


def test_the_rate_hardly_matters():
    low, high = (af.analyze(speech_at(rate), rate, beta="sparsest").beta for rate in (16000, 48000))
    assert np.median(np.abs(low - high)) <= 0.03
