package org.backplane.tests.abi;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.nio.file.Path;
import org.backplane.nvidia.dnn.Attributes;
import org.backplane.nvidia.dnn.DataType;
import org.backplane.nvidia.dnn.DescriptorType;
import org.backplane.nvidia.dnn.FilterDescriptor;
import org.backplane.nvidia.dnn.ValueType;
import org.backplane.testkit.abi.AbiCheck;
import org.backplane.tests.cudnn.CudnnLibraries;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ABI check itself, and the bindings of NVRTC, cudart and cuDNN under it. */
class AbiTest {
    @ParameterizedTest
    @CsvSource({"12, 12.9", "13, 13.0"})
    void nvrtcMatchesItsHeader(int major, String version) throws Exception {
        AbiCheck.of("backplane-nvidia-nvrtc", "org.backplane.nvidia.nvrtc.NvrtcBinding")
                .headers("nvrtc.h")
                .includeFolders(CudaHeaders.folders(major))
                .version(version)
                .verify();
    }

    @ParameterizedTest
    @CsvSource({"12, 12.9", "13, 13.0"})
    void cudartMatchesItsHeader(int major, String version) throws Exception {
        AbiCheck.of("backplane-nvidia-cudart", "org.backplane.nvidia.cudart.CudartBinding")
                .headers("cuda_runtime_api.h")
                .includeFolders(CudaHeaders.folders(major))
                .version(version)
                .verify();
    }

    @ParameterizedTest
    @CsvSource({"CudnnBinding, 12", "CudnnBinding, 13", "VersionBinding, 13"})
    void cudnnAndTheConstantsOfItsContractMatchItsHeader(String binding, int cuda) throws Exception {
        AbiCheck check = AbiCheck.of(CudnnLibraries.BUNDLE, "org.backplane.nvidia.cudnn." + binding)
                .headers("cudnn.h")
                .includeFolders(CudnnLibraries.headers(cuda))
                .version("9.19");
        for (DescriptorType type : DescriptorType.values()) {
            check.constant("CUDNN_BACKEND_" + type + "_DESCRIPTOR", type.number());
            Attributes.of(type).forEach(attribute -> check.constant(attribute.toString(), attribute.number()));
        }
        for (DataType type : DataType.values()) {
            check.constant("CUDNN_DATA_" + type.name().replace("8X", "8x"), type.number());
        }
        for (FilterDescriptor.Format format : FilterDescriptor.Format.values()) {
            check.constant("CUDNN_TENSOR_" + format, format.number());
        }
        for (Field field : ValueType.class.getFields()) {
            check.constant("CUDNN_TYPE_" + field.getName(), ((ValueType<?>) field.get(null)).number());
        }
        check.verify();
    }

    @Test
    void findsEachPlantedMistakeAndNothingElse() throws Exception {
        assertThat(check(Planted.class, 13).version("13.0").differences())
                .map(line -> line.replaceFirst(" \\(.*", ""))
                .containsExactlyInAnyOrder(
                        "CUDA_ERROR_OUT_OF_MEMORY is not 3",
                        "CUDA_ERROR_OUT_OF_LUCK is not 4",
                        "cuInitialize is not declared",
                        "cuMemFree is not declared",
                        "cuMemsetD8_v2 parameter 3 is size_t, and not int",
                        "cuDeviceGetCount parameter 1 is int *, and not long[]",
                        "cuStreamSynchronize takes [CUstream], and not 2 parameters",
                        "cuStreamQuery result is CUresult, and not long",
                        "cuDeviceGet parameter 2 is int, and not float",
                        "cuModuleLoadData parameter 2 is const void *, and not an output",
                        "CUDA_MEMSET_NODE_PARAMS.pitch is not int",
                        "CUDA_MEMSET_NODE_PARAMS.value is not at offset 12",
                        "CUDA_MEMSET_NODE_PARAMS.elementSize is not at offset 16",
                        "CUDA_MEMSET_NODE_PARAMS.depth is not long",
                        "CUDA_MEMSET_NODE_PARAMS.depth is not at offset 32",
                        "cuIpcCloseMemHandle parameter 1 is CUdeviceptr, and not java.lang.foreign.MemorySegment",
                        "CUipcEventHandle does not have 32 bytes",
                        "CUipcEventHandle.reserved is not byte[] of 32 bytes");
    }

    @Test
    void findsASignatureOfAnotherVersion() throws Exception {
        check(Sound.class, 12).version("12.9").verify();

        assertThat(check(Sound.class, 13).version("12.9").differences())
                .containsExactly("cuGraphNodeGetDependentNodes is not declared");
    }

    private static AbiCheck check(Class<?> binding, int major) throws Exception {
        Path classes = Path.of(
                binding.getProtectionDomain().getCodeSource().getLocation().toURI());
        return AbiCheck.of(classes, binding.getName()).headers("cuda.h").includeFolders(CudaHeaders.folders(major));
    }
}
