"""The live hearing aid: its compiled callback on a pretend device, and the command on a real sound server."""

import itertools
import re
import signal
import subprocess
import threading
import time
from contextlib import closing

import numpy as np
import pytest
from adaptive_frontend_apps.audio.duplex import AidSetup, Duplex

import adaptive_frontend as af
from adaptive_frontend.hearing.fitting import Fitting

from ..conftest import COMMAND, run, speech_at, tone
from ..feedback_loop import live_aid, through_callback
from ..rig import wait_for


def test_it_fades_in_and_then_equals_the_offline_aid():
    speech = speech_at(48000)[:144000]
    out = through_callback(live_aid(48000, "N3"), speech)
    offline = af.HearingAid(48000, af.Audiogram.standard("N3"), output_full_scale_db=110, howl_muting=True).process(
        speech
    )
    np.testing.assert_allclose(out[48100:], offline[48100:], atol=1e-7)
    assert np.abs(out[:4800]).max() <= 0.01 * np.abs(offline[:4800]).max()


def test_a_nan_becomes_silence_is_counted_and_passes():
    speech, aid = speech_at(48000)[:144000], live_aid(48000, "N3")
    speech[60000:60010] = 0
    expected = through_callback(live_aid(48000, "N3"), speech)
    speech[60000:60010] = [np.nan, np.inf] * 5
    np.testing.assert_array_equal(through_callback(aid, speech), expected)
    assert aid.bad_samples == 10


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
    process = start_aid("--output-full-scale-db", "110", "--no-feedback-cancellation")
    server.say(np.tile(speech_at(48000), 40))  # a busy machine's dropouts can break the howl for a while
    watchdog = threading.Timer(120, process.kill)
    watchdog.start()
    earlier = list(itertools.takewhile(lambda line: "howling" not in line, process.stdout))
    watchdog.cancel()
    assert process.poll() is None, earlier
    assert "muted" in process.communicate("q\n", timeout=20)[0]


@pytest.fixture
def duplex(server):
    with closing(Duplex(AidSetup(Fitting(af.Audiogram.standard("N3"))))) as running:
        running.start()
        wait_for(lambda: len(running.read()))
        yield running


def test_a_stream_that_stops_by_itself_goes_on(duplex):
    duplex._stream.stop()
    stopped_at = duplex.written
    wait_for(lambda: len(duplex.read()) and duplex.written > stopped_at)
    assert not duplex.failed


def test_the_delay_does_not_stay_long_after_the_program_was_held_up(server):
    def buffering_ms():
        process.stdin.write("b\n")
        process.stdin.flush()
        return float(next(filter(None, (re.search(r"buffering (\S+) ms", line) for line in process.stdout)))[1])

    process = start_aid()
    wait_for(lambda: buffering_ms() < 100)
    process.send_signal(signal.SIGSTOP)
    time.sleep(0.6)
    process.send_signal(signal.SIGCONT)
    time.sleep(1)  # the figure is smoothed, so a backlog needs time to show
    wait_for(lambda: buffering_ms() < 100)
    process.communicate("q\n", timeout=20)
    assert process.returncode == 0


def test_a_dead_server_ends_the_command_with_the_cause(server):
    process = start_aid()
    time.sleep(0.5)
    server.kill()
    assert process.wait(timeout=30) == 1
    assert "has stopped" in process.communicate()[0]
