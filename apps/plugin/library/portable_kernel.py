"""A program that prints the chain's kernel as LLVM's intermediate code. objects.py says why it runs apart."""

import sys

import numba
from llvmlite import binding

from adaptive_frontend.kernels.chain.machine import process
from adaptive_frontend.kernels.jit import OPTIONS, interpreted

if __name__ == "__main__":
    # On Arm, this step of making machine code writes NEON instructions back into the intermediate code.
    binding.set_option("", "-lower-interleaved-accesses=false")
    signature = numba.void(*[numba.int64] * 6)
    sys.stdout.buffer.write(numba.cfunc(signature, **OPTIONS)(interpreted(process)).inspect_llvm().encode())
