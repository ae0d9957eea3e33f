"""Writes a tokenizer and two models with MiniLM's interface to a folder. The models only look each token up."""
import json
import sys
from pathlib import Path

import numpy as np
import tvm
from tvm import relax

folder = Path(sys.argv[1])
words = ["[UNK]", "[CLS]", "[SEP]", "cafe", "##s"]

(folder / "tokenizer.json").write_text(json.dumps({
    "normalizer": {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True, "lowercase": True},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
              "max_input_chars_per_word": 100, "vocab": {word: id for id, word in enumerate(words)}},
}))

for name, sign in [("first", 1), ("second", -1)]:
    shape = [tvm.tirx.Var("batch", "int64"), tvm.tirx.Var("length", "int64")]
    inputs = [relax.Var(each, relax.TensorType(shape, "int64")) for each in ("ids", "mask", "types")]
    builder = relax.BlockBuilder()
    with builder.function("main", inputs):
        vectors = relax.const((sign * np.eye(len(words), dtype="int32")).astype("float32"))
        builder.emit_func_output(relax.op.take(vectors, inputs[0], axis=0))
    tvm.compile(builder.get(), target="llvm").export_library(str(folder / f"{name}.so"))
