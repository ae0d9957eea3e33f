package org.backplane.module;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;
import org.junit.jupiter.api.Test;

class TensorTest {
    @Test
    void arraysOfEveryTypeGoInAndComeOut() {
        assertThat(Tensor.copyOf(new byte[] {1, -2}).toBytes()).containsExactly(1, -2);
        assertThat(Tensor.copyOf(new short[] {1, -2}).toShorts()).containsExactly((short) 1, (short) -2);
        assertThat(Tensor.copyOf(new int[] {1, -2}, 2, 1).toInts()).containsExactly(1, -2);
        assertThat(Tensor.copyOf(new long[] {1, Long.MIN_VALUE}).toLongs()).containsExactly(1, Long.MIN_VALUE);
        assertThat(Tensor.copyOf(new float[] {1, -0.5f}).toFloats()).containsExactly(1, -0.5f);
        assertThat(Tensor.copyOf(new double[] {1, 1e300}).toDoubles()).containsExactly(1, 1e300);
        assertThat(Tensor.copyOf(new boolean[] {true, false}).toBooleans()).containsExactly(true, false);
        assertThat(Tensor.copyOf(new float[0], 3, 0).toFloats()).isEmpty();

        short[] halves = {Float.floatToFloat16(1.5f), Float.floatToFloat16(-2)};
        Tensor half = Tensor.copyOf(DataType.FLOAT16, MemorySegment.ofArray(halves));
        assertThat(half).hasToString("float16[2] on cpu:0");
        assertThat(half.toShorts()).containsExactly(halves);
        assertThat(Tensor.copyOf(DataType.of(ElementType.INT4), MemorySegment.ofArray(new byte[3]))
                        .shape())
                .isEqualTo(Shape.of(6));
    }

    @Test
    void copiesFollowAnyStrides() {
        Random random = new Random(17);
        for (int round = 0; round < 500; round++) {
            int rank = random.nextInt(4);
            Shape shape = Shape.of(random.longs(rank, 0, 4).toArray());
            long[] strides =
                    TensorLayout.contiguous(DataType.INT32, shape).strides().toArray();
            for (int axis = 0; axis < rank; axis++) {
                strides[axis] = random.nextBoolean() ? strides[axis] : random.nextInt(-9, 10);
            }
            TensorLayout layout = new TensorLayout(DataType.INT32, shape, Shape.of(strides));
            int[] memory = random.ints(layout.byteSize() / 4).toArray();
            Tensor tensor = Tensor.of(Tensor.copyOf(memory).data(), layout.bytesBefore(), layout);
            int[] expected = LongStream.range(0, shape.elements())
                    .mapToInt(i -> memory[(int) (layout.bytesBefore() / 4 + layout.offsetOf(i))])
                    .toArray();

            assertThat(tensor.toInts()).as("%s", layout).isEqualTo(expected);
            assertThat(tensor.copy().toInts()).isEqualTo(expected);
            Tensor written = Tensor.allocate(tensor.descriptor());
            written.copyFrom(MemorySegment.ofArray(expected));
            assertThat(written.toInts()).as("%s", layout).isEqualTo(expected);
        }
    }

    @Test
    void aCopyThatDoesNotFitIsRefused() {
        Tensor ints = Tensor.copyOf(new int[2]);

        assertThatIllegalStateException().isThrownBy(ints::toFloats).withMessageContaining("int32[2]");
        assertThatIllegalStateException().isThrownBy(ints::toLongs);
        assertThatIllegalStateException().isThrownBy(Tensor.copyOf(new float[2])::toInts);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Tensor.copyOf(new int[3], 2, 2))
                .withMessageContaining("3 values");
        assertThatIllegalArgumentException().isThrownBy(() -> ints.copyTo(MemorySegment.ofArray(new int[3])));
        assertThatIllegalArgumentException().isThrownBy(() -> ints.copyFrom(MemorySegment.ofArray(new int[1])));
        assertThatIllegalStateException().isThrownBy(onDevice(TensorDevice.cuda(0))::copy);
    }

    private static Tensor onDevice(TensorDevice device) {
        TensorLayout layout = TensorLayout.contiguous(DataType.FLOAT32, Shape.of(2));
        return Tensor.unsafeOf(MemorySegment.ofAddress(0x1000), 0x40, layout, device, () -> {});
    }

    @Test
    void theOffsetIsFoldedIntoAnAddressAndNotIntoAHandle() {
        assertThat(dataAndOffset(onDevice(TensorDevice.cuda(0)))).containsExactly(0x1040, 0);
        assertThat(dataAndOffset(onDevice(new TensorDevice(4, 0)))).as("OpenCL").containsExactly(0x1000, 0x40);
    }

    @SuppressWarnings("restricted")
    private static long[] dataAndOffset(Tensor tensor) {
        MemorySegment dlTensor =
                MemorySegment.ofAddress(tensor.unsafeAddress() + 24).reinterpret(48);
        try {
            return new long[] {dlTensor.get(JAVA_LONG, 0), dlTensor.get(JAVA_LONG, 40)};
        } finally {
            Reference.reachabilityFence(tensor);
        }
    }

    @Test
    void theSharedTypesConvertBothWays() {
        for (ElementType type : List.of(
                ElementType.BOOL, ElementType.BFLOAT16, ElementType.FLOAT8_E4M3, ElementType.INT8.withLanes(4))) {
            assertThat(DataType.of(type).toElementType()).isEqualTo(type);
        }
        assertThat(DataType.of(ElementType.FLOAT32)).isEqualTo(DataType.FLOAT32);
        for (DeviceId device : List.of(DeviceId.HOST, new DeviceId("cuda", 3), new DeviceId("ascend", 1))) {
            TensorDescriptor descriptor = TensorDescriptor.of(ElementType.INT16, 2, 3)
                    .withStrides(1, -2)
                    .on(device);
            assertThat(TensorLayout.of(descriptor)
                            .toDescriptor(TensorDevice.of(device).toDeviceId()))
                    .isEqualTo(descriptor);
        }
        assertThatIllegalArgumentException().isThrownBy(new DataType(200, 8, 1)::toElementType);
        assertThatIllegalArgumentException().isThrownBy(() -> TensorDevice.of(new DeviceId("tpu", 0)));
        assertThatIllegalArgumentException().isThrownBy(new TensorDevice(4, 0)::toDeviceId);
    }
}
