"""The directional microphone, on plane waves in a free field."""

import numpy as np
import pytest
from scipy.signal import welch

import adaptive_frontend as af

from ..conftest import random_blocks, speech_at
from .test_processor import level_db


def from_angle(sound, degrees, sample_rate, spacing=0.012):
    """At the front and the rear microphone. 0° is straight ahead."""
    later = spacing * np.cos(np.radians(degrees)) / 343
    turn = np.exp(-2j * np.pi * np.fft.rfftfreq(len(sound), 1 / sample_rate) * later)
    return np.stack([sound, np.fft.irfft(np.fft.rfft(sound) * turn, len(sound))], 1)


def directional(sample_rate):
    return af.Processor(sample_rate, microphones=2, before=af.directional_microphone())


def gains_db(sound, out, sample_rate, low, high):
    frequencies, (before, after) = welch(np.array([sound, out])[:, sample_rate // 2 :], sample_rate, nperseg=512)
    return 10 * np.log10(after / before)[(frequencies >= low) & (frequencies <= high)]


@pytest.mark.parametrize("sample_rate", [16000, 24000, 44100, 48000, 96000])
@pytest.mark.parametrize("degrees", [180, 120, 100])
@pytest.mark.parametrize("source", ["speech", "noise"])
def test_a_source_behind_falls_by_15_db(sample_rate, degrees, source):
    noise = np.random.default_rng(0).normal(0, 0.03, 2 * sample_rate)
    sound = speech_at(sample_rate) if source == "speech" else noise
    out = directional(sample_rate).process_whole(from_angle(sound, degrees, sample_rate))
    assert gains_db(sound, out, sample_rate, 500, 4000).max() < -15


@pytest.mark.parametrize("sample_rate", [16000, 48000, 96000])
def test_speech_from_the_front_stays_while_noise_from_behind_goes(sample_rate):
    speech = speech_at(sample_rate)
    alone = directional(sample_rate).process_whole(from_angle(speech, 0, sample_rate))
    assert np.abs(gains_db(speech, alone, sample_rate, 150, 6000)).max() < 2
    assert level_db(alone) == pytest.approx(level_db(speech), abs=1)
    both = from_angle(speech, 0, sample_rate) + from_angle(speech[::-1], 120, sample_rate)
    rest = (directional(sample_rate).process_whole(both) - alone)[sample_rate:]
    assert level_db(rest) < level_db(speech[::-1][sample_rate:]) - 10


def test_microphone_noise_in_a_quiet_room_is_not_raised():
    hiss = np.random.default_rng(0).normal(0, 10 ** ((30 - 94) / 20), (48000, 2))
    assert level_db(directional(48000).process(hiss)) < 31


def test_with_no_directionality_it_is_the_front_microphone(speech):
    processor = directional(16000)
    processor.parameters["directionality"] = 0
    np.testing.assert_allclose(processor.process_whole(from_angle(speech, 180, 16000)), speech, atol=1e-7)


def test_any_split_gives_the_same_output(speech):
    both, processor = from_angle(speech, 140, 16000), directional(16000)
    parts = [processor.process(block) for block in random_blocks(both, np.random.default_rng(0))]
    np.testing.assert_array_equal(np.concatenate(parts), directional(16000).process(both))
