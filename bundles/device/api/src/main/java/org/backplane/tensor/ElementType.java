package org.backplane.tensor;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * The type of a tensor's elements, in the host's byte order. It has the three parts of DLPack's {@code DLDataType}.
 * Most programs need only the constants.
 *
 * @param bits the width of one lane; for a complex number, that of both parts together
 * @param lanes 1, except in a vector type such as {@code int8x4}
 */
public record ElementType(Kind kind, int bits, int lanes) {
    private static final int MOST_BITS = 255;
    private static final int MOST_LANES = 65_535;

    public static final ElementType BOOL = new ElementType(Kind.BOOL, 8, 1);
    public static final ElementType INT4 = new ElementType(Kind.INT, 4, 1);
    public static final ElementType INT8 = new ElementType(Kind.INT, 8, 1);
    public static final ElementType INT16 = new ElementType(Kind.INT, 16, 1);
    public static final ElementType INT32 = new ElementType(Kind.INT, 32, 1);
    public static final ElementType INT64 = new ElementType(Kind.INT, 64, 1);
    public static final ElementType UINT4 = new ElementType(Kind.UINT, 4, 1);
    public static final ElementType UINT8 = new ElementType(Kind.UINT, 8, 1);
    public static final ElementType UINT16 = new ElementType(Kind.UINT, 16, 1);
    public static final ElementType UINT32 = new ElementType(Kind.UINT, 32, 1);
    public static final ElementType UINT64 = new ElementType(Kind.UINT, 64, 1);
    public static final ElementType FLOAT4_E2M1 = new ElementType(Kind.FLOAT4_E2M1FN, 4, 1);

    /** The FP8 format with more precision, whose largest value is 448 and which has no infinity. */
    public static final ElementType FLOAT8_E4M3 = new ElementType(Kind.FLOAT8_E4M3FN, 8, 1);

    /** The FP8 format with more range, which is the upper byte of a {@link #FLOAT16}. */
    public static final ElementType FLOAT8_E5M2 = new ElementType(Kind.FLOAT8_E5M2, 8, 1);

    /** A power of two, as the scale of a block of elements. */
    public static final ElementType FLOAT8_E8M0 = new ElementType(Kind.FLOAT8_E8M0FNU, 8, 1);

    public static final ElementType FLOAT16 = new ElementType(Kind.FLOAT, 16, 1);
    public static final ElementType BFLOAT16 = new ElementType(Kind.BFLOAT, 16, 1);
    public static final ElementType FLOAT32 = new ElementType(Kind.FLOAT, 32, 1);
    public static final ElementType FLOAT64 = new ElementType(Kind.FLOAT, 64, 1);
    public static final ElementType COMPLEX64 = new ElementType(Kind.COMPLEX, 64, 1);
    public static final ElementType COMPLEX128 = new ElementType(Kind.COMPLEX, 128, 1);

    /** How a lane's bits are read. The formats below 16 bits have DLPack's names, and one width each. */
    public enum Kind {
        INT(0, 0),
        UINT(1, 0),
        FLOAT(2, 0),
        HANDLE(3, 0),
        BFLOAT(4, 0),
        COMPLEX(5, 0),
        BOOL(6, 0),
        FLOAT8_E3M4(7, 8),
        FLOAT8_E4M3(8, 8),
        FLOAT8_E4M3B11FNUZ(9, 8),
        FLOAT8_E4M3FN(10, 8),
        FLOAT8_E4M3FNUZ(11, 8),
        FLOAT8_E5M2(12, 8),
        FLOAT8_E5M2FNUZ(13, 8),
        FLOAT8_E8M0FNU(14, 8),
        FLOAT6_E2M3FN(15, 6),
        FLOAT6_E3M2FN(16, 6),
        FLOAT4_E2M1FN(17, 4);

        private final int dlpackCode;

        /** The only width of the format, or 0 if it has several. */
        private final int fixedBits;

        Kind(int dlpackCode, int fixedBits) {
            this.dlpackCode = dlpackCode;
            this.fixedBits = fixedBits;
        }

        /** Returns its {@code DLDataTypeCode}. */
        public int dlpackCode() {
            return dlpackCode;
        }

        /** Returns the kind with a {@code DLDataTypeCode}, or nothing for a code that DLPack 1.1 does not define. */
        public static Optional<Kind> ofDlpackCode(int code) {
            return Arrays.stream(values())
                    .filter(kind -> kind.dlpackCode == code)
                    .findFirst();
        }
    }

    /**
     * Checks a type.
     *
     * @throws IllegalArgumentException if the kind does not have that width, or a number is outside DLPack's range
     */
    public ElementType {
        requireNonNull(kind, "kind");
        if (bits < 1 || bits > MOST_BITS || lanes < 1 || lanes > MOST_LANES) {
            throw new IllegalArgumentException("an element has 1 to %d bits and 1 to %d lanes, not %d and %d"
                    .formatted(MOST_BITS, MOST_LANES, bits, lanes));
        }
        if (kind.fixedBits != 0 && bits != kind.fixedBits) {
            throw new IllegalArgumentException("%s has %d bits, not %d".formatted(kind, kind.fixedBits, bits));
        }
    }

    /** Returns the vector type with this type in each lane. */
    public ElementType withLanes(int lanes) {
        return new ElementType(kind, bits, lanes);
    }

    /**
     * Returns the bytes that a run of elements takes. Elements of less than a byte are packed.
     *
     * @throws IllegalArgumentException if the count is negative, or too large for any memory
     */
    public long byteSize(long count) {
        if (count < 0) {
            throw new IllegalArgumentException("the number of elements must be 0 or more, not " + count);
        }
        try {
            return Math.ceilDiv(Math.multiplyExact(count, (long) bits * lanes), Byte.SIZE);
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(count + " elements of " + this + " are larger than any memory", e);
        }
    }

    /** Returns its name in NumPy and TVM, such as {@code float32}, {@code float8_e4m3fn} or {@code int8x4}. */
    @Override
    public String toString() {
        boolean nameHasWidth = kind.fixedBits != 0 || (kind == Kind.BOOL && bits == Byte.SIZE);
        return kind.name().toLowerCase(Locale.ROOT) + (nameHasWidth ? "" : bits) + (lanes == 1 ? "" : "x" + lanes);
    }
}
