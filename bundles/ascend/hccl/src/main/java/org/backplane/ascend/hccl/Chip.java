package org.backplane.ascend.hccl;

import java.util.stream.Stream;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.device.Device;

/**
 * What HCCL does differently from chip to chip.
 *
 * @param newPath whether it takes HCCL's second implementation, as Ascend 950 does and Atlas A2 and A3 do not
 */
record Chip(String name, boolean newPath) {
    static Chip of(Device device) {
        String name = device.properties().architecture();
        return new Chip(
                name, Stream.of("Ascend950", "Ascend910_96", "Ascend960").anyMatch(name::contains));
    }

    boolean reduces(DataType type, Reduction reduction) {
        return switch (type) {
            case INT8, INT32, INT64, FLOAT16, FLOAT32 -> true;
            case INT16, BFLOAT16 -> reduction != Reduction.PRODUCT;
            case UINT64, FLOAT64 -> newPath;
            case UINT8, UINT16, UINT32 -> false;
        };
    }
}
