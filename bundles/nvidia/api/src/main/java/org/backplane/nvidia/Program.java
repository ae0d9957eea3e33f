package org.backplane.nvidia;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * CUDA C++ source, and how to compile it.
 *
 * @param fileName what the compiler's log calls the source
 * @param architecture {@code sm_90} or {@code sm_90a} for a cubin, {@code compute_90} for PTX; without one, PTX for the
 *     compiler's default
 * @param options as on the compiler's command line, one to an element
 * @param headers the text of each header, by the name in its {@code #include}
 * @param nameExpressions kernels and variables whose mangled names are wanted, such as {@code scale<float>}. Naming a
 *     template also instantiates it.
 */
public record Program(
        String source,
        String fileName,
        Optional<String> architecture,
        List<String> options,
        Map<String, String> headers,
        List<String> nameExpressions) {
    private static final Pattern ARCHITECTURE = Pattern.compile("(sm|compute)_\\d{2,4}[a-z]?");

    /** Checks the form of the architecture, and throws {@link IllegalArgumentException} if that is wrong. */
    public Program {
        requireNonNull(source, "source");
        requireNonNull(fileName, "fileName");
        architecture = architecture.map(name -> name.strip().toLowerCase(Locale.ROOT));
        if (architecture.isPresent()
                && !ARCHITECTURE.matcher(architecture.get()).matches()) {
            throw new IllegalArgumentException("'" + architecture.get()
                    + "' is not an architecture: write sm_90 for a cubin, or compute_90 for PTX");
        }
        options = List.copyOf(options);
        headers = Map.copyOf(headers);
        nameExpressions = List.copyOf(nameExpressions);
    }

    public static Program of(String source) {
        return new Program(source, "program.cu", Optional.empty(), List.of(), Map.of(), List.of());
    }

    public Program withFileName(String name) {
        return new Program(source, name, architecture, options, headers, nameExpressions);
    }

    public Program withArchitecture(String name) {
        return new Program(source, fileName, Optional.of(name), options, headers, nameExpressions);
    }

    /** Adds options. */
    public Program withOptions(String... more) {
        return new Program(source, fileName, architecture, append(options, more), headers, nameExpressions);
    }

    /** Adds a header. */
    public Program withHeader(String name, String text) {
        Map<String, String> all = new HashMap<>(headers);
        all.put(name, text);
        return new Program(source, fileName, architecture, options, all, nameExpressions);
    }

    /** Adds name expressions. */
    public Program withNameExpressions(String... more) {
        return new Program(source, fileName, architecture, options, headers, append(nameExpressions, more));
    }

    private static List<String> append(List<String> first, String[] more) {
        return Stream.concat(first.stream(), Stream.of(more)).toList();
    }
}
