package org.backplane.module.shell;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.backplane.module.DataType;
import org.backplane.module.Shape;
import org.backplane.module.Tensor;

/** Small tensors as people type them: {@code f32[2,2]:1,2,3,4}, or {@code f32[2,2]} for zeros. */
final class TensorText {
    private static final int MOST_ELEMENTS = 65_536;
    private static final Pattern START = Pattern.compile("(?s)(bool|[a-z]+\\d+)\\s*\\[.*");
    private static final Pattern FORM = Pattern.compile("(?s)(\\w+)\\s*\\[([\\d,\\s]*)]\\s*(?::(.*))?");
    private static final Pattern FLOAT = Pattern.compile("[-+]?((\\d++\\.?\\d*+|\\.\\d++)(e[-+]?\\d++)?|inf|nan)");
    private static final Map<String, DataType> TYPES = new LinkedHashMap<>();

    static {
        for (int bits = 8; bits <= 64; bits *= 2) {
            TYPES.put("i" + bits, new DataType(DataType.INT, bits, 1));
            TYPES.put("u" + bits, new DataType(DataType.UINT, bits, 1));
        }
        TYPES.put("f16", DataType.FLOAT16);
        TYPES.put("f32", DataType.FLOAT32);
        TYPES.put("f64", DataType.FLOAT64);
        TYPES.put("bool", DataType.BOOL);
    }

    private TensorText() {}

    static boolean looksLikeOne(String word) {
        return START.matcher(word).matches();
    }

    static boolean isFloat(String word) {
        return FLOAT.matcher(word).matches();
    }

    static double parseFloat(String word) {
        return Double.parseDouble(word.replace("inf", "Infinity").replace("nan", "NaN"));
    }

    static Tensor parse(String word) {
        Matcher form = FORM.matcher(word);
        if (!form.matches()) {
            throw bad(word, "write it as 'f32[2,2]:1,2,3,4'");
        }
        DataType type = TYPES.entrySet().stream()
                .filter(known -> known.getKey().equals(form.group(1))
                        || known.getValue().toString().equals(form.group(1)))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElseThrow(() -> bad(word, "its type is none of " + String.join(", ", TYPES.keySet())));
        Shape shape = shape(word, form.group(2));
        Tensor tensor = Tensor.allocate(type, shape.toArray());
        if (form.group(3) != null) {
            String[] values = items(form.group(3));
            if (values.length != shape.elements()) {
                throw bad(word, "its shape needs " + shape.elements() + " values, and it has " + values.length);
            }
            int size = type.bits() / Byte.SIZE;
            for (int i = 0; i < values.length; i++) {
                long bits = bits(word, type, values[i]);
                for (int at = 0; at < size; at++) {
                    tensor.data().set(JAVA_BYTE, (long) i * size + at, (byte) (bits >> (Byte.SIZE * at)));
                }
            }
        }
        return tensor;
    }

    private static String[] items(String list) {
        return list.isBlank()
                ? new String[0]
                : Arrays.stream(list.split(",", -1)).map(String::strip).toArray(String[]::new);
    }

    private static Shape shape(String word, String extents) {
        try {
            Shape shape = Shape.of(
                    Arrays.stream(items(extents)).mapToLong(Long::parseLong).toArray());
            if (shape.elements() <= MOST_ELEMENTS) {
                return shape;
            }
        } catch (NumberFormatException | ArithmeticException _) {
            // The same advice.
        }
        throw bad(word, "its shape must be whole numbers whose product is at most " + MOST_ELEMENTS);
    }

    private static long bits(String word, DataType type, String value) {
        if (type.code() == DataType.FLOAT && isFloat(value)) {
            double number = parseFloat(value);
            return switch (type.bits()) {
                case 16 -> Float.floatToFloat16((float) number);
                case 32 -> Float.floatToRawIntBits((float) number);
                default -> Double.doubleToRawLongBits(number);
            };
        }
        if (type.equals(DataType.BOOL)) {
            if (value.matches("true|false|0|1")) {
                return value.equals("true") || value.equals("1") ? 1 : 0;
            }
        } else if (value.matches("[-+]?\\d{1,20}")) {
            BigInteger number = new BigInteger(value);
            boolean fits = type.code() == DataType.INT
                    ? number.bitLength() < type.bits()
                    : number.signum() >= 0 && number.bitLength() <= type.bits();
            if (fits) {
                return number.longValue();
            }
        }
        throw bad(word, "'" + shortened(value) + "' is not a value of " + type);
    }

    private static IllegalArgumentException bad(String word, String problem) {
        return new IllegalArgumentException("'" + shortened(word) + "' is not a tensor: " + problem);
    }

    private static String shortened(String text) {
        return text.length() > 60 ? text.substring(0, 60) + "..." : text;
    }

    /** Returns what {@link #parse} takes, or only a description where the values cannot be shown. */
    static String format(Tensor tensor) {
        DataType type = tensor.type();
        String name = TYPES.entrySet().stream()
                .filter(known -> known.getValue().equals(type))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse("");
        if (name.isEmpty() || !tensor.device().isHost() || tensor.shape().elements() > MOST_ELEMENTS) {
            return "<" + tensor + ">";
        }
        StringJoiner text = new StringJoiner(",", name + tensor.shape() + ":", "");
        int size = type.bits() / Byte.SIZE;
        for (long i = 0; i < tensor.shape().elements(); i++) {
            long start = tensor.byteOffset() + size * tensor.layout().offsetOf(i);
            long bits = 0;
            for (int at = 0; at < size; at++) {
                bits |= Byte.toUnsignedLong(tensor.data().get(JAVA_BYTE, start + at)) << (Byte.SIZE * at);
            }
            text.add(format(type, bits));
        }
        return text.toString();
    }

    private static String format(DataType type, long bits) {
        int unused = Long.SIZE - type.bits();
        return switch (type.code()) {
            case DataType.INT -> Long.toString(bits << unused >> unused);
            case DataType.UINT -> Long.toUnsignedString(bits);
            case DataType.FLOAT -> {
                String number = switch (type.bits()) {
                    case 16 -> Float.toString(Float.float16ToFloat((short) bits));
                    case 32 -> Float.toString(Float.intBitsToFloat((int) bits));
                    default -> Double.toString(Double.longBitsToDouble(bits));
                };
                yield number.replaceFirst("\\.0$", "")
                        .replace("Infinity", "inf")
                        .replace("NaN", "nan");
            }
            default -> Boolean.toString(bits != 0);
        };
    }
}
