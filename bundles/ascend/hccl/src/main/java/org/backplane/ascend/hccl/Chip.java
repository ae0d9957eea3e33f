package org.backplane.ascend.hccl;

import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;
import org.backplane.collective.spi.Operation;
import org.backplane.device.Device;

/** What HCCL does differently from chip to chip. */
record Chip(String name, Family family) {
    enum Family {
        /** The first training chips. With a digit after it, "Ascend910B" is an Atlas A2. */
        ATLAS_TRAINING("Ascend910(A|B|ProA|ProB|PremiumA)?"),
        ATLAS_INFERENCE("Ascend310.*"),
        ASCEND_950(".*Ascend(950|910_96|960).*"),
        ATLAS_A2_OR_A3(".*");

        private final Pattern names;

        Family(String names) {
            this.names = Pattern.compile(names);
        }
    }

    static Chip of(Device device) {
        String name = device.properties().architecture();
        return new Chip(
                name,
                Stream.of(Family.values())
                        .filter(family -> family.names.matcher(name).matches())
                        .findFirst()
                        .orElseThrow());
    }

    /** Returns whether it takes HCCL's second implementation. */
    boolean newPath() {
        return family == Family.ASCEND_950;
    }

    private boolean hasBfloat16() {
        return family == Family.ATLAS_A2_OR_A3 || family == Family.ASCEND_950;
    }

    /** Returns the type to tell the library. One that the chip lacks is only ever moved, as any of its size can be. */
    DataType carrierOf(DataType type) {
        return type == DataType.BFLOAT16 && !hasBfloat16() ? DataType.FLOAT16 : type;
    }

    /** On an inference chip, HCCL reports success for a broadcast or a reduce and does neither. */
    boolean performs(Operation.Kind kind) {
        return switch (kind) {
            case ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL -> true;
            case BROADCAST, REDUCE, SEND, RECEIVE, BARRIER -> family != Family.ATLAS_INFERENCE;
        };
    }

    boolean reduces(DataType type, Reduction reduction) {
        return switch (type) {
            case INT8, INT32, FLOAT16, FLOAT32 -> true;
            case INT64 -> family != Family.ATLAS_INFERENCE;
            case INT16 ->
                switch (family) {
                    case ATLAS_TRAINING -> false;
                    case ATLAS_INFERENCE -> reduction == Reduction.SUM;
                    case ATLAS_A2_OR_A3, ASCEND_950 -> reduction != Reduction.PRODUCT;
                };
            case BFLOAT16 -> hasBfloat16() && reduction != Reduction.PRODUCT;
            case UINT64, FLOAT64 -> newPath();
            case UINT8, UINT16, UINT32, FLOAT8_E4M3, FLOAT8_E5M2 -> false;
        };
    }
}
