import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

import adaptive_frontend as af
from adaptive_frontend.analysis import saving
from adaptive_frontend.io import spool
from adaptive_frontend.io.atomic import atomic_write

from .. import definition

ARRAYS = "power", "times", "frequencies", "frame_times", "frame_level_db", "beta", "control", "bandwidths"
TWO_EARS = af.Audiogram([500, 4000], [10, 30], [20, 60])
TUNINGS = {
    "paper": {},
    "human": {"tuning": "human", "audiogram": TWO_EARS, "ear": "right", "outer_ear": True},
    "function": {"tuning": lambda frequency_hz, level_db: frequency_hz / 5 + level_db + 50},
}


@pytest.fixture(params=[(1, "paper"), (2, "paper"), (2, "human"), (1, "function")], ids=str)
def result(request, speech, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(spool, "CHUNK_BYTES", 10_000)
    channels, tuning = request.param
    samples = np.stack([speech, speech[::-1] / 3], 1)[:, :channels]
    return af.analyze(samples, 16000, bands=20, hop=0.01, **TUNINGS[tuning])


def test_npz_opens_with_plain_numpy_and_loads_whole(result, tmp_path):
    result.save(tmp_path / "a.npz")
    loaded = af.load(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as plain:
        for name in ARRAYS:
            np.testing.assert_array_equal(plain[name], getattr(result, name), strict=True)
            np.testing.assert_array_equal(getattr(loaded, name), getattr(result, name))
        assert np.isnan(plain["reference_db"]).all() == (result.reference_db is None)
    np.testing.assert_array_equal(loaded.reference_db, result.reference_db)
    assert (loaded.settings, loaded.duration) == (result.settings, result.duration)


def test_npy_holds_the_power_alone(result, tmp_path):
    result.save(tmp_path / "a.NPY")
    np.testing.assert_array_equal(np.load(tmp_path / "a.NPY"), result.power, strict=True)


@pytest.mark.parametrize("tuning", TUNINGS)
def test_a_loaded_results_settings_repeat_the_analysis(tuning, speech, tmp_path):
    result = af.analyze(speech[:9000], 16000, frequencies=[300, 1234.5], **TUNINGS[tuning])
    result.save(tmp_path / "a.npz")
    again = af.analyze(speech[:9000], 16000, **af.load(tmp_path / "a.npz").settings.keywords())
    np.testing.assert_array_equal(again.power, result.power)


def test_a_stored_function_is_not_stretched_to_other_bands(speech):
    settings = af.analyze(speech[:99], 16000, high=4000, **TUNINGS["function"]).settings
    with pytest.raises(ValueError, match="give its function again"):
        af.FrontEnd(16000, **settings.keywords() | {"high": 6000})


def test_mat_holds_no_integer_that_matlab_would_round_to(speech, tmp_path):
    af.analyze(speech, 16000).save(tmp_path / "a.mat")
    stored = loadmat(tmp_path / "a.mat", mat_dtype=True)
    assert {value.dtype.kind for name, value in stored.items() if not name.startswith("__")} == {"f", "U"}


def test_a_result_too_large_for_mat_is_refused_as_soon_as_that_is_known(speech, tmp_path, monkeypatch):
    saving.check_fits("a.mat", 9 * 3600 * 16000, 16000, 1, af.Settings())
    saving.check_fits("a.npz", 10 * 3600 * 16000, 16000, 1, af.Settings())
    with pytest.raises(ValueError, match="2 GB"):
        saving.check_fits("a.mat", 10 * 3600 * 16000, 16000, 1, af.Settings())

    monkeypatch.setattr(saving, "MAX_MAT_BYTES", 100_000)
    blocks = iter([speech[:16000]] * 50)
    with pytest.raises(ValueError, match="2 GB"):
        saving.write_parts(map(af.FrontEnd(16000).process, blocks), tmp_path / "a.mat")
    assert len(list(blocks)) == 48 and not list(tmp_path.iterdir())


def test_a_part_of_a_stream_keeps_its_times(speech, tmp_path):
    stream = af.FrontEnd(16000)
    for part in stream.process(speech[:10]), stream.process(speech[10:9000]), stream.process(speech[9000:]):
        part.save(tmp_path / "a.npz")
        np.testing.assert_array_equal(af.load(tmp_path / "a.npz").times, part.times)
        np.testing.assert_array_equal(af.load(tmp_path / "a.npz").frame_times, part.frame_times)


def test_mat_and_csv_hold_the_same_numbers(result, tmp_path):
    result.save(tmp_path / "a.mat")
    for name in ARRAYS:
        np.testing.assert_array_equal(loadmat(tmp_path / "a.mat", squeeze_me=True)[name], getattr(result, name))
    result.save(tmp_path / "a.CSV")
    table = np.loadtxt(tmp_path / "a.CSV", delimiter=",", skiprows=1)
    np.testing.assert_allclose(table[:, 5:], result.spl_db.reshape(-1, 20), atol=0.006)
    np.testing.assert_allclose(table[:, 4], result.beta[np.arange(len(result.times)) * 10 // 16].ravel())


def test_format_version_1_still_opens():
    stored = af.load(Path(__file__).with_name("version1.npz"))
    assert (stored.settings.bands, stored.settings.beta, stored.duration) == (2, af.LevelCurve.published(), 0.1)
    np.testing.assert_allclose(stored.spl_db[5:-5, 0], 65, atol=0.1)
    # Two bands would now be widened by the floor; these were not.
    np.testing.assert_allclose(stored.bandwidths, definition.bandwidth(stored.frequencies, stored.beta[:, None]), 1e-6)


@pytest.mark.parametrize("name", ["version2-human.npz", "version2-function.npz"])
def test_format_version_2_still_opens(name):
    path = Path(__file__).with_name(name)
    stored = af.load(path)
    with np.load(path) as plain:
        for array in ARRAYS:
            np.testing.assert_allclose(getattr(stored, array), plain[array], rtol=1e-4)
    assert stored.settings.frequencies == (1000, 2000)
    assert stored.settings.audiogram == TWO_EARS or stored.settings.tuning(2000, 60) == pytest.approx(510)


def _npy(array=None, header=None):
    file = BytesIO()
    np.lib.format.write_array_header_1_0(file, header) if header else np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("power", lambda: _npy(header={"descr": "<f4", "fortran_order": False, "shape": (10**12, 64)}), "claims"),
        ("power", lambda: _npy(np.zeros(10**8, "u1")), "unpack"),
        ("settings", lambda: _npy(np.array([print])), "wrong type"),
        ("settings", lambda: _npy("[]"), "cannot be loaded"),
        ("beta", lambda: _npy(np.zeros(3)), "fit together"),
        ("format_version", lambda: _npy(3), "upgrade"),
    ],
)
def test_a_hostile_npz_is_refused(tmp_path, name, content, cause):
    with (
        zipfile.ZipFile(Path(__file__).with_name("version1.npz")) as good,
        zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as bad,
    ):
        for member in good.namelist():
            bad.writestr(member, content() if member == f"{name}.npy" else good.read(member))
    with pytest.raises(ValueError, match=cause):
        af.load(tmp_path / "a.npz")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "a") as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_loaded_parts_keep_their_stored_bandwidths_whatever_the_filters_are_today(speech, tmp_path):
    stream, loaded = af.FrontEnd(16000, tuning="human", bands=8), []
    parts = [stream.process(speech[:4000]), stream.process(speech[4000:8000])]
    for part in parts:
        part.save(tmp_path / "a.npz")
        with np.load(tmp_path / "a.npz") as stored:
            arrays = dict(stored, bandwidths=2 * part.bandwidths)
        np.savez(tmp_path / "a.npz", **arrays)
        loaded.append(af.load(tmp_path / "a.npz"))
    np.testing.assert_array_equal(
        af.Analysis.concatenate(loaded).bandwidths, 2 * af.Analysis.concatenate(parts).bandwidths
    )
