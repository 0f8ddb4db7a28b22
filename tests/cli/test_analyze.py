import os
import shutil

import numpy as np
import pytest
from adaptive_frontend_apps.cli.main import app

import adaptive_frontend as af
from adaptive_frontend.io.sound_out import write_sound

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


def test_standard_input_is_calibrated_and_analysed(tmp_path):
    with af.DEMO_SPEECH.open("rb") as file:
        run("analyze", "-", "-o", "a.npz", "--input-level-db", 80, "--tuning", "erb", stdin=file, cwd=tmp_path)
    result, samples = af.load(tmp_path / "a.npz"), af.read_audio(af.DEMO_SPEECH)[0]
    assert 10 * np.log10(samples.var()) + result.settings.full_scale_db == pytest.approx(80, abs=0.001)
    np.testing.assert_array_equal(result.power, af.analyze_file(af.DEMO_SPEECH, tuning="erb").power)


def test_the_file_behind_standard_input_is_an_input_too(tmp_path):
    shutil.copy(af.DEMO_SPEECH, tmp_path / "in.flac")
    with (tmp_path / "in.flac").open("rb") as file:
        assert "is an input" in run("aid", "-", "-o", "in.flac", "--audiogram", "N3", stdin=file, cwd=tmp_path, code=1)


def test_a_constant_offset_does_not_count_towards_the_input_level(tmp_path, monkeypatch, speech):
    monkeypatch.chdir(tmp_path)
    for name, sound in ("a.wav", speech[:, None] + [0.3, -0.2]), ("flat.wav", np.full((9999, 2), 0.3)):
        write_sound(name, [sound], 16000, 2, as_float=True)
    app(["analyze", "a.wav", "-o", "a.npz", "--input-level-db", "65"], standalone_mode=False)
    assert af.load("a.npz").settings.full_scale_db == pytest.approx(65 - 10 * np.log10(speech.var()), abs=0.01)
    with pytest.raises(ValueError, match="silent"):
        app(["analyze", "flat.wav", "-o", "a.npz", "--input-level-db", "65"], standalone_mode=False)


@pytest.mark.parametrize(
    ("arguments", "theirs"),
    [
        ("demo", "demo.png"),
        ("analyze in.flac -o a.npz --plot", "a.png"),
        ("analyze in.flac -o labels --format csv", "labels.csv"),
        ("study phones in.flac -o speakers.png", "speakers.csv"),
        ("study fit-curve in.flac -o c.json", "c.png"),
        ("study fit-curve in.flac", "curve.json"),
        ("study simulate", "simulations.png"),
    ],
)
def test_no_command_replaces_a_file_that_nobody_named(tmp_path, monkeypatch, arguments, theirs):
    monkeypatch.chdir(tmp_path)
    shutil.copy(af.DEMO_SPEECH, "in.flac")
    (tmp_path / theirs).write_text("mine")
    with pytest.raises(ValueError, match=f"{theirs} would be replaced"):
        app(arguments.split(), standalone_mode=False)
    assert (tmp_path / theirs).read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["aided.flac", "aided.wav"])
@pytest.mark.parametrize("out", ["aided.npz", "./"])
def test_a_file_that_states_its_scale_is_read_on_it(tmp_path, monkeypatch, speech, name, out):
    monkeypatch.chdir(tmp_path)
    write_sound(name, [speech], 16000, 1, as_float=False, full_scale_db=110)
    for options, expected_db in ([], 110), (["--full-scale-db", "94"], 94):
        app(["analyze", name, "-o", out, *options], standalone_mode=False)
        assert af.load("aided.npz").settings.full_scale_db == expected_db


def test_a_file_of_settings_is_an_input_too(tmp_path):
    (tmp_path / "ear.csv").write_text("Hz,left,right\n250,20,20\n4000,60,60\n")
    options = "-o", "ear.csv", "--tuning", "human", "--audiogram", "ear.csv"
    assert "ear.csv is an input" in run("analyze", af.DEMO_SPEECH, *options, cwd=tmp_path, code=1)


def test_a_trailing_slash_means_a_folder(tmp_path):
    run("analyze", af.DEMO_SPEECH, "-o", "new/", cwd=tmp_path)
    assert af.load(tmp_path / "new/speech.npz").duration == 3.29


def test_gammatone_delays_are_in_the_summary(tmp_path):
    assert "ms by band" in run("analyze", af.DEMO_SPEECH, "-o", tmp_path / "a.mat", "--shape", "gammatone")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.wav -o a.npz", "gone.wav: "),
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
