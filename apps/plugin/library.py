"""Compiles and links the shared library."""

import os
import platform
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from adaptive_frontend.kernels.processor import PANEL

from adaptive_frontend import Processor

from .controls import HOST_CONTROLS, controls
from .native import kernel_entry, object_code

GLUE = Path(__file__).parent
HEADER = GLUE / "adaptive_frontend.h"


def c_string(text: str) -> str:
    """A C literal in which nothing but letters, digits and spaces stands for itself."""
    return '"' + re.sub(rb"[^A-Za-z0-9 ]", lambda match: b"\\%03o" % match[0][0], text.encode()).decode() + '"'


def check_tools(host: str) -> list[str]:
    """The C compiler's command."""
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if not shutil.which(compiler[0]):
        raise OSError(f"the C compiler {compiler[0]} is missing; install one (apt install gcc), or name it in CC")
    if host == "lv2":
        probe = subprocess.run([*compiler, "-E", "-"], input=b"#include <lv2/core/lv2.h>", capture_output=True)
        if probe.returncode:
            raise OSError("the LV2 headers are missing; install them (apt install lv2-dev)")
    return compiler


def _generated_header(processors: Sequence[Processor], defines: dict[str, int | str]) -> str:
    first = processors[0]
    lines = [
        "#pragma GCC visibility push(default)",
        f'#include "{HEADER.name}"',
        "#pragma GCC visibility pop",
        '#define EXPORT __attribute__((visibility("default")))',
        "#define FOR_EACH_RULE(DO) " + " ".join(f"DO({i})" for i in range(len(first.rules))),
        "enum { " + ", ".join(f"PANEL_{name.upper()}" for name in PANEL) + " };",
        *(f"#define {name} {value}" for name, value in defines.items()),
        f"#define HOST_CONTROLS {HOST_CONTROLS}",
        "#define RATES_TEXT " + c_string(", ".join(f"{each.sample_rate:g}" for each in processors)),
        "typedef struct { const char *name, *label; double initial, least, most; int toggle; } control;",
        "static const control CONTROLS[] = {",
        *(
            f"{{{c_string(c.name)}, {c_string(c.label)}, {c.initial}, {c.least}, {c.most}, {c.toggle:d}}},"
            for c in controls(first)
        ),
        "};",
        "typedef struct { double sample_rate; const unsigned char *bytes; size_t size, panel, rules;",
        "                 int delay_samples; } design;",
        *(f"extern const unsigned char af_machine_{i}[];" for i in range(len(processors))),
        "static const design DESIGNS[] = {",
    ]
    for i, each in enumerate(processors):
        panel, rules = (
            field.ctypes.data - each.block.ctypes.data for field in (each.machine.panel, each.machine.rules)
        )
        rules = rules if each.rules else 0
        lines.append(
            f"{{{each.sample_rate}, af_machine_{i}, {each.block.size}, {panel}, {rules}, {each.delay_samples}}},"
        )
    return "\n".join([*lines, "};", ""])


def build_library(
    work: Path,
    compiler: list[str],
    host: str,
    processors: Sequence[Processor],
    defines: dict[str, int | str],
    native: bool,
) -> Path:
    """Build in the folder `work`, with the glue for `host` ("c" has none), and return the library."""
    objects = {"af_kernel": kernel_entry()} | {
        f"af_rule_{i}": rule.native for i, rule in enumerate(processors[0].rules)
    }
    for symbol, function in objects.items():
        (work / f"{symbol}.o").write_bytes(object_code(function, symbol, native))
    assembly = ['.section .note.GNU-stack,"",%progbits', ".section .rodata"]
    for i, processor in enumerate(processors):
        processor.machine.rules[:, 0] = 0  # this process's addresses; the library fills in its own
        processor.block.tofile(work / f"{i}.bin")
        processor.reset()
        assembly += [f".global af_machine_{i}", f".hidden af_machine_{i}", f"af_machine_{i}:", f'.incbin "{i}.bin"']
    (work / "machines.s").write_text("\n".join(assembly) + "\n")
    needs_avx2 = platform.machine() == "x86_64" and not native
    cpu_suits = '(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))' if needs_avx2 else 1
    (work / "generated.h").write_text(_generated_header(processors, defines | {"CPU_SUITS": cpu_suits}))
    (work / "exports").write_text("{ local: af_kernel; af_rule_*; };")

    glue = [GLUE / f"{name}.c" for name in ("core", host) if name != "c"]
    # -z defs makes anything that would need Python a link error. -Bsymbolic keeps two plugins in one host apart.
    link = "-Wl,-z,defs,-z,now,-Bsymbolic,--version-script=exports,--strip-all"
    command = [*compiler, "-shared", "-fPIC", "-O2", "-fvisibility=hidden", "-I.", f"-I{GLUE}", link, "-o", "plugin.so"]
    command += [*map(str, glue), "machines.s", *(f"{symbol}.o" for symbol in objects), "-lm"]
    built = subprocess.run(command, cwd=work, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    if missing := sorted(set(re.findall(r"undefined (?:reference to `|symbol: )(\w+)", built.stderr))):
        raise ValueError(
            f"a rule needs Python or numba's runtime ({', '.join(missing[:4])}), which a plugin does not have. "
            "Keep to arithmetic, indexing and numpy's element-wise functions and reductions: no print, random "
            "numbers, lists, reshape or linear algebra"
        )
    if built.returncode:
        raise OSError(f"the C compiler failed:\n{built.stderr.strip()[-2000:]}")
    return work / "plugin.so"
