package org.backplane.nvidia.dnn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.EnumSet;
import org.backplane.tensor.DeviceId;
import org.backplane.tensor.ElementType;
import org.backplane.tensor.TensorDescriptor;
import org.junit.jupiter.api.Test;

class SharedTypesTest {
    @Test
    void everyTypeConvertsBothWaysAndKeepsItsSize() {
        for (DataType type : EnumSet.complementOf(EnumSet.of(DataType.FAST_FLOAT_FOR_FP8))) {
            TensorLayout layout = TensorLayout.of(type, 2, 3, 4, 6).channelsLast();
            TensorDescriptor shared = layout.toDescriptor(DeviceId.HOST);

            assertThat(TensorLayout.of(shared)).isEqualTo(layout);
            assertThat(shared.byteSize()).as("%s", type).isEqualTo(layout.byteSize());
        }
    }

    @Test
    void refusesWhatCudnnCannotDescribe() {
        assertThatThrownBy(() -> DataType.of(ElementType.INT16)).hasMessageContaining("cuDNN has no type for int16");
        assertThatThrownBy(() -> TensorLayout.of(
                        TensorDescriptor.of(ElementType.FLOAT32, 4).withStrides(-1)))
                .hasMessageContaining("strides 0 or more");
    }
}
