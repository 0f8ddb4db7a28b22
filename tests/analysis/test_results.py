import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

import adaptive_frontend as af
from adaptive_frontend.io import spool
from adaptive_frontend.io.atomic import atomic_write

ARRAYS = "power", "times", "frequencies", "frame_times", "frame_level_db", "beta", "reference_db"


@pytest.fixture(params=[1, 2])
def result(request, speech, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(spool, "CHUNK_BYTES", 10_000)
    return af.analyze(np.stack([speech, speech[::-1] / 3], 1)[:, : request.param], 16000, bands=20, hop=0.01)


def test_npz_opens_with_plain_numpy_and_loads_whole(result, tmp_path):
    result.save(tmp_path / "a.npz")
    loaded = af.load(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as plain:
        for name in ARRAYS:
            np.testing.assert_array_equal(plain[name], getattr(result, name), strict=True)
            np.testing.assert_array_equal(getattr(loaded, name), getattr(result, name))
    assert (loaded.settings, loaded.duration) == (result.settings, result.duration)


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
