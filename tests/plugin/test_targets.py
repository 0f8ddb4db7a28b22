"""Each target's library: run from C where that is possible, and otherwise taken apart."""

import hashlib
import os
import plistlib
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from adaptive_frontend_apps.plugin.export import export
from adaptive_frontend_apps.plugin.library import build, linker, objects
from adaptive_frontend_apps.plugin.targets import TARGETS, this_machine

from ..rig import require
from .chains import AWKWARD_NAME, CHAIN, DEFAULT_AID, EVERYTHING, error_db, in_python, speech

pytest.importorskip("ziglang")
if this_machine() != TARGETS["linux-x64"]:
    pytest.skip("needs Linux on x86-64", allow_module_level=True)

HOST = Path(__file__).with_name("host.c")
QEMU_ARM = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu"]  # a Raspberry Pi 4's CPU


def program_for(fitting, target, folder):
    exported = export(fitting, "c", folder, name="aid", target=target, rates=[16000, 48000])
    changed = ["-DCHANGED=AF_DEPTH2_DB"] if fitting.rules else []
    options = [f"-I{exported.folder}", f"-L{exported.folder}", "-laid", f"-Wl,-rpath,{exported.folder}", "-rdynamic"]
    compiler = linker.find_compiler(TARGETS[target])
    subprocess.run([*compiler, "-O1", HOST, *changed, *options, "-o", folder / "host"], check=True)
    return folder / "host"


@pytest.mark.parametrize(
    ("target", "fitting", "sample_rate", "channels"),
    [
        ("linux-x64", EVERYTHING, 48000, 4),
        ("linux-arm64", DEFAULT_AID, 48000, 1),
        ("linux-arm64", CHAIN, 16000, 2),
        ("linux-arm64", EVERYTHING, 16000, 4),
    ],
    ids=["x64 everything", "arm64 default", "arm64 chain", "arm64 everything"],
)
def test_from_c_it_gives_the_python_output_with_no_allocation(tmp_path, target, fitting, sample_rate, channels):
    emulator = QEMU_ARM if target == "linux-arm64" else []
    require(*emulator[:1])
    sound, ears = speech(sample_rate, channels), channels // fitting.microphones
    command = [*emulator, program_for(fitting, target, tmp_path), str(sample_rate), str(ears)]
    out = np.frombuffer(subprocess.check_output(command, input=sound.tobytes()), np.float32).reshape(sound.shape)
    expected = in_python(fitting, sound, sample_rate, {"depth2_db": 15} if fitting.rules else {})
    assert error_db(out[:, :ears], expected) < -90


def test_the_default_build_runs_on_any_cpu_with_avx2_and_says_so_on_others(tmp_path):
    require("qemu-x86_64")
    program, sound = program_for(CHAIN, "linux-x64", tmp_path), speech(16000, 1, seconds=1)

    def on(cpu):
        command = ["qemu-x86_64", "-cpu", cpu, program, "16000", "1"]
        return subprocess.run(command, input=sound.tobytes(), capture_output=True)

    out = np.frombuffer(on("Haswell").stdout, np.float32)[:, None]
    assert error_db(out, in_python(CHAIN, sound, 16000, {"depth2_db": 15})) < -90
    assert b"lacks AVX2" in on("SandyBridge").stderr


def load_commands(binary):
    """Of a 64-bit Mach-O file: (kind, bytes)."""
    at = 32
    for _ in range(struct.unpack_from("<I", binary, 16)[0]):
        kind, size = struct.unpack_from("<2I", binary, at)
        yield kind, binary[at : at + size]
        at += size


def test_the_macos_bundle_has_its_parts_and_a_signature_that_covers_it(tmp_path):
    exported = export(CHAIN, "vst3", tmp_path, name=AWKWARD_NAME, target="macos-arm64", rates=[48000])
    contents = exported.folder / "Contents"
    information = plistlib.loads((contents / "Info.plist").read_bytes())
    assert (information["CFBundleName"], information["CFBundlePackageType"]) == (AWKWARD_NAME, "BNDL")
    assert re.fullmatch(r"[A-Za-z0-9.-]+", information["CFBundleIdentifier"])
    assert (contents / "PkgInfo").read_text() == "BNDL????"
    executable = contents / "MacOS" / information["CFBundleExecutable"]
    assert os.access(executable, os.X_OK)

    binary = executable.read_bytes()
    magic, cpu, _, kind = struct.unpack_from("<4I", binary)
    assert (magic, cpu, kind) == (0xFEEDFACF, 0x0100000C, 6)  # 64-bit, Arm, a dynamic library
    commands = list(load_commands(binary))
    assert [data[24:].rstrip(b"\0") for kind, data in commands if kind == 0xC] == [b"/usr/lib/libSystem.B.dylib"]
    symbols, count, names, _ = struct.unpack_from("<4I", dict(commands)[0x2], 8)
    public = {
        binary[names + name : binary.index(0, names + name)]
        for name, flags, *_ in struct.iter_unpack("<IBBHQ", binary[symbols : symbols + 16 * count])
        if flags == 0xF  # defined here, and external
    }
    assert public >= {b"_GetPluginFactory", b"_bundleEntry", b"_bundleExit"}
    assert not public & {b"_af_kernel", b"_NRT_Allocate", b"_query"}

    start, size = struct.unpack_from("<2I", dict(commands)[0x1D], 8)
    signature = binary[start : start + size]
    directory = signature[struct.unpack_from(">I", signature, 16)[0] :]
    magic, _, _, flags, hashes, _, _, pages, covered, hash_size, hash_kind, _, page_bits = struct.unpack_from(
        ">9I4B", directory
    )
    assert (magic, flags & 2, covered, hash_size, hash_kind) == (0xFADE0C02, 2, start, 32, 2)  # ad hoc, SHA-256
    page = 1 << page_bits
    digests = [hashlib.sha256(binary[at : min(at + page, covered)]).digest() for at in range(0, covered, page)]
    assert directory[hashes : hashes + 32 * pages] == b"".join(digests)


@pytest.mark.parametrize(
    ("format", "library"),
    [("vst3", "Contents/x86_64-win/aid.vst3"), ("lv2", "aid.dll"), ("openmha", "aid.dll"), ("c", "aid.dll")],
)
def test_the_c_for_windows_compiles(tmp_path, monkeypatch, format, library):
    """Linking for Windows first takes most of a minute, so tests/plugin/wine.py does that, outside these tests."""

    def compile_only(compiler, target, files, made):
        includes = f"-I{made.parent}", f"-I{build.CORE.parent}"
        for source in (file for file in files if file.suffix == ".c"):
            subprocess.run([*compiler, "-c", "-Wall", "-Werror", *includes, source], cwd=made.parent, check=True)
        made.touch()
        made.with_suffix(".lib").touch()

    monkeypatch.setattr(build, "link", compile_only)
    monkeypatch.setattr(objects, "kernel_object", lambda target, native, guarded: b"")
    exported = export(DEFAULT_AID, format, tmp_path, name="aid", target="windows-x64", rates=[16000])
    assert exported.library == tmp_path / f"aid.{format}" / library
