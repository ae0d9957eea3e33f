package org.backplane.collective.host;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;
import java.util.List;
import org.backplane.collective.DataType;
import org.backplane.collective.Reduction;

/** Combines two arrays element by element. Each type has its own loop, so that the JIT compiler sees one layout in it. */
final class Arithmetic {
    private Arithmetic() {}

    /** Writes the reduction of the inputs, in their order, to a result that is none of them. */
    static void reduce(MemorySegment result, List<MemorySegment> inputs, DataType type, Reduction how) {
        result.copyFrom(inputs.getFirst());
        for (MemorySegment input : inputs.subList(1, inputs.size())) {
            combine(result, input, type, how);
        }
    }

    private static void combine(MemorySegment result, MemorySegment other, DataType type, Reduction how) {
        switch (type) {
            case INT8, UINT8 -> bytes(result, other, how, type == DataType.UINT8);
            case INT16, UINT16 -> shorts(result, other, how, type == DataType.UINT16);
            case INT32, UINT32 -> ints(result, other, how, type == DataType.UINT32);
            case INT64, UINT64 -> longs(result, other, how, type == DataType.UINT64);
            case FLOAT8_E4M3 -> eightBitFloats(result, other, how, Float8.E4M3);
            case FLOAT8_E5M2 -> eightBitFloats(result, other, how, Float8.E5M2);
            case FLOAT16 -> halves(result, other, how);
            case BFLOAT16 -> brainFloats(result, other, how);
            case FLOAT32 -> floats(result, other, how);
            case FLOAT64 -> doubles(result, other, how);
        }
    }

    private static void bytes(MemorySegment result, MemorySegment other, Reduction how, boolean unsigned) {
        for (long at = 0; at < result.byteSize(); at++) {
            result.set(JAVA_BYTE, at, (byte) apply(how, result.get(JAVA_BYTE, at), other.get(JAVA_BYTE, at), unsigned));
        }
    }

    private static void shorts(MemorySegment result, MemorySegment other, Reduction how, boolean unsigned) {
        for (long at = 0; at < result.byteSize(); at += Short.BYTES) {
            long value = apply(how, result.get(JAVA_SHORT, at), other.get(JAVA_SHORT, at), unsigned);
            result.set(JAVA_SHORT, at, (short) value);
        }
    }

    private static void ints(MemorySegment result, MemorySegment other, Reduction how, boolean unsigned) {
        for (long at = 0; at < result.byteSize(); at += Integer.BYTES) {
            result.set(JAVA_INT, at, (int) apply(how, result.get(JAVA_INT, at), other.get(JAVA_INT, at), unsigned));
        }
    }

    private static void longs(MemorySegment result, MemorySegment other, Reduction how, boolean unsigned) {
        for (long at = 0; at < result.byteSize(); at += Long.BYTES) {
            result.set(JAVA_LONG, at, apply(how, result.get(JAVA_LONG, at), other.get(JAVA_LONG, at), unsigned));
        }
    }

    private static void eightBitFloats(MemorySegment result, MemorySegment other, Reduction how, Float8 format) {
        for (long at = 0; at < result.byteSize(); at++) {
            double value =
                    apply(how, format.decode(result.get(JAVA_BYTE, at)), format.decode(other.get(JAVA_BYTE, at)));
            result.set(JAVA_BYTE, at, format.encode(value));
        }
    }

    private static void halves(MemorySegment result, MemorySegment other, Reduction how) {
        for (long at = 0; at < result.byteSize(); at += Short.BYTES) {
            float a = Float.float16ToFloat(result.get(JAVA_SHORT, at));
            float b = Float.float16ToFloat(other.get(JAVA_SHORT, at));
            result.set(JAVA_SHORT, at, Float.floatToFloat16((float) apply(how, a, b)));
        }
    }

    private static void brainFloats(MemorySegment result, MemorySegment other, Reduction how) {
        for (long at = 0; at < result.byteSize(); at += Short.BYTES) {
            float a = Float.intBitsToFloat(result.get(JAVA_SHORT, at) << Short.SIZE);
            float b = Float.intBitsToFloat(other.get(JAVA_SHORT, at) << Short.SIZE);
            result.set(JAVA_SHORT, at, toBrainFloat((float) apply(how, a, b)));
        }
    }

    /** Rounds to the nearest, and a tie to even. The one NaN that floatToIntBits gives has no low bits to carry. */
    static short toBrainFloat(float value) {
        int bits = Float.floatToIntBits(value);
        int odd = (bits >>> Short.SIZE) & 1;
        return (short) ((bits + 0x7fff + odd) >>> Short.SIZE);
    }

    private static void floats(MemorySegment result, MemorySegment other, Reduction how) {
        for (long at = 0; at < result.byteSize(); at += Float.BYTES) {
            result.set(JAVA_FLOAT, at, (float) apply(how, result.get(JAVA_FLOAT, at), other.get(JAVA_FLOAT, at)));
        }
    }

    private static void doubles(MemorySegment result, MemorySegment other, Reduction how) {
        for (long at = 0; at < result.byteSize(); at += Double.BYTES) {
            result.set(JAVA_DOUBLE, at, apply(how, result.get(JAVA_DOUBLE, at), other.get(JAVA_DOUBLE, at)));
        }
    }

    /** Extending the sign keeps the unsigned order, so this serves every width. */
    private static long apply(Reduction how, long a, long b, boolean unsigned) {
        boolean less = unsigned ? Long.compareUnsigned(a, b) < 0 : a < b;
        return switch (how) {
            case SUM, AVERAGE -> a + b;
            case PRODUCT -> a * b;
            case MAX -> less ? b : a;
            case MIN -> less ? a : b;
        };
    }

    private static double apply(Reduction how, double a, double b) {
        return switch (how) {
            case SUM, AVERAGE -> a + b;
            case PRODUCT -> a * b;
            case MAX -> Math.max(a, b);
            case MIN -> Math.min(a, b);
        };
    }
}
