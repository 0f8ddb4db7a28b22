"""The tuning options, through the command."""

import numpy as np
import pytest

import adaptive_frontend as af
from adaptive_frontend.io.sound_out import write_sound

from ..conftest import run, speech_at


def test_the_human_ear_with_an_audiogram_from_a_file(tmp_path):
    (tmp_path / "ears.csv").write_text("Hz,left,right\n500,10,20\n4000,30,60\n")
    options = "--tuning Human --audiogram ears.csv --ear Right --outer-ear --frequencies 500,2000 --csv track.csv"
    run("analyze", af.DEMO_SPEECH, "-o", "a.npz", *options.split(), cwd=tmp_path)
    audiogram = af.Audiogram([500, 4000], [20, 60])
    expected = af.analyze_file(
        af.DEMO_SPEECH, tuning="human", audiogram=audiogram, outer_ear=True, frequencies=[500, 2000]
    )
    np.testing.assert_array_equal(af.load(tmp_path / "a.npz").power, expected.power)
    track = np.loadtxt(tmp_path / "track.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(track[:, 5:], expected.bandwidths, atol=0.006)


def test_a_folder_is_analysed_with_a_function_from_a_file(tmp_path):
    (tmp_path / "law.py").write_text("def law(frequency_hz, level_db):\n    return 100 + frequency_hz / 6 + level_db\n")
    (tmp_path / "in").mkdir()
    for name in "ab":
        write_sound(tmp_path / f"in/{name}.wav", [speech_at(8000)[:4000]], 8000, 1, as_float=True)
    run("analyze", "in", "-o", "out", "--tuning", "law.py:law", cwd=tmp_path)
    result = af.load(tmp_path / "out/a.npz")
    expected = 100 + result.frequencies / 6 + result.frame_level_db.round()[:, None]
    np.testing.assert_allclose(result.bandwidths, expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"), [("--audiogram N3", 'it is for "human"'), ("--frequencies 500,1k", "frequencies must")]
)
def test_a_wrong_option_names_the_cause(options, cause, tmp_path):
    assert cause in " ".join(run("analyze", af.DEMO_SPEECH, "-o", tmp_path / "a.npz", *options.split(), code=1).split())
