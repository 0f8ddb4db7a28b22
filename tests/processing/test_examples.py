import re
import runpy

from ..conftest import ROOT


def test_the_neural_mask_example_reduces_noise(capsys):
    runpy.run_path(ROOT / "docs/examples/neural_mask.py", run_name="__main__")
    before, after = map(float, re.findall(r"([\d.]+) dB SNR", capsys.readouterr().out))
    assert after > before + 3
