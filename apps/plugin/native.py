"""From numba's C functions to object code that needs no Python."""

import platform
import re
import sys
from functools import cache
from typing import Any

import numba
from adaptive_frontend.kernels.processor import process
from llvmlite import binding

BASELINE_CPU = {"x86_64": "x86-64-v3", "aarch64": "generic"}  # AVX2 and FMA; NEON


def check_platform() -> None:
    if sys.platform != "linux" or platform.machine() not in BASELINE_CPU:
        raise OSError(
            f"plugins can be exported on Linux for x86-64 or 64-bit Arm, not on {platform.system()} "
            f"{platform.machine()}; export on such a machine, or in a container"
        )


@cache
def kernel_entry() -> Any:
    @numba.cfunc(numba.void(*[numba.int64] * 8))
    def entry(machine: int, a: int, b: int, in_stride: int, c: int, d: int, out_stride: int, frames: int) -> None:
        process(machine, a, b, in_stride, c, d, out_stride, frames)

    return entry


@cache
def object_code(function: Any, symbol: str, native: bool) -> bytes:
    """A position-independent object file whose only public name is `symbol`."""
    text = function.inspect_llvm()
    if "numba.dynamic.globals" in text:
        raise ValueError("a rule refers to a large array or a function by its address in this process; a plugin cannot")
    # Only Python would call these, to put an exception into words.
    module = binding.parse_assembly(
        re.sub(r'(?m)^(?!define)(.*)ptr @"?__excinfo_unwrap_args\w*"?', r"\1ptr null", text)
    )
    for value in *module.functions, *module.global_variables:
        if value.name == function.native_name:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = "internal"  # so that what only Python would use can be dropped
    cpu = binding.get_host_cpu_name() if native else BASELINE_CPU[platform.machine()]
    features = binding.get_host_cpu_features().flatten() if native else ""
    machine = binding.Target.from_default_triple().create_target_machine(cpu, features, 3, "pic", "small")
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(3))
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)
