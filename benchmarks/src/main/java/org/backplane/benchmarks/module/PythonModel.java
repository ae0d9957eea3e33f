package org.backplane.benchmarks.module;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Arrays;
import org.backplane.module.Tensor;

/** A model in a Python process, on the same file as Java's. */
final class PythonModel implements AutoCloseable {
    private final PrintWriter ask;
    private final BufferedReader answers;
    private final float[] result;

    /** Starts it. The kind {@code perceptron} writes the file first. */
    PythonModel(String kind, Path file) throws IOException {
        try (InputStream in = requireNonNull(PythonModel.class.getResourceAsStream("/run_model.py"))) {
            Process python = new ProcessBuilder(
                            "python3", "-c", new String(in.readAllBytes(), UTF_8), kind, file.toString())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            ask = new PrintWriter(python.outputWriter(), true);
            answers = python.inputReader();
        }
        String[] values = answer().split(" ", -1);
        result = new float[values.length];
        for (int i = 0; i < values.length; i++) {
            result[i] = (float) Double.parseDouble(values[i]);
        }
    }

    private String answer() throws IOException {
        return requireNonNull(answers.readLine(), "the Python benchmark failed");
    }

    /** Throws unless Java's result is Python's, bit for bit, and closes it. */
    void requireSame(Tensor fromJava) {
        try (fromJava) {
            if (!Arrays.equals(fromJava.toFloats(), result)) {
                throw new IllegalStateException("Java's result differs from Python's");
            }
        }
    }

    /** Returns the nanoseconds of one call, when each of some threads makes so many. */
    double time(int threads, int calls) throws IOException {
        ask.println(threads + " " + calls);
        return Double.parseDouble(answer());
    }

    @Override
    public void close() {
        ask.close();
    }
}
