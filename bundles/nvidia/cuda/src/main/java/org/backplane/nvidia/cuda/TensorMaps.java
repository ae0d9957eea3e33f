package org.backplane.nvidia.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import org.backplane.api.NativeCallException;
import org.backplane.device.spi.Submission;
import org.backplane.nvidia.TensorMap;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;

/** Has the driver encode a {@link TensorMap} into a launch's scratch memory. */
final class TensorMaps {
    /** The size of a {@code CUtensorMap}. */
    static final int MAP_BYTES = 128;

    private static final int MAP_ALIGNMENT = 64;
    private static final int DATA_ALIGNMENT = 16;
    private static final int MOST_AXES = 5;

    // The work area has the aligned map, and then the driver's four arrays.
    private static final int EXTENTS = MAP_BYTES;
    private static final int STRIDES = EXTENTS + MOST_AXES * Long.BYTES;
    private static final int TILE = STRIDES + MOST_AXES * Long.BYTES;
    private static final int STEPS = TILE + MOST_AXES * Integer.BYTES;

    /** The size of the work area, wherever it starts. */
    static final int WORK_BYTES = MAP_ALIGNMENT + STEPS + MOST_AXES * Integer.BYTES;

    private TensorMaps() {}

    /** Encodes a map in the work area at {@code workAt}, and copies it to {@code argumentAt}. */
    static void encode(
            PrimaryContext context,
            Submission work,
            TensorMap map,
            MemorySegment scratch,
            long workAt,
            long argumentAt) {
        TensorDescriptor tensor = map.tensor().descriptor();
        long data = work.address(map.tensor().buffer(), 0);
        if (data % DATA_ALIGNMENT != 0) {
            throw new IllegalArgumentException(
                    "a tensor map's buffer must start at a multiple of 16 bytes: take its slice at such an offset");
        }
        long at = workAt + Math.floorMod(-(scratch.address() + workAt), MAP_ALIGNMENT);
        int rank = tensor.rank();
        // The driver counts axes from the contiguous one, and takes no stride for that.
        for (int inner = 0; inner < rank; inner++) {
            int axis = rank - 1 - inner;
            scratch.set(
                    JAVA_LONG,
                    at + EXTENTS + (long) inner * Long.BYTES,
                    tensor.shape().get(axis));
            scratch.set(
                    JAVA_INT,
                    at + TILE + (long) inner * Integer.BYTES,
                    map.tile().get(axis));
            scratch.set(JAVA_INT, at + STEPS + (long) inner * Integer.BYTES, 1);
            if (inner > 0) {
                long stride = tensor.type().byteSize(tensor.strides().get(axis));
                scratch.set(JAVA_LONG, at + STRIDES + (inner - 1L) * Long.BYTES, stride);
            }
        }
        long encoded = scratch.address() + at;
        int status;
        context.push();
        try {
            status = context.driver()
                    .memory()
                    .cuTensorMapEncodeTiled(
                            encoded,
                            typeOf(tensor.type()),
                            rank,
                            data,
                            encoded + EXTENTS,
                            encoded + STRIDES,
                            encoded + TILE,
                            encoded + STEPS,
                            MemoryBinding.CU_TENSOR_MAP_INTERLEAVE_NONE,
                            swizzleOf(map),
                            MemoryBinding.CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                            map.fillsWithNan()
                                    ? MemoryBinding.CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                                    : MemoryBinding.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
        } finally {
            context.pop();
        }
        if (status != StartBinding.CUDA_SUCCESS) {
            throw new NativeCallException(
                    "cuTensorMapEncodeTiled",
                    status,
                    context.driver().statuses().describe(status) + ", for " + tensor + "; it needs sm_90 or newer");
        }
        MemorySegment.copy(scratch, at, scratch, argumentAt, MAP_BYTES);
    }

    /** A type that the driver does not know, such as FP8, is copied as an unsigned integer of its size. */
    private static int typeOf(ElementType type) {
        boolean floating = type.kind() == ElementType.Kind.FLOAT;
        boolean signed = type.kind() == ElementType.Kind.INT;
        if (type.equals(ElementType.BFLOAT16)) {
            return MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
        }
        return switch (type.bits()) {
            case Short.SIZE ->
                floating ? MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_UINT16;
            case Integer.SIZE ->
                floating
                        ? MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_FLOAT32
                        : signed
                                ? MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_INT32
                                : MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_UINT32;
            case Long.SIZE ->
                floating
                        ? MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_FLOAT64
                        : signed
                                ? MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_INT64
                                : MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_UINT64;
            default -> MemoryBinding.CU_TENSOR_MAP_DATA_TYPE_UINT8;
        };
    }

    private static int swizzleOf(TensorMap map) {
        return switch (map.swizzle()) {
            case NONE -> MemoryBinding.CU_TENSOR_MAP_SWIZZLE_NONE;
            case BYTES_32 -> MemoryBinding.CU_TENSOR_MAP_SWIZZLE_32B;
            case BYTES_64 -> MemoryBinding.CU_TENSOR_MAP_SWIZZLE_64B;
            case BYTES_128 -> MemoryBinding.CU_TENSOR_MAP_SWIZZLE_128B;
        };
    }
}
