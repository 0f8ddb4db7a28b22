import sys

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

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


def test_without_beta_the_last_panel_shows_each_bands_widening(speech):
    result = af.analyze(speech, 16000, tuning=lambda frequency_hz, level_db: 500 + 5 * level_db)
    widening = result.plot().axes[2].images[0].get_array()
    np.testing.assert_allclose(widening, np.tile(result.frame_level_db.round(), (64, 1)), atol=1e-3)
    assert len(af.analyze(speech, 16000, tuning="erb").plot().axes) == 3  # the cochleagram, its colours, the level


def test_the_cochleagram_goes_into_the_users_axes(speech):
    result, (left, right) = af.analyze(speech, 16000), Figure().subplots(1, 2)
    assert result.plot(ax=right) is right
    np.testing.assert_allclose(right.images[0].get_array(), result.spl_db.T, atol=1e-3)
    assert not left.images
    with pytest.raises(ValueError, match="ax must be 1"):
        result.plot(ax=[left, right])


def test_a_notebook_shows_the_figure_once(speech, monkeypatch):
    """It shows a cell's value by `_repr_mimebundle_`, and then every figure that pyplot still holds."""
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    pyplot.switch_backend("agg")
    figure = af.analyze(speech[:4000], 16000).plot()
    assert pyplot.fignum_exists(figure.number)
    assert figure._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")
    assert not pyplot.fignum_exists(figure.number)


@pytest.mark.parametrize(("shape", "tuning"), [((1,), "paper"), ((999, 2), "human"), ((999, 6), "paper")])
def test_silent_short_and_many_channel_results_can_be_drawn(shape, tuning, tmp_path):
    af.analyze(np.zeros(shape), 16000, tuning=tuning).plot(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_thinning_in_blocks_equals_thinning_at_once():
    rng = np.random.default_rng(0)
    values, thinned = rng.normal(size=(50_001, 2)), Thinned(np.add)
    for block in random_blocks(values, rng):
        thinned.add(block)
    assert len(thinned.values) <= MAX_COLUMNS
    np.testing.assert_allclose(thinned.means, [run.mean(axis=0) for run in np.split(values, thinned.edges[1:-1])])
