import io

import pytest

import adaptive_frontend as af
from adaptive_frontend.io.sound_out import write_sound

from ..conftest import tone


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_a_file_is_analysed_on_the_scale_that_it_notes(tmp_path, name):
    write_sound(tmp_path / name, [tone(1000, 16000, 0.16, 60)], 16000, 1, as_float=False, full_scale_db=110)
    for source in tmp_path / name, io.BytesIO((tmp_path / name).read_bytes()):
        assert af.analyze_file(source).frame_level_db == pytest.approx(76, abs=0.01)
    assert af.analyze_file(tmp_path / name, full_scale_db=94).frame_level_db == pytest.approx(60, abs=0.01)
