"""Compiles a perceptron unless its file is given, and then times it or MiniLM on TVM's own virtual machine.

The first line out is the result's values. Each line in is a number of threads and of calls for each, and is answered
with the nanoseconds of one call.
"""
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tvm
from tvm import relax

kind, path = sys.argv[1:]
if kind == "perceptron":
    random = np.random.default_rng(1)
    hidden, last = (relax.const(random.standard_normal(shape).astype("float32")) for shape in [(16, 32), (32, 4)])
    builder, x = relax.BlockBuilder(), relax.Var("x", relax.TensorType([2, 16], "float32"))
    with builder.function("main", [x]):
        builder.emit_func_output(relax.op.matmul(relax.op.nn.relu(relax.op.matmul(x, hidden)), last))
    tvm.compile(builder.get(), target="llvm").export_library(path)
    arrays = [np.arange(32, dtype="float32").reshape(2, 16)]
else:
    ids = 1000 + np.arange(16, dtype="int64").reshape(1, 16)
    arrays = [ids, np.ones_like(ids), np.zeros_like(ids)]

# The function is looked up and the arguments are converted beforehand, which is the binding's fastest form.
executable = tvm.runtime.load_module(path)
mains = [relax.VirtualMachine(executable, tvm.cpu())["main"] for _ in range(2)]
arguments = [tvm.runtime.tensor(array) for array in arrays]
print(*mains[0](*arguments).numpy().ravel().tolist(), flush=True)


def repeat(main, calls):
    for _ in range(calls):
        main(*arguments)


with ThreadPoolExecutor(2) as pool:
    for line in sys.stdin:
        threads, calls = map(int, line.split())
        start = time.perf_counter_ns()
        if threads == 1:
            repeat(mains[0], calls)
        else:
            list(pool.map(repeat, mains, [calls] * threads))
        print((time.perf_counter_ns() - start) / (threads * calls), flush=True)
