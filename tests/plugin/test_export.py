"""Exported libraries: in lilv's hosts, through openMHA's entry points, and from C."""

import ctypes
import os
import platform
import re
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
from adaptive_frontend_apps.plugin.description import uri_for
from adaptive_frontend_apps.plugin.export import export

import adaptive_frontend as af
from adaptive_frontend.hearing.fitting import Fitting

from ..conftest import ROOT, random_blocks, run, speech_at
from ..rig import require

N3 = af.Audiogram.standard("N3")
NAME = 'Aid "x" \\ */ ??/ > . %s $(y) é'
RULE_FILE = ROOT / "docs/examples/noise_reducer.py"


@pytest.fixture(scope="module", autouse=True)
def _tools():
    require("cc", "readelf", "lv2apply", "lv2info", "lv2_validate", "sord_validate")


@pytest.fixture(scope="module")
def rule():
    return af.GainRule(runpy.run_path(RULE_FILE)["reduce_noise"])


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lv2")
    export(Fitting(N3), "lv2", folder, name=NAME)
    run(
        "export-plugin",
        "--format",
        "lv2",
        "-o",
        folder,
        "--name",
        "Quiet",
        "--rule",
        f"{RULE_FILE}:reduce_noise",
        "--rate",
        44100,
    )
    return folder


def stereo_speech(sample_rate):
    speech = speech_at(sample_rate)[: 2 * sample_rate]
    return np.stack([speech, 8 * speech[::-1]], 1)  # the right ear reaches the limiter


def error_db(out, expected):
    return 20 * np.log10(np.linalg.norm(out - expected) / np.linalg.norm(expected) + 1e-20)


def lilv(bundles, *command):
    return subprocess.run(
        list(map(str, command)), env=os.environ | {"LV2_PATH": str(bundles)}, capture_output=True, text=True
    )


def lv2apply(bundles, name, samples, sample_rate, tmp_path, **controls):
    soundfile.write(tmp_path / "in.wav", samples, sample_rate, "FLOAT")
    options = [word for pair in controls.items() for word in ("-c", *pair)]
    uri = f"{uri_for(name)}#{'mono' if samples.ndim == 1 else 'stereo'}"
    done = lilv(bundles, "lv2apply", "-i", tmp_path / "in.wav", "-o", tmp_path / "out.wav", *options, uri)
    return done.stderr if done.returncode else soundfile.read(tmp_path / "out.wav")[0]


@pytest.mark.parametrize("stereo", [False, True])
@pytest.mark.parametrize(("name", "sample_rate"), [(NAME, 16000), (NAME, 48000), (NAME, 96000), ("Quiet", 44100)])
def test_lv2apply_gives_the_python_output(bundles, rule, tmp_path, name, sample_rate, stereo):
    samples = stereo_speech(sample_rate)[:, slice(None) if stereo else 0]
    python = af.HearingAid(sample_rate, N3) if name == NAME else af.Processor(sample_rate, rule)
    expected = python.process(samples) * 10 ** ((94 - 110) / 20)
    assert error_db(lv2apply(bundles, name, samples, sample_rate, tmp_path), expected) < -90


def test_lv2_controls(bundles, tmp_path):
    speech = speech_at(16000)
    out = lv2apply(bundles, NAME, speech, 16000, tmp_path, full_scale_db=88, reference_db=60, output_gain_db=-6)
    assert (
        error_db(out, af.HearingAid(16000, N3, full_scale_db=88, reference_db=60).process(speech) * 10 ** (-28 / 20))
        < -90
    )
    out = lv2apply(bundles, NAME, speech, 16000, tmp_path, adaptive=0, fixed_beta=0.87)
    assert error_db(out, af.HearingAid(16000, N3, reference_db=200).process(speech) * 10 ** (-16 / 20)) < -90
    speech[9000] = np.nan
    out = lv2apply(bundles, NAME, speech, 16000, tmp_path, bypass=1)
    np.testing.assert_allclose(out[64:], np.nan_to_num(speech[:-64]) * 10 ** (-16 / 20), atol=1e-7)
    assert np.abs(lv2apply(bundles, NAME, 999 * speech, 16000, tmp_path, bypass=1, output_gain_db=20)).max() <= 1


def test_another_rate_is_refused_with_a_message(bundles, tmp_path):
    assert "not one of 16000, 24000" in lv2apply(bundles, NAME, np.zeros(99), 22050, tmp_path)


def test_bundles_validate_keep_their_name_and_need_only_libc_and_libm(bundles):
    assert f"{NAME} (mono)" in lilv(bundles, "lv2info", f"{uri_for(NAME)}#mono").stdout
    assert len(list(bundles.iterdir())) == 2
    for bundle in bundles.iterdir():
        assert "Found 0 errors" in lilv(bundles, "lv2_validate", *bundle.glob("*.ttl")).stdout
        linked = subprocess.check_output(["readelf", "-d", *bundle.glob("*.so")], text=True)
        assert set(re.findall(r"Shared library: \[(\w+)", linked)) == {"libc", "libm"}


C_PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include "adaptive_frontend.h"

extern void *__libc_malloc(size_t);
static int allocations;
void *malloc(size_t size) { allocations++; return __libc_malloc(size); }

static float sound[48000], noise[48000];

int main(void) {
    af_processor *one = af_create(48000, 1, NULL), *other = af_create(48000, 1, NULL);
    size_t length = fread(sound, sizeof *sound, 48000, stdin);
    for (size_t i = 0; i < length; i++) noise[i] = rand() / (float)RAND_MAX;
    af_process(one, (const float *[]){noise}, (float *[]){noise}, 1, 999);
    af_reset(one);
    allocations = 0;
    for (size_t at = 0, size; at < length; at += size) {
        size = rand() % 300;
        if (size > length - at) size = length - at;
        af_process(one, (const float *[]){sound + at}, (float *[]){sound + at}, 1, size);
        af_set(other, AF_OUTPUT_GAIN_DB, size % 20);
        af_process(other, (const float *[]){noise + at}, (float *[]){noise + at}, 1, size);
    }
    if (allocations || af_get(one, AF_LATENCY) != 192 || af_set(one, AF_OUTPUT_GAIN_DB, 99) != -1) return 1;
    fwrite(sound, sizeof *sound, length, stdout);
    af_destroy(one);
    af_destroy(other);
}
"""


@pytest.mark.parametrize("native", [False, True])
def test_from_c_in_place_in_any_blocks_beside_another_instance_with_no_allocation(tmp_path, rule, native):
    folder = export(Fitting(N3, (rule, rule)), "c", tmp_path, name="aid", rates=[48000], native=native).folder
    (folder / "main.c").write_text(C_PROGRAM)
    subprocess.run(["cc", "main.c", "-L.", "-laid", "-Wl,-rpath,$ORIGIN"], cwd=folder, check=True)
    speech = speech_at(48000)[:48000]
    out = np.frombuffer(subprocess.check_output([folder / "a.out"], input=speech.tobytes()), np.float32)
    assert error_db(out, af.HearingAid(48000, N3, gain_rule=[rule, rule]).process(speech) * 10 ** (-16 / 20)) < -90
    if not native and platform.machine() == "x86_64":
        assert "zmm" not in subprocess.check_output(["objdump", "-d", folder / "libaid.so"], text=True)


class Wave(ctypes.Structure):
    _fields_ = (
        ("samples", ctypes.c_void_p),
        ("channels", ctypes.c_uint),
        ("frames", ctypes.c_uint),
        ("info", ctypes.c_void_p),
    )


class Format(ctypes.Structure):
    _fields_ = ("counts", ctypes.c_uint * 5), ("sample_rate", ctypes.c_float)


class Mha:
    def __init__(self, path):
        self.library, self.handle = ctypes.CDLL(str(path)), ctypes.c_void_p()
        self.library.MHA_DYNAMIC_MHAStrError.restype = ctypes.c_char_p
        assert self.library.MHA_DYNAMIC_MHAInit(None, b"aid", ctypes.byref(self.handle)) == 0

    def call(self, name, *arguments):
        if error := getattr(self.library, f"MHA_DYNAMIC_MHA{name}")(self.handle, *arguments):
            raise RuntimeError(self.library.MHA_DYNAMIC_MHAStrError(self.handle, error).decode())

    def parse(self, command, size=4096):
        answer = ctypes.create_string_buffer(size)
        self.call("Set", command.encode(), answer, size)
        return answer.value.decode()

    def process(self, block):
        block, out = block.copy(), ctypes.POINTER(Wave)()
        self.call("Proc_wave2wave", ctypes.byref(wave := Wave(block.ctypes.data, 2, len(block))), ctypes.byref(out))
        assert out.contents.samples == wave.samples
        return block


def test_openmha_entry_points(tmp_path):
    folder = export(Fitting(N3), "openmha", tmp_path, name="aid", rates=[16000], mha_version=(4, 17)).folder
    mha, speech = Mha(folder / "aid.so"), stereo_speech(16000)
    assert mha.library.MHA_DYNAMIC_MHAGetVersion() == 4 << 24 | 17 << 16 | 0x1F
    for line in re.findall(r"(?m)^mha\.(.*)", (folder / "example.cfg").read_text()):
        mha.parse(line)
    mha.parse(" reference_db = 70 ")
    assert (mha.parse("reference_db?val"), mha.parse("bypass?")) == ("70", "no")
    assert "?entries" in mha.parse("?cmds")
    saved = [name for name in mha.parse("?entries").strip("[]").split() if mha.parse(f"{name}?perm") == "writable"]
    assert saved[:6] == ["bypass", "output_gain_db", "full_scale_db", "reference_db", "adaptive", "fixed_beta"]
    assert "adaptive = yes" in mha.parse("?")
    assert len(mha.parse("?", size=20)) == 19
    for command, cause in (
        ("gain=1", "unknown"),
        ("beta=1", "read-only"),
        ("reference_db=7 0", "number"),
        ("bypass=2", "yes"),
    ):
        with pytest.raises(RuntimeError, match=cause):
            mha.parse(command)
    with pytest.raises(RuntimeError, match="not one of 16000"):
        mha.call("Prepare", ctypes.byref(Format((2, 0, 64, 0, 0), 48000)))

    mha.call("Prepare", ctypes.byref(Format((2, 0, 64, 0, 0), 16000)))
    python = af.HearingAid(16000, N3, reference_db=70)
    out = np.concatenate([mha.process(block) for block in random_blocks(speech, np.random.default_rng(0))])
    assert error_db(out, python.process(speech)) < -90
    assert (float(mha.parse("beta?")), mha.parse("latency?")) == (python.beta[0], "64")
    mha.call("Release")
    mha.library.MHA_DYNAMIC_MHADestroy(mha.handle)


def test_what_is_missing_is_named_and_a_failure_leaves_the_old_bundle(tmp_path, monkeypatch):
    def attempt(*rules):
        return export(Fitting(N3, tuple(map(af.GainRule, rules))), "lv2", tmp_path, name="aid", rates=[16000])

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    attempt()
    before = files()
    with pytest.raises(ValueError, match="random"):
        attempt(lambda levels, beta, state, bank: np.random.random())  # noqa: NPY002
    with pytest.raises(ValueError, match="index out of range"):
        attempt(lambda levels, beta, state, bank: state[99])
    for compiler, mend in ("no-such-cc", "apt install gcc"), ("cc -nostdinc", "failed"):
        monkeypatch.setenv("CC", compiler)
        with pytest.raises(OSError, match=mend):
            attempt()
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(ValueError, match="riscv64"):
        attempt()
    assert files() == before


def test_a_folder_with_the_users_own_files_is_not_replaced(tmp_path):
    Path(tmp_path / "aid.c").mkdir()
    (tmp_path / "aid.c/main.c").write_text("mine")
    with pytest.raises(ValueError, match="did not write"):
        export(Fitting(N3), "c", tmp_path, name="aid", rates=[16000])
