package org.backplane.tests.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.backplane.tensor.ElementType.FLOAT32;

import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;
import org.junit.jupiter.api.Test;

class TensorDescriptorTest {
    @Test
    void aNewTensorIsRowMajorInHostMemory() {
        TensorDescriptor tensor = TensorDescriptor.of(FLOAT32, 2, 3, 4);

        assertThat(tensor.strides()).containsExactly(12L, 4L, 1L);
        assertThat(tensor.byteSize()).isEqualTo(96);
        assertThat(tensor).hasToString("float32[2, 3, 4] on host:0");
        assertThat(tensor.withStrides(1, 2, 6).on(new DeviceId("cuda", 1)))
                .hasToString("float32[2, 3, 4] with strides [1, 2, 6] on cuda:1");
    }

    @Test
    void scalarsEmptyTensorsAndPackedElementsHaveTheirSizes() {
        assertThat(TensorDescriptor.of(FLOAT32).byteSize()).isEqualTo(4);
        assertThat(TensorDescriptor.of(FLOAT32, 5, 0).byteSize()).isZero();
        assertThat(TensorDescriptor.of(ElementType.INT4, 5).byteSize()).isEqualTo(3);
        assertThat(TensorDescriptor.of(ElementType.INT8.withLanes(4), 5).byteSize())
                .isEqualTo(20);
    }

    @Test
    void theSizeSpansEveryElementWhateverTheStrides() {
        Random random = new Random(1);
        for (int i = 0; i < 500; i++) {
            long[] shape = random.longs(3, 1, 4).toArray();
            long[] strides = random.longs(3, -9, 10).toArray();
            TensorDescriptor tensor = TensorDescriptor.of(FLOAT32, shape).withStrides(strides);

            LongSummaryStatistics offsets = LongStream.range(0, tensor.elements())
                    .map(n -> n / (shape[1] * shape[2]) * strides[0]
                            + n / shape[2] % shape[1] * strides[1]
                            + n % shape[2] * strides[2])
                    .summaryStatistics();

            assertThat(tensor.bytesBefore()).as("%s", tensor).isEqualTo(-4 * offsets.getMin());
            assertThat(tensor.byteSize()).as("%s", tensor).isEqualTo(4 * (offsets.getMax() - offsets.getMin() + 1));
        }
    }

    @Test
    void sizesThatOverflowAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TensorDescriptor.of(FLOAT32, 1L << 40, 1L << 40))
                .withMessageContaining("larger than any memory");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TensorDescriptor.of(FLOAT32, 1L << 62))
                .withMessageContaining("larger than any memory");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TensorDescriptor.of(FLOAT32, 3).withStrides(Long.MIN_VALUE))
                .withMessageContaining("larger than any memory");
    }

    @Test
    void whatDescribesNoTensorIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TensorDescriptor.of(FLOAT32, 2, -1))
                .withMessageContaining("negative extent");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TensorDescriptor.of(FLOAT32, 2, 2).withStrides(1))
                .withMessageContaining("one stride for each");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ElementType(ElementType.Kind.FLOAT8_E5M2, 16, 1))
                .withMessageContaining("has 8 bits");
    }

    @Test
    void typesHaveTheirUsualNames() {
        assertThat(Stream.of(ElementType.BOOL, ElementType.BFLOAT16, ElementType.FLOAT8_E4M3, FLOAT32.withLanes(4)))
                .map(ElementType::toString)
                .containsExactly("bool", "bfloat16", "float8_e4m3fn", "float32x4");
    }
}
