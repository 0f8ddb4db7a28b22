"""The live hearing aid: its compiled callback on a pretend device, and the command on a real sound server."""

import subprocess
import threading
import time

import numpy as np
import pytest
from adaptive_frontend_apps.audio.exchange import exchange, linked
from adaptive_frontend_apps.audio.portaudio import compiled_callback
from adaptive_frontend_apps.audio.ring import new_ring

import adaptive_frontend as af

from ..conftest import COMMAND, run, speech_at, tone


def new_aid(audiogram="N3", **settings):
    return af.HearingAid(48000, af.Audiogram.standard(audiogram), channels=1, output_full_scale_db=110, **settings)


def through_callback(aid, sound, feedback=0.0):
    """With `feedback`, the output reaches the microphone again 10 ms later."""
    aid.fade_in()
    block, _ = linked(aid, new_ring(1000))
    out, times, call = np.zeros(len(sound) + 480, np.float32), np.zeros(3), compiled_callback(exchange).ctypes
    for start in range(0, len(sound) - 95, 96):
        heard = (sound[start : start + 96] + feedback * out[start : start + 96]).astype(np.float32)
        assert call(heard.ctypes.data, out[start + 480 :].ctypes.data, 96, times.ctypes.data, 0, block.ctypes.data) == 0
    return out[480:], aid


def test_it_fades_in_and_then_equals_the_offline_aid():
    speech = speech_at(48000)[:144000]
    out, offline = through_callback(new_aid(), speech)[0], new_aid().process(speech)
    np.testing.assert_allclose(out[48100:], offline[48100:], atol=1e-7)
    assert np.abs(out[:4800]).max() <= 0.01 * np.abs(offline[:4800]).max()


def test_a_nan_becomes_silence_is_counted_and_passes():
    speech, aid = speech_at(48000)[:144000], new_aid()
    speech[60000:60010] = 0
    expected = through_callback(new_aid(), speech)[0]
    speech[60000:60010] = [np.nan, np.inf] * 5
    np.testing.assert_array_equal(through_callback(aid, speech)[0], expected)
    assert aid.bad_samples == 10


@pytest.mark.parametrize("prescription", ["camfit", "nal-r"])
@pytest.mark.parametrize("feedback", [1.0, 3.0, 30.0])
def test_howl_mutes_it(feedback, prescription):
    out, aid = through_callback(
        new_aid(prescription=prescription, howl_muting=True), np.tile(speech_at(48000), 2) / 3, feedback
    )
    assert aid.howled
    assert not out[-48000:].any()


@pytest.mark.parametrize(
    "name", ["speech/vctk/p225/p225_003", "noise/babble_16_talkers_mixed", "noise/kitchen_doing_the_dishes"]
)
@pytest.mark.parametrize("level_db", [65, 80])
def test_speech_and_noise_do_not(shared, name, level_db):
    from scipy.signal import resample_poly

    samples, rate = af.read_audio(shared / f"audio/{name}.flac")
    sound = resample_poly(samples[: 8 * rate], 48000, rate)
    assert not through_callback(new_aid("N4", howl_muting=True), sound / sound.std() * 10 ** ((level_db - 94) / 20))[
        1
    ].howled


def test_no_headphones_means_no_sound(server):
    output = run("aid", "--live", "--audiogram", "N3", input="n\n", code=1)
    assert all(words in output for words in ("headphones", "level at the ear is unknown", "20 dB down"))


def start_aid(*options):
    command = [*COMMAND, "aid", "--live", "--audiogram", "N3", *options]
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    process.stdin.write("y\n")
    process.stdin.flush()
    assert any("q quit" in line for line in process.stdout)
    return process


@pytest.mark.parametrize(("options", "below_db"), [((), 110 + 20), (("--output-full-scale-db", "115"), 115)])
def test_the_loop_gives_the_prescribed_gain(server, tmp_path, options, below_db):
    process = start_aid("--prescription", "nal-r", *options)
    with server.overhear(tmp_path / "heard"):
        server.say(tone(1000, 48000, 3, 50)).wait()
    report = process.communicate("q\n", timeout=20)[0]
    heard = np.fromfile(tmp_path / "heard", np.float32)
    pieces = heard[: len(heard) // 960 * 960].reshape(-1, 480, 2).std(axis=1)
    np.testing.assert_allclose(20 * np.log10(np.percentile(pieces, 75, axis=0)) + below_db, 50 + 19.65, atol=1)
    assert process.returncode == 0
    assert "buffering" in report
    assert "dropouts" in report


def test_a_real_loop_from_output_to_input_is_muted(server):
    server.run("pactl", "set-default-sink", "room").wait()
    process = start_aid("--output-full-scale-db", "110")
    server.say(speech_at(48000))
    watchdog = threading.Timer(30, process.kill)
    watchdog.start()
    assert any("howl" in line for line in process.stdout)
    watchdog.cancel()
    assert "muted" in process.communicate("q\n", timeout=20)[0]


def test_a_dead_server_ends_the_command_with_the_cause(server):
    process = start_aid()
    time.sleep(0.5)
    server.kill()
    assert process.wait(timeout=30) == 1
    assert "has stopped" in process.communicate()[0]
