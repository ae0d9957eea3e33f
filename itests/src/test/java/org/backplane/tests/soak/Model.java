package org.backplane.tests.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.Modules;
import org.backplane.module.Tensor;

/** Two perceptrons from TVM's compiler, which are told apart by the answers that Python gets from them. */
final class Model {
    static final int VERSIONS = 2;

    private final List<float[]> answers = new ArrayList<>();
    private float[] input;
    private long[] shape;

    Model(Libraries libraries) throws IOException {
        ObjectMapper json = new ObjectMapper();
        for (int version = 1; version <= VERSIONS; version++) {
            Path file = Path.of(libraries.model(version).toString().replaceFirst("so$", "json"));
            JsonNode call = json.readTree(file.toFile());
            input = json.convertValue(call.at("/0/arguments/0/values"), float[].class);
            shape = json.convertValue(call.at("/0/arguments/0/shape"), long[].class);
            answers.add(json.convertValue(call.at("/0/results/0/values"), float[].class));
        }
    }

    /** Calls the model, and fails unless the answer is wholly that of one version. */
    int versionIn(Modules modules) {
        try (KernelModule module = modules.module(Deployments.MODEL);
                KernelFunction main = module.function("main");
                Tensor x = Tensor.copyOf(input, shape);
                Tensor y = (Tensor) main.call(x)) {
            float[] answer = y.toFloats();
            assertThat(answers).as("the model's answers").contains(answer);
            return Arrays.equals(answer, answers.getFirst()) ? 1 : 2;
        }
    }
}
