"""Has TVM compile C = A x B + 1 with a parallel loop, and a temporary that is too large for the stack."""
import sys

import tvm
from tvm import te

n = 64
a = te.placeholder((n, n), name="A")
b = te.placeholder((n, n), name="B")
k = te.reduce_axis((0, n), name="k")
product = te.compute((n, n), lambda i, j: te.sum(a[i, k] * b[k, j], axis=k), name="product")
c = te.compute((n, n), lambda i, j: product[i, j] + 1.0, name="C")
schedule = tvm.s_tir.Schedule(te.create_prim_func([a, b, c]).with_attr("global_symbol", "matmul"))
schedule.parallel(schedule.get_loops(schedule.get_sblock("product"))[0])
tvm.compile(schedule.mod, target="llvm").export_library(sys.argv[1])
