package org.backplane.example.embedding;

import ai.djl.huggingface.tokenizers.Encoding;
import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;

/** Turns a text into a unit vector with the module {@code minilm}, whichever build serves. It is thread-safe. */
final class Embedder implements AutoCloseable {
    /** The model's authors cut texts at this many tokens. */
    private static final int MOST_TOKENS = 256;

    static {
        // Otherwise DJL reports its use over the network, and downloads a CUDA build of itself on a host with a GPU.
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("RUST_FLAVOR", "cpu");
    }

    interface Encoder {
        Tensor main(Tensor inputIds, Tensor attentionMask, Tensor tokenTypeIds);
    }

    private final HuggingFaceTokenizer tokenizer;
    private final KernelModule module;
    private final Encoder encoder;

    Embedder(Modules modules, Path tokenizerFile) throws IOException {
        module = modules.module("minilm");
        encoder = module.bind(Encoder.class);
        tokenizer = HuggingFaceTokenizer.newInstance(
                tokenizerFile, Map.of("padding", "false", "truncation", "true", "maxLength", "" + MOST_TOKENS));
    }

    float[] embed(String text) {
        Encoding tokens = tokenizer.encode(text);
        try (Tensor states =
                encoder.main(row(tokens.getIds()), row(tokens.getAttentionMask()), row(tokens.getTypeIds()))) {
            return meanDirection(states.toFloats(), (int) states.shape().get(2));
        }
    }

    private static Tensor row(long[] values) {
        return Tensor.copyOf(values, 1, values.length);
    }

    /** Returns the mean of the tokens' vectors, scaled to a length of 1. */
    private static float[] meanDirection(float[] vectors, int width) {
        float[] sum = new float[width];
        for (int i = 0; i < vectors.length; i++) {
            sum[i % width] += vectors[i];
        }
        double squares = 0;
        for (float value : sum) {
            squares += value * value;
        }
        for (int i = 0; i < width; i++) {
            sum[i] /= (float) Math.sqrt(squares);
        }
        return sum;
    }

    @Override
    public void close() {
        module.close();
        tokenizer.close();
    }
}
