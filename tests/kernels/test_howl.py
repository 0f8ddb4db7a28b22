"""Howl muting, in the live callback at its default settings."""

import itertools

import numpy as np
import pytest
from scipy.signal import chirp

import adaptive_frontend as af

from ..conftest import random_blocks, tone
from ..feedback_loop import (
    AUDIOGRAMS,
    amplitude,
    band_pass_path,
    depths_db,
    dips_db,
    howl_seconds,
    in_a_room,
    live_aid,
    noise,
    powers,
    random_audiogram,
    random_howl,
    through_callback,
)

RATES, PRESCRIPTIONS = (16000, 24000, 48000), ("balanced", "camfit")
LISTENERS = [*AUDIOGRAMS, *(random_audiogram(np.random.default_rng(seed)) for seed in range(3))]


def setups():
    """Rate, audiogram, prescription and canceller, without end. There are 11 listeners, so every mix comes round."""
    return zip(itertools.cycle(LISTENERS), itertools.cycle(itertools.product(PRESCRIPTIONS, (True, False), RATES)))


@pytest.mark.parametrize("cancelling", [True, False])
@pytest.mark.parametrize("prescription", PRESCRIPTIONS)
def test_howl_ends_within_one_and_a_half_seconds(prescription, cancelling):
    seconds = [
        random_howl(seed, rate, listener, prescription, feedback_cancellation=cancelling)[0]
        for seed, (listener, rate) in enumerate(itertools.product(LISTENERS, RATES))
    ]
    assert np.count_nonzero(seconds) >= 10  # so many of the paths did howl
    assert max(seconds) <= 1.5


@pytest.mark.parametrize("cancelling", [True, False])
def test_howl_through_a_sound_cards_100_ms_ends(cancelling):
    seconds = [
        random_howl(seed, 16000, listener, "balanced", (0.1, 0.1), feedback_cancellation=cancelling)[0]
        for seed, listener in enumerate(LISTENERS)
    ]
    assert 0 < max(seconds) <= 2.5


@pytest.mark.parametrize("cancelling", [True, False])
@pytest.mark.parametrize("feedback", [3.0, 30.0, 300.0])
def test_howl_that_clips_the_microphone_ends(feedback, cancelling):
    speech = in_a_room(af.DEMO_SPEECH, 48000, 4)
    out = through_callback(live_aid(48000, "N3", feedback_cancellation=cancelling), speech, feedback)
    assert howl_seconds(out, live_aid(48000, "N3").process(speech), 48000) <= 1.5


@pytest.mark.parametrize("cancelling", [True, False])
def test_howl_through_bluetooths_delay_ends(cancelling):
    seconds = [
        random_howl(seed, 16000, listener, "balanced", (0.15, 0.3), 8, feedback_cancellation=cancelling)[0]
        for seed, listener in enumerate(LISTENERS)
    ]
    assert 0 < max(seconds) <= 5


@pytest.mark.parametrize("cancelling", [True, False])
@pytest.mark.parametrize("delay", [0.01, 0.05, 0.2])
def test_howl_in_a_reverberant_room_is_muted(delay, cancelling):
    path = band_pass_path(1, 16000, delay, ringing=0.04) * amplitude(10)
    aid = live_aid(16000, "N3", feedback_path=path, feedback_cancellation=cancelling)
    aid.process(in_a_room(af.DEMO_SPEECH, 16000, 15))
    assert aid.howled


def test_howl_above_the_top_band_is_muted():
    path = np.pad(np.hanning(48) * np.cos(2 * np.pi * np.arange(48) / 3), (240, 0))  # +21 dB, around 16 kHz alone
    aid = live_aid(48000, "N3", feedback_path=path, feedback_cancellation=False)
    aid.process(noise(48000, 2, 30))
    assert aid.howled


def test_howl_in_one_ear_mutes_both():
    aid = live_aid(16000, af.Audiogram([250, 8000], [0, 0], [60, 60]), channels=2, feedback_cancellation=False,
                   feedback_path=band_pass_path(2, 16000, 0.005) / 3)  # fmt: skip
    out = aid.process(np.repeat(in_a_room(af.DEMO_SPEECH, 16000, 3)[:, None], 2, axis=1))
    assert aid.howled
    assert not out[-8000:].any()


def test_howl_that_starts_after_a_long_loud_sound_is_muted_as_soon():
    aid = live_aid(16000, "N4", feedback_cancellation=False)
    through_callback(aid, noise(16000, 15, 70))
    assert not aid.howled
    through_callback(aid, noise(16000, 1.5, 70), feedback=3.0)
    assert aid.howled


def test_no_recording_at_80_db_mutes_it(shared):
    paths = sorted((shared / "audio").rglob("*.flac"))
    assert len(paths) > 200
    for path, (listener, (prescription, cancelling, rate)) in zip(paths, setups(), strict=False):
        aid = live_aid(rate, listener, prescription, feedback_cancellation=cancelling)
        through_callback(aid, in_a_room(path, rate, level_db=80))
        assert not aid.howled, (path.name, listener, prescription, cancelling, rate)


def test_no_tone_mutes_it_whether_steady_or_in_beeps():
    rng = np.random.default_rng(0)
    for listener, (prescription, cancelling, rate) in itertools.islice(setups(), 24):
        sound = tone(rng.uniform(200, 7000), rate, 3, rng.uniform(50, 95))
        beeps = sound * (np.arange(len(sound)) / rate % rng.uniform(0.45, 0.8) < 0.4)
        aid = live_aid(rate, listener, prescription, feedback_cancellation=cancelling)
        through_callback(aid, np.concatenate([sound, beeps]))
        assert not aid.howled, (listener, prescription, cancelling, rate)


@pytest.mark.parametrize("cancelling", [True, False])
def test_no_sound_that_repeats_mutes_it(cancelling):
    time, rng = np.arange(20 * 16000) / 16000, np.random.default_rng(0)
    sounds = {
        "a drum machine": np.resize(rng.normal(size=8000) * np.exp(-time[:8000] / 0.075), len(time)),
        "a looped word": np.resize(in_a_room(af.DEMO_SPEECH, 16000)[8000:20000], len(time)),
        "a siren": np.sin(2 * np.pi * 1000 * (time + 0.1 * np.sin(3 * time))),
        "sweeps": chirp(time % 10, 100, 10, 7000, "log"),
        "clicks": np.resize(np.eye(696)[0], len(time)),
        "beats": tone(1000, 16000, 20) + tone(1007, 16000, 20),
    }
    for name, sound in sounds.items():
        aid = live_aid(16000, "N3", feedback_cancellation=cancelling)
        aid.process(sound / sound.std() * amplitude(75 - 94))
        assert not aid.howled, name


def test_a_steady_tone_gets_few_dips_and_slight_ones():
    out = af.Processor(16000, howl_muting=True).process(tone(1000, 16000, 30, 80))
    dips = depths_db(80 - 94 - 10 * np.log10(powers(out[160:], 16000, 0.001)))
    assert 1 <= len(dips) <= 8
    assert max(dips) < 4.5


@pytest.mark.parametrize(("cancelling", "most_a_minute"), [(True, 1), (False, 8)])
def test_speech_gets_few_dips(shared, cancelling, most_a_minute):
    paths = sorted((shared / "audio/speech/librispeech").rglob("*.flac"))[::4]
    speech = np.concatenate([in_a_room(path, 16000) for path in paths])
    assert len(dips_db(speech, feedback_cancellation=cancelling)) / (len(speech) / 16000 / 60) < most_a_minute


@pytest.mark.parametrize("as_a_host_does", [False, True])
def test_there_is_a_way_back(as_a_host_does):
    aid, quiet = live_aid(16000, "N3", feedback_cancellation=False), noise(16000, 2, 55)
    through_callback(aid, quiet, feedback=3.0)
    assert aid.howled
    assert not aid.process(quiet).any()  # it stays muted though the path has gone
    if as_a_host_does:  # which writes only the control
        for mute in 1, 0:
            aid.machine.panel.mute = mute
            aid.process(quiet[:64])
    else:
        aid.mute = False
    assert aid.process(quiet)[-1000:].all()
    assert not aid.howled


def test_any_split_into_blocks_dips_and_mutes_alike():
    speech, path = in_a_room(af.DEMO_SPEECH, 22050, 3), band_pass_path(3, 22050, 0.01) * amplitude(-5)
    whole, split = (live_aid(22050, "N3", feedback_path=path, feedback_cancellation=False) for _ in range(2))
    out = np.concatenate([split.process(block) for block in random_blocks(speech, np.random.default_rng(0))])
    np.testing.assert_array_equal(out, whole.process(speech))
    assert split.howled


def test_it_follows_the_canceller_unless_it_is_given():
    path = 1000 * band_pass_path(4, 16000, 0.01)
    for settings, mutes in [
        ({}, False),
        ({"feedback_cancellation": True}, True),
        ({"feedback_cancellation": True, "howl_muting": False}, False),
        ({"howl_muting": True}, True),
    ]:
        processor = af.Processor(16000, feedback_path=path, **settings)
        processor.process(noise(16000, 3, 40))
        assert processor.howled == mutes, settings
