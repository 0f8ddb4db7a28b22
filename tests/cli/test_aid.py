import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import adaptive_frontend as af

from ..conftest import ROOT, run, tone


def test_the_file_is_aligned_and_its_ceiling_is_full_scale(tmp_path, speech):
    output = run("aid", af.DEMO_SPEECH, "-o", tmp_path / "a.wav", "--audiogram", "n5", "--max-output-db", 100, "--plot")
    expected = af.HearingAid(16000, af.Audiogram.standard("N5"), max_output_db=100).process_whole(speech)
    written = soundfile.read(tmp_path / "a.wav")[0]
    np.testing.assert_allclose(written, expected * 10 ** (-6 / 20), atol=1e-4)
    assert 0.9 < np.abs(written).max() < 1
    assert "RMS 1 is 100.0 dB SPL" in output
    assert (tmp_path / "a.png").stat().st_size > 50_000


@pytest.mark.parametrize("length", [1, 30, 40_000])
def test_input_units_and_a_python_rule(tmp_path, speech, length):
    soundfile.write(tmp_path / "in.wav", speech[:length], 16000)
    (tmp_path / "rule.py").write_text("import json\ndef unity(levels, beta, state, bank): return json.loads('0')")
    run("aid", "in.wav", "-o", "a.wav", "--rule", "rule.py:unity", "--python-rule", "--input-units", cwd=tmp_path)
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav")[0], speech[:length])


def test_unlike_ears_make_a_mono_recording_stereo(tmp_path):
    soundfile.write(tmp_path / "in.wav", tone(1000, 16000, 1, 80), 16000)
    (tmp_path / "ears.csv").write_text("Hz;left;right\n250;0;40\n4000;0;40\n")
    options = "--audiogram", "ears.csv", "--prescription", "half-gain", "--input-level-db", 65
    run("aid", "in.wav", "-o", "a.flac", *options, cwd=tmp_path)
    np.testing.assert_allclose(
        110 + 20 * np.log10(soundfile.read(tmp_path / "a.flac")[0].std(axis=0)), [65, 85], atol=0.3
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o in.flac --audiogram N3", "is an input"),
        ("-o a.wav", "--audiogram"),
        ("-o a.wav --audiogram N9", "N1, N2"),
        ("-o a.mp3 --audiogram N3", "must end in"),
        ("-o a.wav --audiogram N3 --prescription nal-nl2", "nal-r"),
        ("-o a.wav --rule rule.py:other", "defines no other"),
        ("-o a.wav --rule rule.py:fails --python-rule", "KeyError"),
        ("-o a.wav --rule rule.py:fails", "cannot be compiled"),
    ],
)
def test_mistakes_name_the_cause_and_write_nothing(tmp_path, arguments, cause):
    shutil.copy(af.DEMO_SPEECH, tmp_path / "in.flac")
    (tmp_path / "rule.py").write_text("def fails(levels, beta, state, bank): return {}['x']")
    assert cause in run("aid", "in.flac", *arguments.split(), cwd=tmp_path, code=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.flac", "rule.py"]


def example(name):
    path = ROOT / "docs/examples" / name
    assert len(path.read_text().splitlines()) < 30
    return subprocess.check_output([sys.executable, path], text=True)


def test_the_compressor_example_compresses():
    soft, _, loud = map(float, re.findall(r"([\d.]+) out", example("compressor.py")))
    assert 2 < 20 / (loud - soft) < 3.3


def test_the_noise_reducer_example_reduces_noise():
    before, after = map(float, re.findall(r"([\d.]+) dB SNR", example("noise_reducer.py")))
    assert after > before + 3
