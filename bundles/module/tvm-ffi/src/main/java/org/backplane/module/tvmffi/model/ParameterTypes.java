package org.backplane.module.tvmffi.model;

import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.backplane.module.Tensor;

/** The types of a model's parameters as text, such as {@code float32[batch,16]}, where a name is any extent. */
final class ParameterTypes {
    static final String UNKNOWN = "Any";

    /** How Relax prints a tensor's annotation. Each part may be missing. */
    private static final Pattern ANNOTATION = Pattern.compile("R\\.Tensor(?:\\((?:\\((.*)\\))?(.*)\\))?");

    private static final Pattern DTYPE = Pattern.compile("dtype=\"(\\w+)\"");
    private static final Pattern RANK = Pattern.compile("ndim=(\\d{1,2})\\b");
    private static final Pattern TENSOR = Pattern.compile("(\\w+)\\[(.*)]");
    private static final String ANY_ELEMENT = "any";
    private static final String ANY_RANK = "...";

    private ParameterTypes() {}

    /** Shortens the annotation of a tensor, and leaves any other as it is. */
    static String ofAnnotation(String annotation) {
        Matcher tensor = ANNOTATION.matcher(annotation);
        if (!tensor.matches()) {
            return annotation;
        }
        String options = Objects.toString(tensor.group(2), "");
        String extents = tensor.group(1) != null
                ? tensor.group(1).replaceAll("[\" ]|,$", "")
                : option(RANK, options)
                        .map(rank -> String.join(",", Collections.nCopies(Integer.parseInt(rank), "?")))
                        .orElse(ANY_RANK);
        return option(DTYPE, options).orElse(ANY_ELEMENT) + "[" + extents + "]";
    }

    private static Optional<String> option(Pattern pattern, String options) {
        return pattern.matcher(options).results().findFirst().map(found -> found.group(1));
    }

    static String of(Tensor tensor) {
        return tensor.type().toString() + tensor.shape();
    }

    static boolean isTensor(String type) {
        return TENSOR.matcher(type).matches();
    }

    static boolean hasFixedShape(String type) {
        return type.matches("\\w+\\[[\\d,]*]");
    }

    /** Returns false if a parameter of one type is known to refuse some tensor of the other. */
    static boolean admits(String parameter, String argument) {
        Matcher wanted = TENSOR.matcher(parameter);
        Matcher given = TENSOR.matcher(argument);
        if (!wanted.matches() || !given.matches()) {
            return true;
        }
        // DataType has only a number for the small floats, which Relax names.
        boolean comparable =
                !wanted.group(1).equals(ANY_ELEMENT) && !given.group(1).startsWith("code");
        if (comparable && !wanted.group(1).equals(given.group(1))) {
            return false;
        }
        if (wanted.group(2).equals(ANY_RANK)) {
            return true;
        }
        List<String> extents = extents(wanted.group(2));
        List<String> others = extents(given.group(2));
        return !given.group(2).equals(ANY_RANK)
                && extents.size() == others.size()
                && IntStream.range(0, extents.size())
                        .allMatch(i -> !extents.get(i).matches("\\d+")
                                || extents.get(i).equals(others.get(i)));
    }

    /** An extent may be an expression, with commas in its brackets. */
    private static List<String> extents(String list) {
        return list.isEmpty() ? List.of() : List.of(list.split(",(?![^(]*\\))", -1));
    }
}
