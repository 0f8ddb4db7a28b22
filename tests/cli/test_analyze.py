import os
import shutil

import numpy as np
import pytest

import adaptive_frontend as af

from ..conftest import run


def test_demo_draws_its_picture(tmp_path):
    assert "0.64 to 0.87" in run("demo", cwd=tmp_path)
    assert (tmp_path / "demo.png").stat().st_size > 50_000


def test_one_file_gives_the_librarys_result_a_picture_and_a_track(tmp_path):
    af.LevelCurve([-30, 0], [1.1, 0.5]).save(tmp_path / "c.json")
    options = "--plot", "--csv", "t.csv", "--bands", 40, "--curve", "c.json", "--reference-db", "max"
    output = run(
        "analyze",
        af.DEMO_SPEECH,
        "-o",
        "new/a.npz",
        *options,
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    expected = af.analyze_file(af.DEMO_SPEECH, bands=40, beta=af.LevelCurve([-30, 0], [1.1, 0.5]), reference_db="max")
    np.testing.assert_array_equal(af.load(tmp_path / "new/a.npz").power, expected.power)
    track = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)
    for column, values in (
        ("time_s", expected.frame_times),
        ("level_db", expected.frame_level_db),
        ("beta", expected.beta),
    ):
        np.testing.assert_allclose(track[column], values, atol=1e-3)
    assert "3.29 s" in output
    assert f"{expected.reference_db:.1f} dB SPL" in output
    assert (tmp_path / "new/a.png").exists()


def test_a_trailing_slash_means_a_folder(tmp_path):
    run("analyze", af.DEMO_SPEECH, "-o", "new/", cwd=tmp_path)
    assert af.load(tmp_path / "new/speech.npz").duration == 3.29


def test_gammatone_delays_are_in_the_summary(tmp_path):
    assert "ms by band" in run("analyze", af.DEMO_SPEECH, "-o", tmp_path / "a.mat", "--shape", "gammatone")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.wav -o a.npz", "gone.wav: No such file"),
        ("in.npz -o in.npz", "is an input"),
        ("in.npz -o a.wav", "must end in .npz"),
        ("in.npz -o a.csv --csv a.csv", "two outputs"),
        ("in.npz -o a.npz --hop 4", "hop must"),
        ("in.npz -o a.npz --curve x", "--curve x"),
        ("in.npz -o new/../in.npz", "is an input"),
        ("in.npz -o -", "standard output"),
        ("in.npz - -o new", "standard input"),
        ("in.npz -o a.npz --input-level-db 65 --full-scale-db 94", "not both"),
        ("in.npz", "-o"),
    ],
)
def test_mistakes_name_the_cause_and_change_nothing(tmp_path, arguments, cause):
    shutil.copy(af.DEMO_SPEECH, tmp_path / "in.npz")
    assert cause in run("analyze", *arguments.split(), cwd=tmp_path, code=1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [af.DEMO_SPEECH.read_bytes()]
