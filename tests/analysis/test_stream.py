"""Streaming, channels, and input that is odd or bad."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import adaptive_frontend as af

from ..conftest import random_blocks, speech_at, streamed, tone

FIELDS = "power", "times", "frame_times", "frame_level_db", "beta", "control", "bandwidths"


def assert_same(a, b):
    for name in FIELDS:
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), strict=True)


def random_case(seed):
    rng = np.random.default_rng(seed)
    sample_rate = int(rng.choice([8000, 16000, 22050, 44100, 48000, 192000]))
    samples = speech_at(sample_rate)[sample_rate // 4 : int(rng.uniform(0.4, 1) * sample_rate)]
    settings = {"shape": ["gabor", "gammatone"][seed % 2], "bands": int(rng.integers(1, 70))}
    settings |= {"hop": rng.choice([0.001, 0.004, 0.0071, 0.032])} | ({"beta": "sparsest"} if seed % 8 > 5 else {})
    return rng, sample_rate, np.stack([samples, samples[::-1] / 9], 1) if seed % 3 == 0 else samples, settings


@pytest.mark.parametrize("seed", range(24))
def test_any_split_gives_the_same_rows(seed):
    rng, sample_rate, samples, settings = random_case(seed)
    whole = af.analyze(samples, sample_rate, **settings)
    stream = af.FrontEnd(sample_rate, reference_db=whole.reference_db, **settings)
    for _ in range(2):
        assert_same(streamed(stream, random_blocks(samples, rng)), whole)
        stream.reset()


@pytest.mark.parametrize("seed", range(12))
def test_any_split_gives_the_same_band_signals(seed):
    rng, sample_rate, samples, settings = random_case(seed)
    whole = af.subbands(samples, sample_rate, **settings)
    stream = af.SubbandStream(sample_rate, **whole.settings.keywords())
    buffer = np.empty((3000, *whole.signals.shape[1:]), np.complex64)
    parts = [stream.process(block, buffer).copy() for block in random_blocks(samples, rng)]
    np.testing.assert_array_equal(np.concatenate([*parts, stream.flush()])[stream.delay_samples :], whole.signals)


@pytest.mark.parametrize("settings", [{}, {"shape": "gammatone"}, {"beta": "sparsest"}], ids=str)
def test_band_signals_come_with_the_track_that_analyze_gives(settings, speech):
    samples = speech[4000:12100]
    rows, signals = af.analyze(samples, 16000, **settings), af.subbands(samples, 16000, **settings)
    for name in "frame_times", "frame_level_db", "beta", "bandwidths":
        np.testing.assert_array_equal(getattr(signals, name), getattr(rows, name))


@pytest.mark.parametrize("kind", [af.FrontEnd, af.SubbandStream])
def test_a_second_thread_is_refused_and_the_stream_stays_right(kind, speech):
    stream, block = kind(16000, bands=20), speech[8000:9000]

    class Intruding:
        """Is read inside `process`, and has another thread use the stream just then."""

        def __array__(self, dtype=None, copy=None):
            with ThreadPoolExecutor(1) as pool:
                for call in pool.submit(stream.process, block), pool.submit(stream.flush), pool.submit(stream.reset):
                    assert "another thread" in str(call.exception())
            return block

    got, expected = stream.process(Intruding()), kind(16000, bands=20).process(block)
    np.testing.assert_array_equal(getattr(got, "power", got), getattr(expected, "power", expected))


@pytest.mark.parametrize("kind", [af.FrontEnd, af.SubbandStream])
def test_a_setting_cannot_be_assigned_to_no_effect(kind):
    with pytest.raises(AttributeError, match="beta"):
        kind(16000).beta = 0.5


def test_a_numpy_boolean_is_a_boolean():
    assert af.FrontEnd(16000, tuning="human", outer_ear=np.True_).settings.outer_ear is True


def test_a_copy_of_a_stream_goes_on_alike(speech):
    stream = af.FrontEnd(16000)
    stream.process(speech[:9000])
    assert_same(copy.deepcopy(stream).process(speech[9000:]), stream.process(speech[9000:]))


def test_only_consecutive_parts_of_one_bank_are_joined(speech):
    def parts(samples=speech, sample_rate=16000, **settings):
        stream = af.FrontEnd(sample_rate, **settings)
        return [stream.process(samples[i : i + 4000]) for i in (0, 4000, 8000)]

    a, b, c = parts()
    assert af.Analysis.concatenate([b, c]).times[0] == b.times[0]
    assert len(af.Analysis.concatenate([a, parts(reference_db=50)[1]]).power) == len(a.power) + len(b.power)
    for wrong, cause in [
        ([a, c], "not consecutive"),
        ([b, a], "not consecutive"),
        ([a, a], "not consecutive"),
        ([a, parts(q0=2.001)[1]], "q0 differs"),
        ([a, parts(sample_rate=16001)[1]], "sample rates"),
        ([a, parts(np.stack([speech, speech], 1))[1]], "channels"),
    ]:
        with pytest.raises(ValueError, match=cause):
            af.Analysis.concatenate(wrong)


def test_envelope_and_fine_structure_of_a_modulated_tone():
    envelope, carrier = 1 + 0.5 * np.sin(np.arange(8000) / 200), tone(2000, 16000, 0.5, 94) / np.sqrt(2)
    result = af.subbands(envelope * carrier, 16000, bands=1, low=2000, high=2000)
    np.testing.assert_allclose(result.envelope[200:-200, 0], envelope[200:-200], atol=0.002)
    np.testing.assert_allclose(result.fine_structure[200:-200, 0], carrier[200:-200], atol=0.002)


def test_a_wrong_buffer_is_refused():
    for out in np.empty((9, 64), np.complex64), np.empty((10, 64), complex), np.empty((64, 10), np.complex64).T:
        with pytest.raises(ValueError, match="out must"):
            af.SubbandStream(16000).process(np.zeros(10), out)


def test_channels_are_analysed_alone(speech):
    channels = np.stack([speech, -speech, speech[::-1] / 50, 0 * speech], 1)
    together = af.analyze(channels, 16000)
    for i, channel in enumerate(channels.T):
        alone = af.analyze(channel, 16000)
        np.testing.assert_array_equal(together.power[:, i], alone.power)
        np.testing.assert_array_equal(together.beta[:, i], alone.beta)
        assert together.reference_db[i] == alone.reference_db


def test_integer_pcm_and_any_layout_read_as_floats(speech):
    expected, pcm = af.analyze(speech, 16000), (speech * 32768).astype(np.int16)
    frozen = np.frombuffer(speech.tobytes(), np.float32)
    for form in pcm, pcm.astype(np.int32) << 16, pcm.astype(">i2"), speech.tolist(), speech.repeat(2)[::2], frozen:
        assert_same(af.analyze(form, 16000), expected)


@pytest.mark.parametrize("shape", ["gabor", "gammatone"])
@pytest.mark.parametrize("hop", [0.001, 0.004, 0.032])
@pytest.mark.parametrize("length", [1, 2, 64, 65, 255, 256, 257, 16000])
def test_short_and_silent_input_gives_finite_results(length, hop, shape):
    for samples in np.zeros(length), np.random.default_rng(0).normal(size=length) * 1e11:
        result = af.analyze(samples, 16000, hop=hop, shape=shape)
        assert result.power.shape == (-(-length // round(hop * 16000)), 64)
        assert result.beta.shape == (-(-length // 256),)
        assert np.isfinite([*result.spl_db.ravel(), *result.frame_level_db, result.reference_db]).all()


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.r_[np.zeros(8000), np.nan], r"NaN at 0\.5000 s"),
        (np.r_[0, np.inf], "inf"),
        (np.r_[0, 1e300], "limit"),
        (np.zeros((2, 16000)), "transposed"),
        (np.zeros((1, 100)), "transposed"),
        (np.zeros((400, 300)), "300 channels"),
        (np.zeros((5, 2, 2)), "shape"),
        (np.zeros(0), "empty"),
        (np.zeros(9, complex), "complex"),
        ([1, 2, 3], "int64"),
        ("speech.wav", "samples"),
    ],
)
def test_bad_samples_name_the_cause(samples, cause):
    with pytest.raises(ValueError, match=cause):
        af.analyze(samples, 16000)


@pytest.mark.parametrize(
    "setting",
    [
        {"bands": 0}, {"bands": 2.5}, {"bands": 10**9}, {"low": 8000}, {"high": 8000}, {"hop": 4}, {"q0": -1},
        {"min_bandwidth": 0}, {"shape": "mel"}, {"full_scale_db": np.nan}, {"reference_db": "loud"},
        {"reference_db": [70, 80]}, {"beta": 2}, {"beta": "fast"}, {"beta": None}, {"n_mels": 4},
    ],
    ids=str,
)  # fmt: skip
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        af.analyze(np.zeros(99), 16000, **setting)


def test_limits_of_rate_and_table_memory():
    for sample_rate in 16, 7999, 384001, "16000":
        with pytest.raises(ValueError, match="sample_rate"):
            af.FrontEnd(sample_rate)
    with pytest.raises(ValueError, match="MB of filter tables"):
        every_beta = af.LevelCurve([-30, 0], [1.6, 0.3])
        af.FrontEnd(192000, bands=2048, high=90000, q0=50, min_bandwidth=5, max_dip_db=None, beta=every_beta)


def test_a_refused_block_leaves_the_stream_as_it_was(speech):
    stream = af.FrontEnd(16000)
    with pytest.raises(ValueError, match="transposed"):
        stream.process(np.zeros((2, 256)))
    first = stream.process(speech[:5000])
    for bad in np.r_[np.zeros(999), np.nan], np.zeros((10, 2)):
        with pytest.raises(ValueError, match="block"):
            stream.process(bad)
    with pytest.raises(ValueError, match="reference_db"):
        stream.reference_db = "max"
    joined = af.Analysis.concatenate([first, streamed(stream, [speech[5000:]])])
    assert_same(joined, af.analyze(speech, 16000, reference_db=76))
    assert len(stream.flush().power) == 0
    with pytest.raises(ValueError, match="reset"):
        stream.process(speech)


def test_an_excerpt_of_an_open_file_is_analysed_as_its_samples_are(speech):
    with af.DEMO_SPEECH.open("rb") as file:
        excerpt = af.analyze_file(file, offset=0.5, duration=1.25)
    assert_same(excerpt, af.analyze(speech[8000:28000], 16000))
