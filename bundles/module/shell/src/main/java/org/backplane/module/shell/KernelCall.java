package org.backplane.module.shell;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.backplane.command.Arguments;
import org.backplane.command.Result;
import org.backplane.module.KernelFunction;
import org.backplane.module.KernelModule;
import org.backplane.module.KernelObject;
import org.backplane.module.Modules;
import org.backplane.module.Signature;
import org.backplane.module.Tensor;
import org.jspecify.annotations.Nullable;

/** {@code module:call}: from words to values, and from the result to what can be printed. */
final class KernelCall {
    static final String FUNCTION = "FUNCTION";
    static final String ARGUMENTS = "ARG...";

    private static final String TEXT = "str:";
    private static final Pattern INTEGER = Pattern.compile("[-+]?\\d+");
    /** A word such as 007 is more likely a name than a number. */
    private static final Pattern PADDED = Pattern.compile("[-+]?0\\d.*");

    /** {@code tensors} are the tensor arguments after the call, since most kernels write their output to one. */
    private record Report(@Nullable Object result, List<String> tensors) {}

    private KernelCall() {}

    static Result run(Modules modules, Arguments given) {
        try (KernelModule module = modules.module(given.get(ModuleCommands.NAME));
                KernelFunction function = module.function(given.get(FUNCTION))) {
            List<String> words = given.all(ARGUMENTS);
            List<Signature.Type> types =
                    function.info().signature().map(Signature::parameters).orElse(List.of());
            @Nullable Object[] arguments = new Object[words.size()];
            Map<Integer, String> before = new LinkedHashMap<>();
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] =
                        value(words.get(i), i < types.size() ? types.get(i).toString() : "Any");
                if (arguments[i] instanceof Tensor tensor) {
                    before.put(i, TensorText.format(tensor));
                }
            }
            Object result = printable(function.call(arguments));
            List<String> tensors = new ArrayList<>();
            StringJoiner text = new StringJoiner("\n").setEmptyValue("none");
            if (result != null) {
                text.add(result.toString());
            }
            before.forEach((index, old) -> {
                tensors.add(String.valueOf(printable(arguments[index])));
                if (!tensors.getLast().equals(old)) {
                    text.add("argument " + (index + 1) + " is now " + tensors.getLast());
                }
            });
            return new Result(new Report(result, tensors), text.toString());
        }
    }

    private static @Nullable Object value(String word, String type) {
        if (word.startsWith(TEXT)) {
            return word.substring(TEXT.length());
        }
        if (type.equals("ffi.String") || type.equals("std::string") || type.equals("const char*")) {
            return word;
        }
        String plain = word.strip().toLowerCase(Locale.ROOT);
        if (TensorText.looksLikeOne(plain)) {
            return TensorText.parse(plain);
        }
        boolean numeric = type.equals("int")
                || type.equals("float")
                || !PADDED.matcher(plain).matches();
        if (numeric && INTEGER.matcher(plain).matches()) {
            try {
                return Long.valueOf(plain);
            } catch (NumberFormatException e) {
                throw new IllegalArgumentException(
                        word + " does not fit in 64 bits: write " + word + ".0 for a float, or " + TEXT + word
                                + " for text",
                        e);
            }
        }
        if (numeric && TensorText.isFloat(plain)) {
            return TensorText.parseFloat(plain);
        }
        return switch (plain) {
            case "true" -> true;
            case "false" -> false;
            case "none" -> null;
            default -> word;
        };
    }

    /** Copies a value, and closes what is native in it, so that it keeps no library loaded. */
    private static @Nullable Object printable(@Nullable Object value) {
        switch (value) {
            case Tensor tensor -> {
                try (tensor) {
                    return TensorText.format(tensor);
                }
            }
            case KernelFunction function -> {
                function.close();
                return "<function>";
            }
            case KernelObject object -> {
                try (object) {
                    return "<" + object.typeKey() + ">";
                }
            }
            case List<?> items -> {
                List<@Nullable Object> copy = new ArrayList<>();
                items.forEach(item -> copy.add(printable(item)));
                return copy;
            }
            case Map<?, ?> entries -> {
                Map<String, @Nullable Object> copy = new LinkedHashMap<>();
                entries.forEach((key, item) -> copy.put(String.valueOf(printable(key)), printable(item)));
                return copy;
            }
            case byte[] bytes -> {
                return "bytes:" + HexFormat.of().formatHex(bytes);
            }
            case null, default -> {
                return value == null || value instanceof Number || value instanceof Boolean ? value : value.toString();
            }
        }
    }
}
