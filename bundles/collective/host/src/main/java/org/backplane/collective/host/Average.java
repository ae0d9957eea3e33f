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

/**
 * Averages arrays element by element. Integers are summed, with wrap-around, and then divided, as NCCL does. Floats are
 * averaged as doubles, so that a sum which is too large for a short type does no harm.
 */
final class Average {
    private Average() {}

    /** Writes the average of the inputs to a result that is none of them. */
    static void compute(MemorySegment result, List<MemorySegment> inputs, DataType type) {
        long count = result.byteSize() / type.byteSize();
        switch (type.elementType().kind()) {
            case INT, UINT -> {
                Arithmetic.reduce(result, inputs, type, Reduction.SUM);
                for (long index = 0; index < count; index++) {
                    divide(result, index, type, inputs.size());
                }
            }
            default -> {
                for (long index = 0; index < count; index++) {
                    store(result, index, type, mean(inputs, index, type));
                }
            }
        }
    }

    private static void divide(MemorySegment sums, long index, DataType type, int by) {
        switch (type) {
            case INT8 -> sums.set(JAVA_BYTE, index, (byte) (sums.get(JAVA_BYTE, index) / by));
            case UINT8 -> sums.set(JAVA_BYTE, index, (byte) (Byte.toUnsignedInt(sums.get(JAVA_BYTE, index)) / by));
            case INT16 -> sums.setAtIndex(JAVA_SHORT, index, (short) (sums.getAtIndex(JAVA_SHORT, index) / by));
            case UINT16 ->
                sums.setAtIndex(
                        JAVA_SHORT, index, (short) (Short.toUnsignedInt(sums.getAtIndex(JAVA_SHORT, index)) / by));
            case INT32 -> sums.setAtIndex(JAVA_INT, index, sums.getAtIndex(JAVA_INT, index) / by);
            case UINT32 ->
                sums.setAtIndex(JAVA_INT, index, Integer.divideUnsigned(sums.getAtIndex(JAVA_INT, index), by));
            case INT64 -> sums.setAtIndex(JAVA_LONG, index, sums.getAtIndex(JAVA_LONG, index) / by);
            case UINT64 ->
                sums.setAtIndex(JAVA_LONG, index, Long.divideUnsigned(sums.getAtIndex(JAVA_LONG, index), by));
            default -> throw new IllegalArgumentException(type + " is no integer");
        }
    }

    private static double mean(List<MemorySegment> inputs, long index, DataType type) {
        double sum = 0;
        for (MemorySegment input : inputs) {
            sum += switch (type) {
                case FLOAT8_E4M3 -> Float8.E4M3.decode(input.get(JAVA_BYTE, index));
                case FLOAT8_E5M2 -> Float8.E5M2.decode(input.get(JAVA_BYTE, index));
                case FLOAT16 -> Float.float16ToFloat(input.getAtIndex(JAVA_SHORT, index));
                case BFLOAT16 -> Float.intBitsToFloat(input.getAtIndex(JAVA_SHORT, index) << Short.SIZE);
                case FLOAT32 -> input.getAtIndex(JAVA_FLOAT, index);
                case FLOAT64 -> input.getAtIndex(JAVA_DOUBLE, index);
                default -> throw new IllegalArgumentException(type + " is no float");
            };
        }
        return sum / inputs.size();
    }

    private static void store(MemorySegment result, long index, DataType type, double value) {
        switch (type) {
            case FLOAT8_E4M3 -> result.set(JAVA_BYTE, index, Float8.E4M3.encode(value));
            case FLOAT8_E5M2 -> result.set(JAVA_BYTE, index, Float8.E5M2.encode(value));
            case FLOAT16 -> result.setAtIndex(JAVA_SHORT, index, Float.floatToFloat16((float) value));
            case BFLOAT16 -> result.setAtIndex(JAVA_SHORT, index, Arithmetic.toBrainFloat((float) value));
            case FLOAT32 -> result.setAtIndex(JAVA_FLOAT, index, (float) value);
            case FLOAT64 -> result.setAtIndex(JAVA_DOUBLE, index, value);
            default -> throw new IllegalArgumentException(type + " is no float");
        }
    }
}
