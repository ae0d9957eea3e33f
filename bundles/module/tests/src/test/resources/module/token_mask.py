"""Prints the token masks that xgrammar gives Python, before and after a token. Its classes need no PyTorch this way."""
import json
import sys

import numpy as np
import tvm_ffi

library, pattern, token, vocabulary = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4:]
tvm_ffi.load_module(library)


def reflected(name):
    return tvm_ffi.register_object("xgrammar.tvm_ffi_binding." + name)(type(name, (tvm_ffi.Object,), {}))


TokenizerInfo, GrammarCompiler, GrammarMatcher = map(reflected, ["TokenizerInfo", "GrammarCompiler", "GrammarMatcher"])
compiler = GrammarCompiler(TokenizerInfo(vocabulary, 0, None, [0], False), 1, False, -1, False)
matcher = GrammarMatcher(compiler.compile_regex(pattern), None, False, -1, None)


def mask():
    bits = np.zeros((1, (len(vocabulary) + 31) // 32), "int32")
    matcher.fill_next_token_bitmask(tvm_ffi.from_dlpack(bits), 0, False)
    return bits.ravel().tolist()


before = mask()
assert matcher.accept_token(token, False)
print(json.dumps([before, mask()]))
