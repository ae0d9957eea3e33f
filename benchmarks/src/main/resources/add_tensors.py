"""Reads counts of calls, and answers each with the nanoseconds of one call through the wheel's Python binding."""
import sys
import timeit

import numpy
import tvm_ffi

module = tvm_ffi.load_module(sys.argv[1])
arrays = [numpy.full(1, value, dtype="float32") for value in (20, 22, 0)]
# Converted beforehand, which is the binding's fastest form.
tensors = [tvm_ffi.from_dlpack(array) for array in arrays]
timer = timeit.Timer("add(a, b, c)", "add = module.add; a, b, c = tensors", globals=globals())
for line in sys.stdin:
    calls = int(line)
    seconds = timer.timeit(calls)
    assert arrays[2][0] == 42
    print(seconds / calls * 1e9, flush=True)
