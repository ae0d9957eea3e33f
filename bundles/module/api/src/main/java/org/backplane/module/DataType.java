package org.backplane.module;

import java.util.List;
import org.backplane.tensor.ElementType;

/**
 * The type of a tensor's elements, as DLPack names it.
 *
 * @param code a {@code DLDataTypeCode}, such as {@link #FLOAT}
 * @param lanes 1, except in a vector type
 */
public record DataType(int code, int bits, int lanes) {
    public static final int INT = 0;
    public static final int UINT = 1;
    public static final int FLOAT = 2;
    public static final int BFLOAT = 4;
    private static final int BOOLEAN = 6;

    public static final DataType BOOL = new DataType(BOOLEAN, 8, 1);
    public static final DataType INT8 = new DataType(INT, 8, 1);
    public static final DataType INT16 = new DataType(INT, 16, 1);
    public static final DataType INT32 = new DataType(INT, 32, 1);
    public static final DataType INT64 = new DataType(INT, 64, 1);
    public static final DataType UINT8 = new DataType(UINT, 8, 1);
    public static final DataType FLOAT16 = new DataType(FLOAT, 16, 1);
    public static final DataType BFLOAT16 = new DataType(BFLOAT, 16, 1);
    public static final DataType FLOAT32 = new DataType(FLOAT, 32, 1);
    public static final DataType FLOAT64 = new DataType(FLOAT, 64, 1);

    private static final List<String> NAMES = List.of("int", "uint", "float", "handle", "bfloat", "complex");

    public DataType {
        if (code >>> 8 != 0 || bits >>> 8 != 0 || lanes >>> 16 != 0) {
            throw new IllegalArgumentException(
                    "there is no data type with code %d, %d bits and %d lanes: the limits are 255, 255 and 65535"
                            .formatted(code, bits, lanes));
        }
    }

    /** Returns the same type as modules name it. */
    public static DataType of(ElementType type) {
        return new DataType(type.kind().dlpackCode(), type.bits(), type.lanes());
    }

    /**
     * Returns the same type as all families name it.
     *
     * @throws IllegalArgumentException if DLPack defines no such type
     */
    public ElementType toElementType() {
        ElementType.Kind kind = ElementType.Kind.ofDlpackCode(code)
                .orElseThrow(() -> new IllegalArgumentException("DLPack defines no type with the code " + code));
        return new ElementType(kind, bits, lanes);
    }

    /** Returns a name such as {@code float32} or {@code int8x4}. */
    @Override
    public String toString() {
        if (equals(BOOL)) {
            return "bool";
        }
        return (code < NAMES.size() ? NAMES.get(code) : "code" + code + "_") + bits + (lanes == 1 ? "" : "x" + lanes);
    }
}
