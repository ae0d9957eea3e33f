package org.backplane.tests.cudnn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.backplane.tests.cudnn.CudnnLibraries.assertRefused;

import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.backplane.api.Finding;
import org.backplane.nvidia.Cuda;
import org.backplane.nvidia.Graph;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.Cudnn;
import org.backplane.nvidia.dnn.CudnnHandle;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.Descriptor;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.MatrixProduct;
import org.backplane.nvidia.dnn.PlanOption;
import org.backplane.nvidia.dnn.TensorLayout;
import org.backplane.nvidia.dnn.VariantPack;
import org.backplane.testkit.Container;
import org.backplane.tests.cuda.CudaDriver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Versions other than the one that the binding was written for, on the stand-in. */
class OlderCudnnTest {
    @TempDir
    Path folder;

    @Test
    void refusesEightAndGatesWhatNinePointFourLacks() throws Exception {
        Path eight = CudnnLibraries.standIn(folder.resolve("8"), "-DVERSION=8907");
        Container container =
                CudaDriver.start(folder, Map.of("backplane.cudnn.library", eight.toString()), Cudnn.class);
        try {
            container.built(CudnnLibraries.BUNDLE);
            Cudnn cudnn = container.service(Cudnn.class);
            assertRefused(cudnn::version, Finding.Code.VERSION_MISMATCH, "is 8.9.7, and the backend needs 9");
            Path forEleven = CudnnLibraries.standIn(folder.resolve("11"), "-DCUDA_BUILT_WITH=11080");
            assertRefused(
                    () -> container.resolver().swap("cudnn", forEleven), Finding.Code.VERSION_MISMATCH, "CUDA 11.8");

            Path newest = CudnnLibraries.standIn(folder.resolve("9.29"), "-DVERSION=92900");
            assertRefused(
                    () -> container.resolver().swap("cudnn", newest),
                    Finding.Code.MISSING_DEPENDENCY,
                    "libcudnn_engines_tensor_ir.so.9, which is not beside it");

            container.resolver().swap("cudnn", CudnnLibraries.standIn(folder.resolve("9.4"), "-DVERSION=90400"));

            assertThat(cudnn.supports(DescriptorType.KERNEL_CACHE)).isTrue();
            assertThat(cudnn.supports(DescriptorType.DEVICEPROP)).isFalse();
            assertRefused(
                    () -> cudnn.newDescriptor(DescriptorType.DEVICEPROP),
                    Finding.Code.VERSION_MISMATCH,
                    "9.8.0",
                    "9.4.0");
            assertThat(cudnn.supportsCudaGraphs()).isFalse();
            assertGraphsAreRefused(cudnn, container.service(Cuda.class));
            assertHeuristicsOfModeBTakeTurns(cudnn);
            assertTf32IsRefusedWithoutItsNote(cudnn, container.service(Cuda.class));
            assertRefused(() -> container.resolver().swap("cudnn", eight), Finding.Code.NEEDS_RESTART, "9.4");
        } finally {
            CudaDriver.stop(container);
        }
    }

    private static void assertHeuristicsOfModeBTakeTurns(Cudnn cudnn) throws Exception {
        TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 8, 8);
        try (Descriptor product = cudnn.describe(new MatrixProduct(matrix, matrix));
                Descriptor graph = cudnn.newDescriptor(DescriptorType.OPERATIONGRAPH);
                ExecutorService threads = Executors.newCachedThreadPool()) {
            graph.set(Attributes.OPERATIONGRAPH_OPS, product);
            graph.finish();
            Runnable ask = () -> {
                try (Descriptor heuristics = cudnn.newDescriptor(DescriptorType.ENGINEHEUR)) {
                    heuristics.set(Attributes.ENGINEHEUR_OPERATION_GRAPH, graph);
                    heuristics.set(Attributes.ENGINEHEUR_MODE, 1);
                    heuristics.finish();
                }
            };
            for (Future<Object> each : threads.invokeAll(Collections.nCopies(8, Executors.callable(ask)))) {
                each.get();
            }
        }
        assertThat(CudnnLibraries.count("standin_cudnn_violations")).isZero();
    }

    private static void assertGraphsAreRefused(Cudnn cudnn, Cuda cuda) {
        TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 8, 8);
        MatrixProduct product = new MatrixProduct(matrix, matrix);
        try (CudnnHandle handle = cudnn.newHandle(cuda.device(0));
                Descriptor plan = cudnn.plan(handle, product);
                Graph graph = cuda.newGraph(cuda.device(0))) {
            List<Runnable> calls = List.of(
                    () -> cudnn.plan(handle, product, PlanOption.CUDA_GRAPH),
                    () -> handle.populate(graph, plan, VariantPack.of()),
                    () -> handle.update(graph, plan, VariantPack.of()));
            calls.forEach(call -> assertRefused(call, Finding.Code.VERSION_MISMATCH, "CudaGraph", "needs cuDNN 9.5"));
        }
    }

    private static void assertTf32IsRefusedWithoutItsNote(Cudnn cudnn, Cuda cuda) {
        TensorLayout matrix = TensorLayout.of(DataType.FLOAT, 8, 8);
        try (CudnnHandle handle = cudnn.newHandle(cuda.device(0));
                Descriptor product = cudnn.describe(new MatrixProduct(matrix, matrix))) {
            assertThatThrownBy(() -> cudnn.plan(handle, List.of(product), PlanOption.NO_TENSOR_CORES))
                    .hasMessageContaining("cuDNN multiplies FLOAT in TF32");
        }
    }
}
