package org.backplane.collective;

import java.util.Arrays;
import java.util.Optional;
import org.backplane.tensor.ElementType;

/** The {@link ElementType}s that a library can reduce, for the operations that take a buffer and a count. */
@SuppressWarnings("ImmutableEnumChecker") // An ElementType is a record of an enum and two numbers.
public enum DataType {
    INT8(ElementType.INT8),
    UINT8(ElementType.UINT8),
    INT16(ElementType.INT16),
    UINT16(ElementType.UINT16),
    INT32(ElementType.INT32),
    UINT32(ElementType.UINT32),
    INT64(ElementType.INT64),
    UINT64(ElementType.UINT64),
    FLOAT16(ElementType.FLOAT16),
    BFLOAT16(ElementType.BFLOAT16),
    FLOAT32(ElementType.FLOAT32),
    FLOAT64(ElementType.FLOAT64),
    FLOAT8_E4M3(ElementType.FLOAT8_E4M3),
    FLOAT8_E5M2(ElementType.FLOAT8_E5M2);

    private final ElementType elementType;

    DataType(ElementType elementType) {
        this.elementType = elementType;
    }

    /** Returns the constant for a shared type, or nothing for one that can only be moved, such as {@code bool}. */
    public static Optional<DataType> of(ElementType type) {
        return Arrays.stream(values())
                .filter(each -> type.equals(each.elementType))
                .findFirst();
    }

    public ElementType elementType() {
        return elementType;
    }

    public int byteSize() {
        return elementType.bits() / Byte.SIZE;
    }
}
