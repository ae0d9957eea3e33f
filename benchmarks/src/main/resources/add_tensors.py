"""Prints the nanoseconds of one call through the wheel's Python binding, on tensors that are converted beforehand."""
import statistics
import sys
import timeit

import numpy
import tvm_ffi

CALLS = 500_000

module = tvm_ffi.load_module(sys.argv[1])
arrays = [numpy.full(1, value, dtype="float32") for value in (20, 22, 0)]
tensors = [tvm_ffi.from_dlpack(array) for array in arrays]
seconds = timeit.repeat("add(a, b, c)", "add = module.add; a, b, c = tensors", number=CALLS, repeat=7, globals=globals())
assert arrays[2][0] == 42
print(statistics.median(seconds) / CALLS * 1e9)
