package org.backplane.tests.cudnn;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.testkit.Container;
import org.backplane.testkit.Load;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The real cuDNN in a worker, with no GPU. It swaps to a copy of itself, or to the release in the folder that
 * {@code -Dbackplane.test.other-cudnn} names.
 */
class IsolatedCudnnTest {
    @Test
    void swapsUnderDescriptorCallsAndFailsNone(@TempDir Path folder) throws Exception {
        Path real = CudnnLibraries.wheel().resolve("lib");
        String release = System.getProperty("backplane.test.other-cudnn");
        Path other = release == null ? copyOf(real, folder.resolve("other")) : Path.of(release);
        Map<String, String> settings = Map.of("backplane.isolate", "cudnn", "backplane.cudnn.library", real.toString());
        try (Container container = CudnnLibraries.startAlone(folder, settings)) {
            Cudnn cudnn = container.service(Cudnn.class);
            Object before = cudnn.version();
            try (Load load = new Load(1, () -> describeATensor(cudnn))) {
                load.awaitCalls(10);
                assertThat(container.resolver().swap("cudnn", other).path().orElseThrow())
                        .startsWith(other);
                load.awaitCalls(10);
            }
            assertThat(cudnn.version().equals(before)).isEqualTo(release == null);
        }
    }

    private static Path copyOf(Path real, Path folder) throws Exception {
        Files.createDirectories(folder);
        for (String part : List.of("", "_graph", "_engines_runtime_compiled")) {
            String name = "libcudnn" + part + ".so.9";
            Files.copy(real.resolve(name), folder.resolve(name));
        }
        return folder;
    }

    private static void describeATensor(Cudnn cudnn) {
        try (Descriptor tensor = cudnn.newDescriptor(DescriptorType.TENSOR)) {
            tensor.set(Attributes.TENSOR_DATA_TYPE, DataType.FLOAT);
            tensor.set(Attributes.TENSOR_DIMENSIONS, 1, 2, 3);
            tensor.set(Attributes.TENSOR_STRIDES, 6, 3, 1);
            tensor.set(Attributes.TENSOR_UNIQUE_ID, 1);
            tensor.set(Attributes.TENSOR_BYTE_ALIGNMENT, 16);
            tensor.finish();
            assertThat(tensor.getAll(Attributes.TENSOR_DIMENSIONS)).containsExactly(1L, 2L, 3L);
        }
    }
}
