package org.backplane.tests.cudnn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.backplane.tests.cudnn.CudnnLibraries.assertRefused;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.backplane.api.Finding;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.FilterDescriptor;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.testkit.Container;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real cuDNN with libraries missing. On its own it would end the process for two of them. */
class IncompleteCudnnTest {
    @TempDir
    Path folder;

    @Test
    void eachMissingLibraryIsAFinding() throws Exception {
        Path wheel = CudnnLibraries.wheel().resolve("lib");
        Path lib = Files.createDirectory(folder.resolve("lib"));
        Files.copy(wheel.resolve("libcudnn.so.9"), lib.resolve("libcudnn.so.9"));
        Map<String, String> settings =
                Map.of("backplane.cudnn.library", lib.toString(), "backplane.cudnn.toolkit", "~/no-toolkit");

        try (Container container = CudnnLibraries.startAlone(folder, settings)) {
            Cudnn cudnn = container.service(Cudnn.class);
            for (String required : List.of("libcudnn_graph.so.9", "libcudnn_engines_runtime_compiled.so.9")) {
                assertRefused(cudnn::version, Finding.Code.MISSING_DEPENDENCY, required + ", which is not beside it");
                Files.copy(wheel.resolve(required), lib.resolve(required));
                container.built(CudnnLibraries.BUNDLE).update();
            }

            assertThat(cudnn.version()).hasToString("9.19.0");
            assertThat(cudnn.missingLibraries())
                    .map(finding -> finding.message().replaceFirst(".* needs lib(\\w+).*", "$1"))
                    .containsExactly(
                            "cudnn_ops",
                            "cudnn_cnn",
                            "cudnn_engines_precompiled",
                            "cudnn_heuristic",
                            "cublasLt",
                            "nvrtc");
            assertRefused(
                    () -> cudnn.newFilter(DataType.FLOAT, FilterDescriptor.Format.NCHW, 1, 1, 1, 1),
                    Finding.Code.MISSING_DEPENDENCY,
                    "cudnnCreateFilterDescriptor",
                    "libcudnn_ops.so.9");
            assertThat(cudnn.supports(DescriptorType.ENGINEHEUR)).isFalse();
            assertRefused(
                    () -> cudnn.newDescriptor(DescriptorType.ENGINEHEUR),
                    Finding.Code.MISSING_DEPENDENCY,
                    "libcublasLt.so.13",
                    System.getProperty("user.home") + "/no-toolkit",
                    "pip install nvidia-cublas");
            TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 8, 8);
            try (Descriptor product = cudnn.describe(new MatrixProduct(matrix, matrix))) {
                assertThat(product.type()).isEqualTo(DescriptorType.OPERATION_MATMUL);
            }
        }
    }
}
