import numpy as np
import pytest
from scipy.signal import istft, stft

import adaptive_frontend as af

from ..conftest import speech_at, tone


def level_db(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)) + 1e-30)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize(
    ("sample_rate", "shape", "settings"),
    [
        (16000, (200_001,), {}),
        (44100, (50_000, 2), {"tuning": "erb", "shape": "gammatone", "hop": 0.0073}),
        (8000, (1,), {"hop": 0.032}),
        (8000, (9000, 1), {"bands": 1, "hop": 0.001}),
        (48000, (3000,), {"frequencies": [20, 20.1, 23999]}),
    ],
)
def test_a_mask_of_ones_gives_the_input_back(sample_rate, shape, settings):
    samples = noise(*shape) + 0.5
    out = af.apply_mask(
        samples, sample_rate, np.ones_like(af.analyze(samples, sample_rate, **settings).power), **settings
    )
    assert out.shape == shape
    assert out.dtype == np.float32
    assert level_db(out - samples) < level_db(samples) - 110


@pytest.mark.parametrize("shape", ["gabor", "gammatone"])
def test_an_ideal_mask_comes_near_that_of_a_short_time_fourier_transform(speech, shape):
    hiss = noise(len(speech)) * speech.std()
    s, n = (stft(x, nperseg=512)[2] for x in (speech, hiss))
    theirs = istft((s + n) * abs(s) ** 2 / (abs(s) ** 2 + abs(n) ** 2), nperseg=512)[1][: len(speech)]
    s, n = (af.analyze(x, 16000, tuning="erb", shape=shape).power for x in (speech, hiss))
    ours = af.apply_mask(speech + hiss, 16000, s / (s + n), tuning="erb", shape=shape)
    assert level_db(ours - speech) < level_db(theirs - speech) + 1.5


@pytest.mark.parametrize("middle", [177, 707, 2828])
def test_an_octave_is_turned_down_and_its_neighbours_are_not(middle):
    grid = af.analyze(np.zeros(16000), 16000, tuning="erb")
    gains = np.where(np.abs(np.log2(grid.frequencies / middle)) <= 0.5, 0.01, 1)
    for frequency, expected_db in (middle, -40), (middle / 2, 0), (middle * 2, 0):
        samples = tone(frequency, 16000, 1)
        out = af.apply_mask(samples, 16000, np.tile(gains, (len(grid.power), 1)), tuning="erb")
        assert level_db(out[4000:12000]) - level_db(samples[4000:12000]) == pytest.approx(expected_db, abs=0.2)


@pytest.mark.parametrize(("sample_rate", "hop"), [(16000, 0.004), (22050, 0.01), (8000, 0.001)])
def test_a_random_mask_does_what_a_plain_evaluation_does(sample_rate, hop):
    """Several blocks long, so that their seams count."""
    samples, settings = noise(9 * sample_rate), {"hop": hop, "bands": 12}
    grid = af.analyze(samples, sample_rate, **settings)
    mask = np.random.default_rng(1).uniform(size=grid.power.shape)
    size = 2 * len(samples)
    spectrum, place = (
        np.fft.rfft(samples, size),
        np.interp(np.fft.rfftfreq(size, 1 / sample_rate), grid.frequencies, range(12)),
    )
    rows = np.arange(len(samples)) / sample_rate / hop
    rows = np.floor(rows) + np.sin(np.pi / 2 * (rows % 1)) ** 2
    expected = sum(
        np.fft.irfft(spectrum * np.cos(np.pi / 2 * np.clip(place - band, -1, 1)) ** 2)[: len(samples)]
        * np.interp(rows, np.arange(len(mask)), mask[:, band])
        for band in range(12)
    )
    assert np.abs(af.apply_mask(samples, sample_rate, mask, **settings) - expected).max() < 0.01


@pytest.mark.parametrize("shape", ["gabor", "gammatone"])
def test_a_mask_drawn_round_a_burst_keeps_it(shape):
    """At 200 Hz, a gammatone shows the burst 14 ms late."""
    burst = np.pad(tone(200, 16000, 0.03) * np.hanning(480), 8000)
    power = af.analyze(burst, 16000, tuning="erb", shape=shape).power
    loud_rows = power.sum(axis=1) > 0.1 * power.sum(axis=1).max()
    out = af.apply_mask(burst, 16000, np.tile(loud_rows[:, None], 64), tuning="erb", shape=shape)
    assert level_db(out - burst) < level_db(burst) - 20


def test_channels_have_their_own_masks_or_share_one():
    mono = (speech_at(8000)[:8000] * 32767).astype(np.int16)
    stereo, mask = np.stack([mono, mono[::-1]], axis=1), np.random.default_rng(2).uniform(size=(250, 2, 64))
    np.testing.assert_array_equal(af.apply_mask(stereo, 8000, mask)[:, 1], af.apply_mask(mono[::-1], 8000, mask[:, 1]))
    np.testing.assert_array_equal(af.apply_mask(stereo, 8000, mask[:, 1])[:, 0], af.apply_mask(mono, 8000, mask[:, 1]))


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (np.ones((64, 250)), "mask.T"),
        (np.ones((100, 64)), r"shape \(250, 64\).*settings"),
        (np.full((250, 64), -20), "-20 at row 0.*gain_db"),
        (np.full((250, 64), np.nan), "nan at row 0"),
        (np.ones((250, 64), complex), "real"),
    ],
)
def test_a_bad_mask_is_refused(mask, message):
    with pytest.raises(ValueError, match=message):
        af.apply_mask(np.zeros(16000), 16000, mask)
