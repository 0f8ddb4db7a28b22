"""What tones and clicks through the running stream say about the filters."""

import numpy as np
import pytest

import adaptive_frontend as af

from .. import definition
from ..conftest import streamed, tone


def steady_db(stream, frequency):
    stream.reset()
    return stream.process(tone(frequency, stream.sample_rate, 0.25)).spl_db[25:50].mean(axis=0)


@pytest.mark.parametrize(("shape", "tolerance"), [("gabor", 0.02), ("gammatone", 0.03)])
@pytest.mark.parametrize("sample_rate", [16000, 44100])
@pytest.mark.parametrize("beta", [0.3, 0.64, 0.87, 1.2])
def test_bandwidths_follow_the_law_and_centred_tones_read_their_level(beta, sample_rate, shape, tolerance):
    stream = af.FrontEnd(sample_rate, beta=beta, shape=shape, max_dip_db=None)
    np.testing.assert_allclose(stream.frequencies, definition.centres(sample_rate))
    measured = 0
    for band, centre in enumerate(stream.frequencies):
        width = definition.bandwidth(centre, beta)
        if centre < width or centre + width > sample_rate / 2:
            continue
        assert steady_db(stream, centre)[band] == pytest.approx(65, abs=0.1)
        offsets = width * np.array([0.56, 0.52, 0.48, 0.44])
        edges = [
            np.interp(55, [steady_db(stream, centre + side * x)[band] for x in offsets], offsets) for side in (-1, 1)
        ]
        assert sum(edges) == pytest.approx(width, rel=tolerance)
        measured += 1
    assert measured >= 58


@pytest.mark.parametrize("shape", ["gabor", "gammatone"])
@pytest.mark.parametrize("sample_rate", [8000, 11025, 22050, 96000, 192000])
@pytest.mark.parametrize("bands", [1, 17, 200])
def test_any_rate_and_number_of_bands_reads_a_tone(sample_rate, bands, shape):
    stream = af.FrontEnd(sample_rate, bands=bands, low=200, shape=shape)
    for band in {0, bands // 2, bands * 7 // 8}:
        assert steady_db(stream, stream.frequencies[band])[band] == pytest.approx(65, abs=0.1)


def test_a_click_keeps_its_time_for_an_hour_at_44100():
    stream, second = af.FrontEnd(44100, bands=4, low=1000, beta=0.7), np.zeros(44100, np.float32)
    click = second.copy()
    click[22138] = 1  # halfway between two rows, where their balance is most sensitive to its time
    for elapsed in range(3601):
        part = stream.process(click if elapsed in (0, 3600) else second)
        if elapsed in (0, 3600):
            centroids = part.times @ part.power / part.power.sum(axis=0)
            np.testing.assert_allclose(centroids, elapsed + 22138 / 44100, atol=2e-5)
            loud = part.frame_times[part.frame_level_db.argmax()]
            assert loud <= elapsed + 22138 / 44100 < loud + 0.016


def test_dc_reaches_no_gabor_band():
    assert af.analyze(np.ones(16000), 16000).spl_db[10:-10].max() < 94 - 100


def test_gammatone_delays_are_reported_and_not_removed():
    """A slow envelope arrives one group delay late."""
    stream = af.FrontEnd(16000, shape="gammatone", beta=0.7, hop=0.001)
    time = np.arange(8000) / 16000
    for band in 5, 30, 55:
        stream.reset()
        result = streamed(stream, [tone(stream.frequencies[band], 16000, 0.5) * np.exp(-(((time - 0.25) / 0.05) ** 2))])
        arrival = np.average(result.times, weights=result.power[:, band]) - 0.25
        assert arrival == pytest.approx(result.delays(0.7)[band], rel=0.03)
    assert not af.FrontEnd(16000).delays(0.7).any()
