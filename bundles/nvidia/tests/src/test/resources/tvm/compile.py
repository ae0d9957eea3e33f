"""compile.py FOLDER CUDA_INCLUDE: writes the modules of the GPU tests. It needs no GPU and no CUDA compiler.

TVM leaves the kernels in them as source, which the tests compile with NVRTC as they load.
"""
import subprocess
import sys
from pathlib import Path

import numpy as np
import tvm
import tvm_ffi
from tvm import relax, te

FOLDER, CUDA_INCLUDE = Path(sys.argv[1]), sys.argv[2]
LENGTH = 8
TARGET = tvm.target.Target({"kind": "cuda", "arch": "sm_80"}, host="llvm")


def cc(output, *arguments):
    subprocess.run(["cc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", output, *arguments], check=True)


def queue():
    """Links with an empty library, which only gives it the driver's soname as a dependency."""
    driver = FOLDER / "driver"
    cc(driver, "-xc", "/dev/null", "-Wl,-soname,libcuda.so.1")
    cc(FOLDER / "queue.so", Path(__file__).with_name("queue.c"), "-Wl,--no-as-needed", driver, "-I", CUDA_INCLUDE,
       "-I", Path(tvm_ffi.__file__).with_name("include"))
    driver.unlink()


def multiply_twice():
    """d = a * b * b in two launches, with a workspace between them."""
    a, b = te.placeholder((LENGTH,), name="a"), te.placeholder((LENGTH,), name="b")
    c = te.compute((LENGTH,), lambda i: a[i] * b[i], name="c")
    schedule = tvm.s_tir.Schedule(te.create_prim_func([a, b, te.compute((LENGTH,), lambda i: b[i] * c[i], name="d")]))
    for block in "cd":
        schedule.bind(schedule.get_loops(schedule.get_sblock(block))[0], "threadIdx.x")
    return schedule.mod["main"].with_attr("tirx.is_scheduled", True).with_attr("global_symbol", "multiply_twice")


def model(weight):
    vector = relax.TensorType([LENGTH], "float32")
    builder, x = relax.BlockBuilder(), relax.Var("x", vector)
    kernel = builder.add_func(multiply_twice().without_attr("global_symbol"), "multiply_twice")
    with builder.function("main", [x]):
        weights = relax.const(np.full(LENGTH, weight, "float32"))
        builder.emit_func_output(relax.call_tir(kernel, [x, weights], vector))
    tvm.compile(builder.get(), TARGET).export_library(str(FOLDER / f"model-{weight}.so"))


FOLDER.mkdir(parents=True, exist_ok=True)
queue()
tvm.compile(multiply_twice(), TARGET).export_library(str(FOLDER / "kernel.so"))
model(2)
model(3)
