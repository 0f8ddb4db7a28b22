"""The noise reducer, judged by the waveform's distance from the clean speech."""

import numpy as np
import pytest

import adaptive_frontend as af

from ..conftest import random_blocks, speech_at, tone


def snr_db(speech, sound):
    return 20 * np.log10(speech.std() / (sound - speech).std())


def in_white_noise(speech):
    return speech + np.random.default_rng(0).normal(0, speech.std() * 10 ** (-5 / 20), len(speech))


@pytest.mark.parametrize("silence_seconds", [0, 0.2, 0.41, 3])
@pytest.mark.parametrize("rate", [16000, 48000])
def test_it_gains_5_db_within_2_s_of_the_noise_starting(rate, silence_seconds):
    speech, silence = np.tile(speech_at(rate), 2), np.zeros(round(silence_seconds * rate))
    noisy = in_white_noise(speech)
    out = af.Processor(rate, noise_reduction_db=12).process_whole(np.r_[silence, noisy])[len(silence) :]
    for judged in slice(2 * rate, 3 * rate), slice(2 * rate, None):
        assert snr_db(speech[judged], out[judged]) > snr_db(speech[judged], noisy[judged]) + 5


def test_clean_speech_is_left_nearly_alone(speech):
    assert snr_db(speech, af.Processor(16000, noise_reduction_db=12).process_whole(speech)) > 25


@pytest.mark.parametrize("frequency", [440, 3000])
def test_a_held_tone_is_not_taken_for_noise(frequency):
    sound = tone(frequency, 16000, 3, 70) + np.random.default_rng(0).normal(0, 10 ** (-64 / 20), 48000)
    out = af.Processor(16000, noise_reduction_db=12).process(sound)
    assert 20 * np.log10(out[-8000:].std() / sound.std()) == pytest.approx(0, abs=0.5)


def test_the_setting_is_the_deepest_cut_and_can_be_moved_while_it_runs():
    noise = np.random.default_rng(0).normal(0, 0.01, 48000)
    processor = af.Processor(16000)
    for depth_db in 6, 3, 0:
        processor.noise_reduction_db = depth_db
        cut_db = 20 * np.log10(noise.std() / processor.process(noise)[32000:].std())
        assert cut_db == pytest.approx(depth_db, abs=0.6)


def test_any_split_gives_the_same_output(speech):
    noisy = in_white_noise(speech)
    whole, split = (af.Processor(16000, noise_reduction_db=12) for _ in range(2))
    parts = [split.process(block) for block in random_blocks(noisy, np.random.default_rng(1))]
    np.testing.assert_array_equal(np.concatenate(parts), whole.process(noisy))
