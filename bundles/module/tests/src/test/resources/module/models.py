"""Compiles small Relax models into a folder. Beside each, NAME.json has arguments and Python's answers to them."""
import json
import sys
from pathlib import Path

import numpy as np
import tvm
from tvm import relax, te

FOLDER = Path(sys.argv[1])


def tensor(name, *shape, dtype="float32"):
    return relax.Var(name, relax.TensorType(list(shape), dtype))


def export(name, builder, *calls, **options):
    path = FOLDER / f"{name}.so"
    relax.build(builder.get(), target="llvm", **options).export_library(str(path))
    answers = []
    for arguments in calls:
        main = relax.VirtualMachine(tvm.runtime.load_module(str(path)), tvm.cpu())["main"]
        result = main(*map(tvm.runtime.tensor, arguments))
        results = [each.numpy() for each in ([result] if hasattr(result, "numpy") else result)]
        answers.append({"arguments": list(map(described, arguments)), "results": list(map(described, results))})
    path.with_suffix(".json").write_text(json.dumps(answers))


def described(array):
    return {"shape": array.shape, "values": array.ravel().tolist()}


def ramp(*shape):
    return np.linspace(-1, 1, int(np.prod(shape)), dtype="float32").reshape(shape)


def perceptron(name, seed, rows=2, width=32, layers=0, **options):
    random = np.random.default_rng(seed)
    builder, x = relax.BlockBuilder(), tensor("x", rows, 16)
    with builder.function("main", [x]):
        value = x
        for shape in [(16, width)] + [(width, width)] * layers:
            value = builder.emit(relax.op.nn.relu(relax.op.matmul(value, weights(random, shape))))
        builder.emit_func_output(relax.op.matmul(value, weights(random, (width, 4))))
    export(name, builder, [ramp(2, 16)], **options)


def weights(random, shape):
    return relax.const((random.standard_normal(shape) / np.sqrt(shape[0])).astype("float32"))


def dynamic():
    """Two inputs of any length and two results, and a second function that returns a view of its argument."""
    builder, n = relax.BlockBuilder(), tvm.tirx.Var("n", "int64")
    left, right = tensor("left", n, 4), tensor("right", n, 4)
    with builder.function("main", [left, right]):
        product = builder.emit(relax.op.multiply(left, right))
        builder.emit_func_output(relax.Tuple([relax.op.add(left, right), relax.op.sum(product, axis=1)]))
    ids = tensor("ids", 2, 3, dtype="int64")
    with builder.function("flatten", [ids]):
        with builder.dataflow():
            flat = builder.emit_output(relax.op.reshape(ids, [6]))
        builder.emit_func_output(flat)
    export("dynamic", builder, *([ramp(rows, 4), ramp(rows, 4) ** 2] for rows in (1, 3, 70)))


def parallel():
    """A parallel loop, and a temporary that is too large for the stack."""
    a = te.placeholder((64, 64), name="a")
    k = te.reduce_axis((0, 64), name="k")
    square = te.compute((64, 64), lambda i, j: te.sum(a[i, k] * a[k, j], axis=k), name="square")
    schedule = tvm.s_tir.Schedule(te.create_prim_func([a, te.compute((64, 64), lambda i, j: square[j, i])]))
    schedule.parallel(schedule.get_loops(schedule.get_sblock("square"))[0])
    builder, x = relax.BlockBuilder(), tensor("x", 64, 64)
    kernel = builder.add_func(schedule.mod["main"].without_attr("global_symbol"), "square")
    with builder.function("main", [x]):
        builder.emit_func_output(relax.call_tir(kernel, [x], relax.TensorType([64, 64], "float32")))
    export("parallel", builder, [ramp(64, 64)])


def calls_back():
    """Returns what the global function test.visit does. It has no kernel of its own."""
    builder, x = relax.BlockBuilder(), relax.Var("x", relax.ObjectType())
    with builder.function("main", [x]):
        builder.emit_func_output(relax.op.call_pure_packed("test.visit", x, ty_args=relax.ObjectType()))
    export("calls-back", builder)


perceptron("perceptron-1", 1)
perceptron("perceptron-2", 2, exec_mode="compiled")
perceptron("any-batch", 3, rows=tvm.tirx.Var("batch", "int64"))
# 16 MiB of weights, in pieces that the C heap would keep.
perceptron("large", 4, width=256, layers=64)
dynamic()
parallel()
calls_back()
