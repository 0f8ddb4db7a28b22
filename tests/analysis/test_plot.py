import numpy as np
import pytest

import adaptive_frontend as af
from adaptive_frontend.analysis.overview import MAX_COLUMNS, Thinned

from ..conftest import random_blocks


def test_panels_share_the_time_axis_and_show_the_result(speech, tmp_path):
    result = af.analyze(speech, 16000)
    *panels, _colour_bar = result.plot(tmp_path / "a.pdf", samples=speech).axes
    assert [panel.get_xlim() for panel in panels] == [pytest.approx((0, 3.29))] * 4
    np.testing.assert_allclose(panels[1].images[0].get_array(), result.spl_db.T, atol=1e-3)
    np.testing.assert_allclose(panels[3].patches[0].get_data().values, result.beta)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("shape", [(1,), (999, 2), (999, 6)])
def test_silent_short_and_many_channel_results_can_be_drawn(shape, tmp_path):
    af.analyze(np.zeros(shape), 16000).plot(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_thinning_in_blocks_equals_thinning_at_once():
    rng = np.random.default_rng(0)
    values, thinned = rng.normal(size=(50_001, 2)), Thinned(np.add)
    for block in random_blocks(values, rng):
        thinned.add(block)
    assert len(thinned.values) <= MAX_COLUMNS
    np.testing.assert_allclose(thinned.means, [run.mean(axis=0) for run in np.split(values, thinned.edges[1:-1])])
