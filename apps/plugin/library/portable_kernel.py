"""A program that prints the chain's kernel as LLVM's intermediate code. objects.py says why it runs apart."""

import sys

import numba
from llvmlite import binding

from adaptive_frontend.kernels.chain.machine import process
from adaptive_frontend.kernels.jit import OPTIONS

if __name__ == "__main__":
    GUARDS = True if sys.argv[1] == "guarded" else None

    def run(address: int, inputs: int, in_stride: int, outputs: int, out_stride: int, length: int) -> None:
        process(address, inputs, in_stride, outputs, out_stride, length, GUARDS)

    # On Arm, this step of making machine code writes NEON instructions back into the intermediate code.
    binding.set_option("", "-lower-interleaved-accesses=false")
    sys.stdout.buffer.write(numba.cfunc(numba.void(*[numba.int64] * 6), **OPTIONS)(run).inspect_llvm().encode())
